"""Turns what people submit into a validated batch."""
