"""Decides and learns: the registry, prices, decisions, feedback and rankings."""
