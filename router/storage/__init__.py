"""Ordered, bulk writes that behave the same on SQLite and PostgreSQL."""
