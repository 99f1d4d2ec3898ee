"""Checks made before Django sees a connection: the size of a body, and who opens a WebSocket."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from channels.auth import AuthMiddlewareStack, get_user
from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host

from dispatch.keys import find_key
from swarm_site.errors import error_body

Scope = dict[str, Any]
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

ANONYMOUS_BODY_BYTES = 2**16  # ample for the sign-in form


def limit_bodies(application: Application) -> Application:
    """Django spools a whole body to disk before it looks at who sent it, so that is settled here first."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        headers = _headers(scope)
        declared = int(headers.get("content-length", 0))
        if declared <= ANONYMOUS_BODY_BYTES and "transfer-encoding" not in headers:
            await application(scope, receive, send)
            return

        if await _is_known(headers):
            room, status = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 413
            refusal = error_body("A request may be at most 200 MB. Split the batch.", "body")
        else:
            room, status = ANONYMOUS_BODY_BYTES, 401
            refusal = error_body("Sign in, or send a valid API key, to upload this much.")
        if declared > room:
            await send_json(send, status, refusal)
            return

        async def receive_counted() -> Message:
            nonlocal room
            message = await receive()
            room -= len(message.get("body", b""))
            if room >= 0:
                return message
            await send_json(send, status, refusal)
            return {"type": "http.disconnect"}

        await application(scope, receive_counted, send)

    return limited


def guard_sockets(application: Application) -> Application:
    async def signed_in_only(scope: Scope, receive: Receive, send: Send) -> None:
        welcome = scope["user"].is_authenticated and _is_same_origin(scope)
        await (application if welcome else refuse_socket)(scope, receive, send)

    guarded: Application = AuthMiddlewareStack(signed_in_only)
    return guarded


async def refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


async def send_json(send: Send, status: int, body: object) -> None:
    content = json.dumps(body).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": content})


def _is_same_origin(scope: Scope) -> bool:
    """The port counts: browsers send this site's cookie from a page on any other port of the same host."""
    headers = _headers(scope)
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    own = settings.PUBLIC_URL if settings.PUBLIC_URL.startswith("https:") else f"http://{host}"
    return origin == own and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


async def _is_known(headers: dict[str, str]) -> bool:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await database_sync_to_async(find_key)(secret) is not None
    session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return bool((await get_user({"session": session})).is_authenticated)


def _headers(scope: Scope) -> dict[str, str]:
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
