"""The tools that one task may use, and running the calls that its model asks for."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import msgspec

from dispatch.models import ToolServer
from dispatch.sandbox import close_sandbox
from dispatch.tools import builtin
from dispatch.tools.connection import Connection, RemoteTool, ToolServerUnavailable
from dispatch.tools.files import list_files
from dispatch.tools.tool import MAX_NAME_LENGTH, MAX_RESULT_BYTES, Definition, Files, Tool, ToolError, define
from router.plugins import collect_named, register_builtin, storable

__all__ = [
    "MAX_RESULT_BYTES",
    "ToolResult",
    "ToolServerUnavailable",
    "Toolbox",
    "Workshop",
    "builtin_definitions",
]

CALL_SECONDS = 120.0
_MOST_DESCRIPTION_CHARACTERS = 1024

_Call = Callable[[dict[str, Any]], Awaitable[str]]

register_builtin(builtin.__name__, builtin)


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    failed: bool = False


class Toolbox:
    def __init__(self, files: Files, call_seconds: float) -> None:
        self.definitions = builtin_definitions(files)
        self._calls: dict[str, _Call] = {
            tool.name: partial(tool.call, files=files) for tool in _offered(files)
        }
        self._call_seconds = call_seconds

    def add_remote(self, server_name: str, tool: RemoteTool, connection: Connection) -> None:
        name = self._free_name(f"{server_name}_{tool.name}")
        parameters = {"type": "object", "properties": {}, **_without_titles(tool.parameters)}
        description = " ".join(tool.description.split())[:_MOST_DESCRIPTION_CHARACTERS]
        self.definitions.append(define(name, description, parameters))
        self._calls[name] = partial(connection.call, tool.name)

    async def run(self, name: str, arguments_json: str, room: int = MAX_RESULT_BYTES) -> ToolResult:
        """Every failure comes back as a result, for the model to read, in `room` bytes at most."""
        try:
            if name not in self._calls:
                raise ToolError(f"There is no tool named {name[:80]!r}. Tools: {', '.join(self._calls)}")
            async with asyncio.timeout(self._call_seconds):
                text = await self._calls[name](_parse_arguments(arguments_json))
        except ToolError as error:
            return ToolResult(_clipped(f"Error: {error}", room), failed=True)
        except TimeoutError:
            return ToolResult(f"Error: {name} did not finish in {self._call_seconds:g} s.", failed=True)
        return ToolResult(_clipped(text, room) or "No output.")  # some providers refuse an empty message

    def _free_name(self, wanted: str) -> str:
        name = stem = re.sub(r"[^A-Za-z0-9_-]|^(?=[0-9-])", "_", wanted)[:MAX_NAME_LENGTH]
        number = 1
        while name in self._calls:
            number += 1
            name = f"{stem[: MAX_NAME_LENGTH - 4]}_{number}"
        return name


class Workshop:
    """What a process's toolboxes share: the sandbox's workers and the connections to tool servers."""

    def __init__(self, call_seconds: float = CALL_SECONDS) -> None:
        self._call_seconds = call_seconds
        self._connections: dict[tuple[str, ...], Connection] = {}

    async def toolbox(self, files: Files, servers: Sequence[ToolServer] = ()) -> Toolbox:
        """Raises ToolServerUnavailable."""
        toolbox = Toolbox(files, self._call_seconds)
        # In a fixed order, so that a resumed transcript's names mean what they meant.
        for server in sorted(servers, key=lambda server: server.name):
            key = (server.name, server.url, *server.command)
            if key not in self._connections:
                self._connections[key] = Connection(server)
            for tool in await self._connections[key].tools():
                toolbox.add_remote(server.name, tool, self._connections[key])
        return toolbox

    async def aclose(self) -> None:
        connections, self._connections = self._connections, {}
        await asyncio.gather(*(connection.aclose() for connection in connections.values()))
        await close_sandbox()


def builtin_definitions(files: Files) -> list[Definition]:
    """The tools offered without any tool server: the product's own and the plugins'."""
    return [_naming(files, tool) if tool.name == "read_file" else tool.definition for tool in _offered(files)]


@cache
def _local_tools() -> tuple[Tool, ...]:
    return tuple(collect_named("swarm_tools", Tool).values())


def _offered(files: Files) -> list[Tool]:
    return [tool for tool in _local_tools() if files or not tool.needs_files]


def _naming(files: Files, tool: Tool) -> Definition:
    """Its definition with the files listed, which is how a model learns of them."""
    function = tool.definition["function"]
    return define(tool.name, f"{function['description']} {list_files(files)}", function["parameters"])


def _without_titles(schema: dict[str, Any]) -> dict[str, Any]:
    trimmed = {key: value for key, value in schema.items() if key not in ("title", "$schema")}
    if isinstance(properties := trimmed.get("properties"), dict):
        trimmed["properties"] = {
            name: _without_titles(part) if isinstance(part, dict) else part
            for name, part in properties.items()
        }
    return trimmed


def _parse_arguments(arguments_json: str) -> dict[str, Any]:
    try:
        arguments = msgspec.json.decode(arguments_json.strip() or "{}", type=dict[str, Any] | None)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments must be one JSON object. {error}") from None
    return arguments or {}


def _clipped(text: str, room: int) -> str:
    """Keeps both ends: an error or a total comes last."""
    text = storable(text)
    content = text.encode()
    if len(content) <= room:
        return text
    kept = (room - 50) // 2
    head, tail = content[:kept].decode(errors="ignore"), content[-kept:].decode(errors="ignore")
    return f"{head}\n[{len(content) - 2 * kept:,} bytes left out]\n{tail}"
