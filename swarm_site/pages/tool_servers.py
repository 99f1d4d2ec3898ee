"""Settings: MCP tool servers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from dispatch.tools.servers import add_server, list_servers, probe_server, remove_server
from router.access import admin_page
from swarm_site.pages.replies import done


@require_safe
@admin_page
def tool_servers(request: HttpRequest) -> HttpResponse:
    return render(request, "site/tool_servers.html", {"tab": "tools", "servers": list_servers()})


@require_POST
@admin_page
def add(request: HttpRequest) -> HttpResponse:
    name, url, command = (request.POST.get(field, "").strip() for field in ("name", "url", "command"))
    return done(
        request, f"Added {add_server(name, url=url, command=command).name}. Test it to see its tools."
    )


@require_POST
@admin_page
def probe(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "site/tool_probe.html", {"name": name, "probe": probe_server(name)})


@require_POST
@admin_page
def remove(request: HttpRequest, name: str) -> HttpResponse:
    remove_server(name)
    return done(request, f"Removed {name}.")
