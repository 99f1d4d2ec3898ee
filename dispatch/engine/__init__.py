"""Runs batches: claims tasks, calls models, checks answers and stores results."""
