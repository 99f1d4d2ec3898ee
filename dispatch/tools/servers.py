"""Managing the MCP servers that batches may name. Only admins may: a command runs on this machine."""

import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django.db import IntegrityError, transaction
from pydantic import BaseModel

from dispatch.models import ToolServer
from dispatch.tools.connection import Connection, ToolServerUnavailable
from router.errors import BadInput, Conflict, NotFound
from router.plugins import storable

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,29}")
_MOST_URL_CHARACTERS = 500
_MOST_COMMAND_CHARACTERS = 4000
_STDERR_TAIL = 600


class ServerSummary(BaseModel):
    name: str
    transport: str  # "http" or "stdio"
    address: str  # the URL or the command, without the parts that may be secret


class ToolSummary(BaseModel):
    name: str
    description: str


class Probe(BaseModel):
    reachable: bool
    tools: list[ToolSummary] = []
    error: str = ""


def list_servers() -> list[ServerSummary]:
    return [_summary(server) for server in ToolServer.objects.order_by("name")]


def add_server(name: str, *, url: str = "", command: str | Sequence[str] = ()) -> ServerSummary:
    """Nothing is started or contacted. A command given as text is split into words, but no shell runs it."""
    if not _NAME.fullmatch(name):
        raise BadInput("use 1 to 30 letters, digits, _ or -, starting with a letter or digit", field="name")
    url, words = url.strip(), _command_words(command)
    if bool(url) == bool(words):
        raise BadInput("give either a URL or a command", field="url")
    if url and not _is_web_address(url):
        raise BadInput(
            f"must be an http:// or https:// address of up to {_MOST_URL_CHARACTERS} characters", field="url"
        )
    try:
        with transaction.atomic():
            return _summary(ToolServer.objects.create(name=name, url=url, command=words))
    except IntegrityError:
        raise Conflict(f"there is already a tool server named {name}", field="name") from None


def remove_server(name: str) -> None:
    _find(name).delete()


def named_servers(names: Sequence[str]) -> list[ToolServer]:
    """The servers that a batch names."""
    try:
        return [_find(name) for name in dict.fromkeys(names)]
    except NotFound as error:
        raise BadInput(f"{error.message}; an admin can add it in Settings", field="tool_servers") from None


def probe_server(name: str) -> Probe:
    """Connect afresh and list the server's tools. None is called."""
    server = _find(name)
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        probe = async_to_sync(_probe)(Connection(server, stderr))
        if not probe.reachable:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_TAIL))
            probe.error = storable(f"{probe.error}\n{stderr.read()}").strip()
    return probe


async def _probe(connection: Connection) -> Probe:
    try:
        tools = [
            ToolSummary(name=tool.name, description=tool.description) for tool in await connection.tools()
        ]
    except ToolServerUnavailable as error:
        return Probe(reachable=False, error=error.message)
    finally:
        await connection.aclose()
    return Probe(reachable=True, tools=tools)


def _find(name: str) -> ToolServer:
    server = ToolServer.objects.filter(name=name).first() if _NAME.fullmatch(name) else None
    if server is None:
        raise NotFound(f"there is no tool server named {name[:40]!r}")
    return server


def _command_words(command: str | Sequence[str]) -> list[str]:
    whole = "".join(command)
    if len(whole) > _MOST_COMMAND_CHARACTERS or storable(whole) != whole:
        raise BadInput(f"must be text of up to {_MOST_COMMAND_CHARACTERS:,} characters", field="command")
    try:
        words = shlex.split(command, posix=os.name != "nt") if isinstance(command, str) else list(command)
    except ValueError as error:
        raise BadInput(str(error).lower(), field="command") from None
    if words and not words[0].strip():
        raise BadInput("must start with a program", field="command")
    return words


def _is_web_address(url: str) -> bool:
    if len(url) > _MOST_URL_CHARACTERS or not url.isprintable() or " " in url:
        return False
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _summary(server: ToolServer) -> ServerSummary:
    if not server.url:
        words = (re.sub(r"=.*", "=…", word, flags=re.DOTALL) for word in server.command)
        return ServerSummary(name=server.name, transport="stdio", address=" ".join(words))
    parts = urlsplit(server.url)
    shown = parts._replace(netloc=parts.netloc.rpartition("@")[2], query=parts.query and "…", fragment="")
    return ServerSummary(name=server.name, transport="http", address=shown.geturl())
