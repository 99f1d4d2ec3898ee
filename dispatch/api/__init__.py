"""API routes for batches and costs."""

from ninja import Router

from dispatch.api import tool_servers

ROUTERS: list[Router] = [
    tool_servers.router,
]
