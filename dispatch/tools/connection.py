"""A connection to one MCP server, shared by every task that uses it and opened again after it fails."""

import asyncio
import importlib
import os
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import msgspec

from dispatch.models import ToolServer
from dispatch.tools.tool import ToolError
from router.errors import Refusal
from router.plugins import describe_fault

if TYPE_CHECKING:
    from mcp import Client
    from mcp_types import CallToolResult

OPEN_SECONDS = 60.0  # a launcher may have to download the server first
# For this long a failure to open is remembered, so that a thousand tasks don't each start a process.
RETRY_SECONDS = 2.0
MOST_TOOLS = 120  # with the built-in ones, within the 128 that providers allow


class ToolServerUnavailable(Refusal):
    status = 424

    def __init__(self, server: str, cause: str) -> None:
        super().__init__(f"The tool server {server} could not be reached: {cause}")
        self.server = server


@dataclass(frozen=True, slots=True)
class RemoteTool:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Session:
    client: "Client"
    tools: tuple[RemoteTool, ...]
    over: asyncio.Event


class Connection:
    def __init__(self, server: ToolServer, stderr: TextIO | None = None) -> None:
        self._server = server
        self._stderr = stderr
        self._opening: asyncio.Future[_Session | str] | None = None  # or else why it could not be opened
        self._failed_at = 0.0
        self._keepers: set[asyncio.Task[None]] = set()

    async def tools(self) -> tuple[RemoteTool, ...]:
        return (await self._session()).tools

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """Raises only ToolError."""
        from mcp import SessionNotFoundError

        try:
            try:
                result = await self._send(name, arguments)
            except SessionNotFoundError:
                # The server has restarted and ran nothing. After any other failure the tool may have run.
                result = await self._send(name, arguments)
        except ToolServerUnavailable as error:
            raise ToolError(error.message) from error
        except Exception as error:
            raise ToolError(f"The tool server {self._server.name} failed: {self._describe(error)}") from error
        if result.is_error:
            raise ToolError(_text_of(result))
        return _text_of(result)

    async def aclose(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    async def _send(self, name: str, arguments: dict[str, Any]) -> "CallToolResult":
        from mcp import ConnectionClosedError, SessionNotFoundError

        session = await self._session()
        try:
            return await session.client.call_tool(name, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            session.over.set()
            raise

    async def _session(self) -> _Session:
        if self._opening is None or (self._opening.done() and self._is_spent(self._opening.result())):
            self._opening = asyncio.get_running_loop().create_future()
            keeper = asyncio.create_task(self._keep_open(self._opening))
            self._keepers.add(keeper)
            keeper.add_done_callback(self._keepers.discard)
        outcome = await asyncio.shield(self._opening)
        if isinstance(outcome, str):
            raise ToolServerUnavailable(self._server.name, outcome)
        return outcome

    def _is_spent(self, outcome: _Session | str) -> bool:
        if isinstance(outcome, str):
            return time.monotonic() - self._failed_at > RETRY_SECONDS
        return outcome.over.is_set()

    async def _keep_open(self, opening: "asyncio.Future[_Session | str]") -> None:
        # The SDK's client must be entered and left by one task, so each session has a task of its own.
        over = asyncio.Event()
        cause = "the connection was closed"
        try:
            async with asyncio.timeout(OPEN_SECONDS) as deadline, AsyncExitStack() as stack:
                await asyncio.to_thread(importlib.import_module, "mcp")  # slow enough to stall every stream
                stderr = self._stderr or stack.enter_context(Path(os.devnull).open("w"))  # noqa: ASYNC230, SIM115
                client = await stack.enter_async_context(self._client(stderr))
                stack.callback(over.set)
                tools = await _list_tools(client)
                deadline.reschedule(None)
                opening.set_result(_Session(client, tools, over))
                await over.wait()
        except TimeoutError:
            cause = f"no answer in {OPEN_SECONDS:g} s"
        except Exception as error:
            cause = self._describe(error)
        finally:
            if not opening.done():
                self._failed_at = time.monotonic()
                opening.set_result(cause)

    def _client(self, stderr: TextIO) -> "Client":
        from mcp import Client, StdioServerParameters, stdio_client

        if self._server.url:
            return Client(self._server.url, validate_tool_results=False, keep_open_on_network_error=True)
        program, *arguments = self._server.command
        # Given no `env`, the SDK passes on only PATH, HOME and the like, so never a provider's key.
        transport = stdio_client(StdioServerParameters(command=program, args=arguments), errlog=stderr)
        return Client(transport, validate_tool_results=False)

    def _describe(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        text = describe_fault(error)
        return text.replace(self._server.url, "its URL") if self._server.url else text  # it may hold a token


async def _list_tools(client: "Client") -> tuple[RemoteTool, ...]:
    tools: list[RemoteTool] = []
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += (RemoteTool(tool.name, tool.description or "", tool.input_schema) for tool in page.tools)
        if len(tools) > MOST_TOOLS:
            raise ValueError(f"it offers more than {MOST_TOOLS} tools, which is more than models accept")
        if not (cursor := page.next_cursor):
            return tuple(tools)


def _text_of(result: "CallToolResult") -> str:
    parts = []
    for block in result.content:
        text = getattr(getattr(block, "resource", block), "text", None)
        parts.append(text if text is not None else f"[{getattr(block, 'uri', block.type + ' left out')}]")
    if not parts and result.structured_content is not None:
        return msgspec.json.encode(result.structured_content).decode()
    return "\n".join(parts)
