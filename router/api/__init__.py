"""API routes of the router."""

from ninja import Router

from router.api import learning

ROUTERS: list[Router] = [
    learning.router,
]
