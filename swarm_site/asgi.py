"""The whole server as one ASGI application: pages, the API, the gateway, WebSockets and the engine."""

import os
import traceback
from importlib.resources import files
from typing import Any, cast

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarm_site.settings")
django.setup(set_prefix=False)

from channels.routing import URLRouter
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.urls import get_resolver, re_path
from servestatic import ServeStaticASGI

from dispatch.gateway.app import Gateway
from dispatch.live.routing import websocket_urlpatterns
from swarm_site.cluster.working import working
from swarm_site.guards import (
    Application,
    Receive,
    Scope,
    Send,
    guard_sockets,
    limit_bodies,
    refuse_socket,
    require_known_host,
    send_json,
)


def _site() -> Application:
    get_resolver().url_patterns  # noqa: B018 - imports every view now, rather than during the first request
    site = ServeStaticASGI(limit_bodies(cast(Application, ASGIHandler())), allow_all_origins=False)
    for folder in (settings.ASSETS, files("django_htmx"), files("ninja")):
        site.add_files(str(folder / "static"), prefix=settings.STATIC_URL)
    return cast(Application, site)


async def _health(scope: Scope, receive: Receive, send: Send) -> None:
    await send_json(send, 200, {"status": "ok"})


async def _gateway(scope: Scope, receive: Receive, send: Send) -> None:
    await scope["state"]["gateway"](scope, receive, send)


# Answered without Django, by a path's first segment. The gateway checks keys and sizes by itself,
# and probes call the health check by whatever address they have.
PLAIN_ROUTES: dict[str, Application] = {"healthz": _health, "v1": require_known_host(_gateway)}
_http = _site()
_sockets = guard_sockets(URLRouter([*websocket_urlpatterns, re_path("", cast(Any, refuse_socket))]))


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await _lifespan(scope, receive, send)
    elif scope["type"] == "websocket":
        await _sockets(scope, receive, send)
    else:
        segment, _, rest = scope["path"][1:].partition("/")
        if segment in ("api", "v1") and rest.endswith("/"):
            # Pages end in a slash, so people add one here too; and a redirect would lose a POST's body.
            scope = {**scope, "path": scope["path"][:-1]}
        await PLAIN_ROUTES.get(segment, _http)(scope, receive, send)


async def _lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    stage = "startup"
    try:
        async with working() as service:
            scope["state"]["service"] = service
            scope["state"]["gateway"] = Gateway(service)
            await send({"type": "lifespan.startup.complete"})
            stage = "shutdown"
            await receive()
    except Exception:
        await send({"type": f"lifespan.{stage}.failed", "message": traceback.format_exc()})
    else:
        await send({"type": "lifespan.shutdown.complete"})
