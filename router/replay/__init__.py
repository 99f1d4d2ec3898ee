"""Runs the production router over recorded outcomes, to measure how well it routes."""
