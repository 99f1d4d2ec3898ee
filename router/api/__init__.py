"""API routes of the router."""
