"""Streaming text, sent to open matrices in coalesced pieces.

Calls only list themselves here, so a token costs nothing. The channel layer may drop a piece; each says
where it starts, so a page can tell. Cell states do not travel this way: they are read from the database.
"""

import asyncio
import logging
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Literal, Protocol, TypedDict

from channels.layers import get_channel_layer

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.04
LONGEST_PIECE = 2_000


class Source(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def reasoning(self) -> str: ...


class Piece(TypedDict):
    task: int
    attempt: int
    stream: int  # a new number for each call or tool run: the text starts over
    part: Literal["answer", "thinking", "tool"]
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
    text_sent: int = 0
    reasoning_sent: int = 0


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
            part: Literal["answer", "thinking", "tool"]
            if whole := stream.source.text:
                part = "tool" if isinstance(stream.source, ToolRun) else "answer"
                sent, stream.text_sent = stream.text_sent, len(whole)
            else:
                whole, part = stream.source.reasoning, "thinking"
                sent, stream.reasoning_sent = stream.reasoning_sent, len(whole)
            if len(whole) > sent:
                offset = max(sent, len(whole) - LONGEST_PIECE)
                pieces[stream.batch_id].append(
                    Piece(
                        task=stream.task_id,
                        attempt=stream.attempt_id,
                        stream=number,
                        part=part,
                        offset=offset,
                        text=whole[offset:],
                    )
                )
        return pieces
