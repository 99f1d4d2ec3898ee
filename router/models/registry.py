"""Providers, their models and their prices."""
