"""API routes for batches and costs."""
