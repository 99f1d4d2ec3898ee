"""API routes for batches and costs."""

from ninja import Router

from dispatch.api import batches, costs

ROUTERS: list[Router] = [
    batches.routes,
    costs.router,
]
