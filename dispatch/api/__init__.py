"""API routes for batches and costs."""

from ninja import Router

from dispatch.api import auditions, batches, costs, insights

ROUTERS: list[Router] = [
    batches.routes,
    auditions.routes,
    costs.router,
    insights.routes,
]
