"""Pages for batches and costs."""
