"""Routes for the MCP servers that agents may use as tools. All need an admin key."""

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel

from dispatch.tools import servers
from router.access import require_admin_key

router = Router(tags=["Tool servers"])


class NewToolServer(BaseModel):
    name: str
    url: str = ""
    command: list[str] | str = []


@router.get("/tool-servers", response=list[servers.ServerSummary])
def list_tool_servers(request: HttpRequest) -> list[servers.ServerSummary]:
    require_admin_key(request)
    return servers.list_servers()


@router.post("/tool-servers", response={201: servers.ServerSummary})
def add_tool_server(request: HttpRequest, server: NewToolServer) -> Status[servers.ServerSummary]:
    """Give a `url` (streamable HTTP) or a `command` (stdio). Nothing is started or contacted yet."""
    require_admin_key(request)
    return Status(201, servers.add_server(server.name, url=server.url, command=server.command))


@router.delete("/tool-servers/{name}", response={204: None})
def remove_tool_server(request: HttpRequest, name: str) -> Status[None]:
    require_admin_key(request)
    servers.remove_server(name)
    return Status(204, None)


@router.post("/tool-servers/{name}/test", response=servers.Probe)
def probe_tool_server(request: HttpRequest, name: str) -> servers.Probe:
    """Connect to the server and list its tools."""
    require_admin_key(request)
    return servers.probe_server(name)
