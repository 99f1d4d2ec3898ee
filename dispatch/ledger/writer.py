"""Group commit: one thread writes whatever the event loop has queued, in one short transaction.

There is no timer. While a transaction is being written the next one fills, so a lone write goes out at
once and a thousand share a commit. Items posted without an `await` between them commit together.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from typing import Any, Generic, TypeVar

from django.db import InterfaceError, OperationalError, connection

from router.notices import raise_notice, raise_unstored_notice
from router.storage.clock import Transaction, ordered

Item = TypeVar("Item")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
_OUTAGE_NOTICE = "database-outage"


class Phase(IntEnum):
    """The order of steps in a transaction. Money is freed before more is reserved."""

    SETTLE = 1
    RECORD = 2
    ADMIT = 3


@dataclass(frozen=True, eq=False)
class Step(Generic[Item, Result]):
    """One kind of write, done for many items at once. It may be rolled back and run again."""

    phase: Phase
    apply: Callable[[Transaction, list[Item]], Sequence[Result] | None]


class WriterClosed(Exception):
    """Nothing more can be written through this writer."""


_Queued = tuple[Step[Any, Any], object, "asyncio.Future[Any]"]


class Writer:
    def __init__(self, guard: Callable[[Transaction, int], bool]) -> None:
        """`guard` opens each numbered transaction, and says whether it is new. It may raise WriterClosed."""
        self._guard = guard
        self._numbers = count(1)
        self.outage = ""  # why the database is taking no writes just now
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="swarm-writer")
        self._queue: list[_Queued] = []
        self._flushing: asyncio.Task[None] | None = None
        self._closing = False

    def post(self, step: Step[Item, Result], item: Item) -> "asyncio.Future[Result]":
        """Queues a write. The future is done once it is committed."""
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.append((step, item, future))
        if self._flushing is None:
            self._flushing = asyncio.create_task(self._flush())
        return future

    def send(self, step: Step[Item, Result], item: Item) -> None:
        """Queues a write that nobody waits for. Whatever is posted later commits with it or after it."""
        self.post(step, item).add_done_callback(_log_failure)

    async def run(self, function: Callable[[], Result]) -> Result:
        """Runs other database work on the writer's thread, between transactions."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, _reconnecting, function)

    def give_up_on_outage(self) -> None:
        """For shutting down: writes now fail where they would have waited for the database."""
        self._closing = True

    async def drain(self) -> None:
        self.give_up_on_outage()
        if self._flushing is not None:
            await self._flushing

    async def aclose(self) -> None:
        await self.drain()
        await self.run(lambda: connection.close())
        self._thread.shutdown()

    async def _flush(self) -> None:
        try:
            while self._queue:
                queued, self._queue = self._queue, []
                await self._commit(queued)
        finally:
            self._flushing = None

    async def _commit(self, queued: list[_Queued]) -> None:
        try:
            results = await self._write_when_possible(queued)
        except Exception as error:
            if len(queued) > 1 and not isinstance(error, WriterClosed):
                # One bad item must not take its neighbours down with it.
                await self._commit(queued[: len(queued) // 2])
                await self._commit(queued[len(queued) // 2 :])
                return
            for _, _, future in queued:
                if not future.done():
                    future.set_exception(error)
            return
        for (_, _, future), result in zip(queued, results, strict=True):
            if not future.done():
                future.set_result(result)

    async def _write_when_possible(self, queued: list[_Queued]) -> list[object]:
        """Waits out a full disk or a lost database. A write admits each call, so none leaves meanwhile."""
        number = next(self._numbers)
        results: list[object] = [None] * len(queued)
        while True:
            try:
                await self.run(lambda: self._write(number, queued, results))
            except (OperationalError, InterfaceError) as error:
                if self._closing:
                    raise WriterClosed(str(error)) from error
                if not self.outage:
                    text = (
                        f"Work is paused, because the database cannot be written ({error}). Is its disk full?"
                    )
                    logger.error(text)
                    raise_unstored_notice(_OUTAGE_NOTICE, text)
                self.outage = str(error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.outage = ""
                return results

    def _write(self, number: int, queued: list[_Queued], results: list[object]) -> None:
        places: dict[Step[Any, Any], list[int]] = {}
        for place, (step, _, _) in enumerate(queued):
            places.setdefault(step, []).append(place)
        with ordered() as transaction:
            if not self._guard(transaction, number):
                return  # the connection broke after the commit, and the results of that try stand
            for step in sorted(places, key=lambda step: step.phase):
                answers = step.apply(transaction, [queued[place][1] for place in places[step]])
                if answers is not None:
                    for place, answer in zip(places[step], answers, strict=True):
                        results[place] = answer
            if self.outage:
                raise_notice(
                    _OUTAGE_NOTICE,
                    f"Work was paused while the database could not be written ({self.outage}). "
                    "It has gone on since, and nothing was lost.",
                )


def _reconnecting(function: Callable[[], Result]) -> Result:
    try:
        return function()
    except (OperationalError, InterfaceError):
        if not connection.is_usable():
            connection.close()
        raise


def _log_failure(written: "asyncio.Future[Any]") -> None:
    error = written.exception()
    if error is not None and not isinstance(error, WriterClosed):
        logger.error("A write failed", exc_info=error)
