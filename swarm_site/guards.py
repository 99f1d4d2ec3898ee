"""Checks made before Django sees a connection: its host, the size of a body, and who opens a WebSocket."""

import asyncio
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
from swarm_site.errors import UNKNOWN_HOST, error_body

Scope = dict[str, Any]
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

ANONYMOUS_BODY_BYTES = 2**16  # ample for the sign-in form
_POLICY_VIOLATION = 1008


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


def require_known_host(application: Application) -> Application:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        if _is_known_host(dict(scope["headers"]).get(b"host", b"").decode("latin-1")):
            await application(scope, receive, send)
        else:
            await send_json(send, 400, error_body(UNKNOWN_HOST))

    return checked


def guard_sockets(application: Application, recheck_seconds: float = 15) -> Application:
    """A socket opens only for a signed-in page of this site, and closes soon after its session ends."""

    async def close_when_signed_out(headers: dict[str, str], send: Send) -> None:
        signed_in = True
        while signed_in:
            await asyncio.sleep(recheck_seconds)
            signed_in = await _has_session(headers)
        await send({"type": "websocket.close", "code": _POLICY_VIOLATION})

    async def signed_in_only(scope: Scope, receive: Receive, send: Send) -> None:
        headers = _headers(scope)
        if not (scope["user"].is_authenticated and _is_same_origin(headers)):
            await refuse_socket(scope, receive, send)
            return
        watch = asyncio.create_task(close_when_signed_out(headers, send))
        try:
            await application(scope, receive, send)
        finally:
            watch.cancel()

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


def _is_same_origin(headers: dict[str, str]) -> bool:
    """The port counts: browsers send this site's cookie from a page on any other port of the same host."""
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    own = settings.PUBLIC_URL if settings.PUBLIC_URL.startswith("https:") else f"http://{host}"
    return origin == own and _is_known_host(host)


def _is_known_host(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


async def _is_known(headers: dict[str, str]) -> bool:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await database_sync_to_async(find_key)(secret) is not None
    return await _has_session(headers)


async def _has_session(headers: dict[str, str]) -> bool:
    session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return bool((await get_user({"session": session})).is_authenticated)


def _headers(scope: Scope) -> dict[str, str]:
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
