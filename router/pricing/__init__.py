"""Prices: how they are written, which one applies, and what a call costs."""
