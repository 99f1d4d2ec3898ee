"""API routes of the router."""

from ninja import Router

from router.api import learning, models, prices

ROUTERS: list[Router] = [
    learning.router,
    models.routes,
    prices.routes,
]
