"""The places where a worker may be stopped.

A worker is only ever cancelled inside one of these, so a write that it has posted is always seen
through, and an admitted call is always settled.
"""

import asyncio
from enum import IntEnum
from types import TracebackType
from typing import Any

from dispatch.engine.setbacks import Suspended


class Stop(IntEnum):
    NO = 0
    GENTLY = 1  # what is in flight, and so paid for, may finish
    NOW = 2


class Section:
    """A `with` block that raises Suspended when it is stopped."""

    def __init__(self, *, refuses_entry: bool) -> None:
        self._refuses_entry = refuses_entry
        self._stopped = False
        self._inside: set[asyncio.Task[Any]] = set()

    def stop(self) -> None:
        self._stopped = True
        while self._inside:
            self._inside.pop().cancel()

    def __enter__(self) -> None:
        if self._stopped and self._refuses_entry:
            raise Suspended
        self._inside.add(_current_task())

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        task = _current_task()
        if task in self._inside:
            self._inside.remove(task)
            return
        task.uncancel()
        if isinstance(error, asyncio.CancelledError):
            raise Suspended from None


class Interrupts:
    def __init__(self) -> None:
        self.stop_asked = Stop.NO
        self.waiting = Section(refuses_entry=True)
        # An admitted call has to get in to be settled. Whoever stops it keeps asking until all have left.
        self.in_flight = Section(refuses_entry=False)

    def stop(self, how: Stop) -> None:
        self.stop_asked = max(self.stop_asked, how)
        self.waiting.stop()
        if self.stop_asked == Stop.NOW:
            self.in_flight.stop()


def _current_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task is not None
    return task
