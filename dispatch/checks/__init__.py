"""Checks: judging an answer by its content."""
