"""The matrix's WebSocket.

The page says what it is looking at, and which version of each part it has. It is sent the parts that differ.
Catching up after a lost connection is therefore no different from any other update.
"""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import msgspec
from channels.generic.websocket import AsyncWebsocketConsumer
from pydantic import BaseModel, Field, ValidationError

from dispatch.live.watch import Viewer, Watch
from dispatch.matrix.parts import Sheet, View
from dispatch.matrix.selection import Selection

if TYPE_CHECKING:
    from dispatch.engine.service import Service

_UNSUPPORTED_DATA = 1003


class Looking(BaseModel):
    """All that a page ever sends."""

    selection: Selection = Selection()
    task: Annotated[int, Field(ge=1, le=2**63 - 1)] | None = None
    versions: dict[str, int] = {}  # read from its first message only


class MatrixSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    channel_layer_alias = ""  # the watch listens, once for all of a batch's sockets

    _joined: tuple[Watch, Viewer, asyncio.Task[None]] | None = None

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            looking = Looking.model_validate_json(text_data or "")
        except ValidationError:
            await self.close(_UNSUPPORTED_DATA)
            return
        view = View(looking.selection, looking.task)
        if self._joined is None:
            viewer = Viewer(view)
            watch = Watch.join(self.scope["url_route"]["kwargs"]["batch_id"], viewer)
            feed = Feed(watch, viewer, looking.versions, self.scope["state"]["service"])
            self._joined = watch, viewer, asyncio.create_task(self._keep_sending(feed))
        watch, viewer, _ = self._joined
        viewer.view = view
        watch.hurry()

    async def disconnect(self, code: int) -> None:
        if self._joined is not None:
            watch, viewer, sending = self._joined
            sending.cancel()
            watch.leave(viewer)

    async def _keep_sending(self, feed: "Feed") -> None:
        with suppress(OSError, RuntimeError):  # the socket has closed, and `disconnect` follows
            while True:
                await self.send(msgspec.json.encode(await feed.next_message()).decode())


class Feed:
    """What one page has yet to be told."""

    def __init__(self, watch: Watch, viewer: Viewer, versions: dict[str, int], service: "Service") -> None:
        self._watch, self._viewer, self._service = watch, viewer, service
        self._versions = versions
        self._order: list[int] | None = None
        self._trouble: str | None = None

    async def next_message(self) -> dict[str, object]:
        viewer = self._viewer
        message: dict[str, object] = {}
        while not message:
            await viewer.news.wait()
            viewer.news.clear()
            if (sheet := viewer.sheet) is not None:
                viewer.sheet = None
                message |= self._changes(sheet)
                self._follow(frozenset([*sheet.order, viewer.view.task or 0]))
            if viewer.pieces:
                message["pieces"] = list(viewer.pieces)
                viewer.pieces.clear()
            if (trouble := self._watch.trouble or self._outage()) != self._trouble:
                message["trouble"] = self._trouble = trouble
        return message

    def _changes(self, sheet: Sheet) -> dict[str, object]:
        versions = sheet.versions
        if versions == self._versions and sheet.order == self._order:
            return {}
        # The encoder takes no subclass of str; stripping gives a plain one.
        parts = {
            name: html.strip()
            for name, html in sheet.parts.items()
            if versions[name] != self._versions.get(name)
        }
        self._versions, self._order = versions, sheet.order
        return {"parts": parts, "versions": versions, "order": sheet.order}

    def _follow(self, tasks: frozenset[int]) -> None:
        if arrived := tasks - self._viewer.tasks:
            self._viewer.pieces.extend(self._service.engine.streams.so_far(arrived))
        self._viewer.tasks = tasks

    def _outage(self) -> str:
        cause = self._service.engine.writer.outage
        return cause and (
            f"Work is paused, because the database cannot be written ({cause}). "
            "It goes on by itself once it can, and answers that arrive meanwhile are kept."
        )
