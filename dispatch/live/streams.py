"""Streaming text, sent to open matrices in coalesced pieces.

Calls only list themselves here, so a token costs nothing. The channel layer may drop a piece; each says
where it starts, so a page can tell. Cell states do not travel this way: they are read from the database.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, Protocol, TypedDict

from channels.layers import get_channel_layer

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.04
LONGEST_PIECE = 2_000
LONGEST_RECAP = 20_000

Part = Literal["answer", "thinking", "tool"]


class Source(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def reasoning(self) -> str: ...


class Piece(TypedDict):
    task: int
    attempt: int
    stream: int  # a new number for each call or tool run: the text starts over
    part: Part
    offset: int  # in characters of this part
    text: str


@dataclass(frozen=True, slots=True)
class ToolRun:
    text: str
    reasoning: str = ""


@dataclass(slots=True)
class _Stream:
    batch_id: int
    task_id: int
    attempt_id: int
    source: Source
    sent: dict[Part, int] = field(default_factory=dict)

    def current(self) -> tuple[Part, str]:
        if text := self.source.text:
            return "tool" if isinstance(self.source, ToolRun) else "answer", text
        return "thinking", self.source.reasoning

    def piece(self, number: int, part: Part, whole: str, offset: int) -> Piece:
        offset = max(0, offset)
        return Piece(
            task=self.task_id,
            attempt=self.attempt_id,
            stream=number,
            part=part,
            offset=offset,
            text=whole[offset:],
        )


def group_of(batch_id: int) -> str:
    return f"batch-{batch_id}"


class Streams:
    def __init__(self) -> None:
        self._open: dict[int, _Stream] = {}
        self._numbers = count(1)
        self._flushing: asyncio.Task[None] | None = None

    def open(self, batch_id: int, task_id: int, attempt_id: int, source: Source) -> int:
        number = next(self._numbers)
        self._open[number] = _Stream(batch_id, task_id, attempt_id, source)
        if self._flushing is None or self._flushing.done():
            self._flushing = asyncio.create_task(self._flush())
        return number

    def close(self, number: int) -> None:
        del self._open[number]

    def so_far(self, task_ids: Container[int]) -> list[Piece]:
        """What has been sent of these tasks' open streams, for a page that came in the middle."""
        pieces = []
        for number, stream in self._open.items():
            if stream.task_id in task_ids:
                part, whole = stream.current()
                if sent := stream.sent.get(part, 0):
                    pieces.append(stream.piece(number, part, whole[:sent], sent - LONGEST_RECAP))
        return pieces

    async def _flush(self) -> None:
        layer = get_channel_layer()
        while self._open:
            await asyncio.sleep(FLUSH_SECONDS)
            for batch_id, pieces in self._new_pieces().items():
                try:
                    await layer.group_send(group_of(batch_id), {"type": "stream.text", "pieces": pieces})
                except Exception as error:
                    # The answer is stored whatever becomes of its preview.
                    logger.debug("Streaming text was dropped: %s", error)

    def _new_pieces(self) -> dict[int, list[Piece]]:
        pieces: defaultdict[int, list[Piece]] = defaultdict(list)
        for number, stream in self._open.items():
            part, whole = stream.current()
            if len(whole) > (sent := stream.sent.get(part, 0)):
                stream.sent[part] = len(whole)
                offset = max(sent, len(whole) - LONGEST_PIECE)
                pieces[stream.batch_id].append(stream.piece(number, part, whole, offset))
        return pieces
