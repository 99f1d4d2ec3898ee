"""Putting a batch together on a page: its form, its file, its plan and the dial."""
