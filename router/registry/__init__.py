"""Providers and their models: where they come from, their edits, and the snapshot that routing reads."""
