"""Runs the ASGI application under uvicorn."""

import errno
import gc
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from django.conf import settings

from router.errors import BadInput, Conflict

_SECONDS_TO_FINISH_REQUESTS = 5
_BACKLOG = 2_048


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(
                f"Port {port} is in use. If Swarm Router is running there, `swarm login` gives a new sign-in "
                "link; otherwise choose another with --port."
            ) from None
        raise BadInput(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            gc.freeze()  # what was loaded at start stays for good, so collections need not walk it
            on_ready()

    config = uvicorn.Config(
        "swarm_site.asgi:application",
        lifespan="on",
        ws="websockets-sansio",
        ws_max_size=2**16,  # browsers send only short control messages
        backlog=_BACKLOG,
        log_config=None,
        access_log=False,  # it would hold sign-in links
        server_header=False,
        proxy_headers=bool(settings.PUBLIC_URL),
        timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
        timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
    )
    with suppress(KeyboardInterrupt):  # uvicorn raises it again after a clean stop
        Server(config).run([listener])
