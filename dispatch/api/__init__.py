"""API routes for batches and costs."""

from ninja import Router

from dispatch.api import costs

ROUTERS: list[Router] = [
    costs.router,
]
