"""One watch per open batch, shared by all its viewers in this process.

It polls the database, so it sees what any process does, and holds a connection only while it reads.
Viewers are handed the latest state, never a backlog, so a slow one delays nobody and costs no memory.
"""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import InterfaceError, OperationalError

from dispatch.live.streams import Piece, group_of
from dispatch.matrix.parts import Matrix, Sheet, View
from router.errors import NotFound
from router.storage.clock import read_clock

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.15
# Downloads and readings that were put off move no clock.
_LONGEST_UNREAD_SECONDS = 1.0
# Rendering shares a core with the engine.
_REST_PER_SECOND_OF_WORK = 6
_MOST_PIECES_WAITING = 2_000
_REJOIN_SECONDS = 3_600  # the layer forgets a group's members after a day


@dataclass(eq=False, slots=True)
class Viewer:
    view: View
    sheet: Sheet | None = None  # the latest, until it is sent
    tasks: frozenset[int] = frozenset()  # whose text it is sent
    pieces: deque[Piece] = field(default_factory=lambda: deque(maxlen=_MOST_PIECES_WAITING))
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Watch:
    def __init__(self, batch_id: int) -> None:
        self.trouble = ""  # why the batch cannot be read just now
        self._batch_id = batch_id
        self._matrix = Matrix(batch_id)
        self._viewers: set[Viewer] = set()
        self._last_read: tuple[object, float] = (None, 0.0)
        self._wanted = asyncio.Event()
        self._jobs = [asyncio.create_task(self._poll()), asyncio.create_task(self._relay())]

    @classmethod
    def join(cls, batch_id: int, viewer: Viewer) -> "Watch":
        if batch_id not in _watches:
            _watches[batch_id] = cls(batch_id)
        watch = _watches[batch_id]
        watch._viewers.add(viewer)
        return watch

    def leave(self, viewer: Viewer) -> None:
        self._viewers.remove(viewer)
        if not self._viewers:
            del _watches[self._batch_id]
            for job in self._jobs:
                job.cancel()

    def hurry(self) -> None:
        """A viewer has come or has acted, and should not wait for the next poll."""
        self._wanted.set()

    async def _poll(self) -> None:
        while True:
            asked, views = self._wanted.is_set(), {viewer.view for viewer in self._viewers}
            self._wanted.clear()
            sheets: dict[View, Sheet] = {}
            worked = 0.0
            try:
                sheets, worked = await database_sync_to_async(self._read)(views, asked)
                self.trouble = ""
            except (OperationalError, InterfaceError, NotFound) as error:
                self.trouble = f"This batch cannot be read just now: {error}"
            except Exception:
                if not self.trouble:
                    logger.exception("The matrix of batch %s could not be rendered.", self._batch_id)
                self.trouble = "This page cannot be kept up to date. The server's log has the details."
            for viewer in self._viewers:
                if sheets or self.trouble:
                    viewer.sheet = sheets.get(viewer.view, viewer.sheet)
                    viewer.news.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._wanted.wait(), max(_POLL_SECONDS, worked * _REST_PER_SECOND_OF_WORK)
                )

    def _read(self, views: set[View], asked: bool) -> tuple[dict[View, Sheet], float]:
        """The sheets, unless nothing can have changed; and the processor time that they took."""
        began, clock, (last_clock, last_time) = time.thread_time(), read_clock(), self._last_read
        if not asked and clock == last_clock and time.monotonic() - last_time < _LONGEST_UNREAD_SECONDS:
            return {}, 0.0
        sheets = self._matrix.read(views).sheets
        self._last_read = clock, time.monotonic()
        return sheets, time.thread_time() - began

    async def _relay(self) -> None:
        while True:
            try:
                await self._listen()
            except TimeoutError:
                continue
            except Exception as error:
                # Cells still change; only their streaming text is missed.
                logger.debug("The channel layer cannot be heard: %s", error)
                await asyncio.sleep(1)

    async def _listen(self) -> None:
        layer, group = get_channel_layer(), group_of(self._batch_id)
        channel = await layer.new_channel()
        await layer.group_add(group, channel)
        try:
            async with asyncio.timeout(_REJOIN_SECONDS):
                while True:
                    self._hand_out((await layer.receive(channel))["pieces"])
        finally:
            with suppress(Exception):
                await layer.group_discard(group, channel)

    def _hand_out(self, pieces: list[Piece]) -> None:
        for viewer in self._viewers:
            if visible := [piece for piece in pieces if piece["task"] in viewer.tasks]:
                viewer.pieces.extend(visible)
                viewer.news.set()


_watches: dict[int, Watch] = {}
