"""Providers and their models: where they come from, how they are edited, and the snapshot that routing reads."""
