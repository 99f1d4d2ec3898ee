"""An MCP server for tests: on stdio, or on streamable HTTP when given a port."""

import asyncio
import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool(name="stock.level")
def dotted() -> str:
    return "dotted"


@server.tool(name="stock_level")
def underscored() -> str:
    return "underscored"


@server.tool()
def process() -> dict:
    return {"pid": os.getpid(), "environment": list(os.environ)}


@server.tool()
def refuse() -> str:
    raise ValueError("out of stock")


@server.tool()
async def hang() -> str:
    await asyncio.sleep(600)


@server.tool()
def die() -> str:
    os._exit(1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
