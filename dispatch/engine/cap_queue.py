"""Whose turn it is when a cap has no room for every call of a batch.

The task that has had the most replies goes first, so that money buys answers and not beginnings. Between
its calls, as while its tools run, it earmarks what the next may need, and tasks behind it leave that alone.
"""

import asyncio
import math
from bisect import insort
from collections import defaultdict
from typing import NamedTuple

from dispatch.engine.job import Job
from dispatch.ledger.admission import OverCap
from router.money import Nanos


class _Waiter(NamedTuple):
    job: Job
    needed: Nanos
    turn: asyncio.Future[None]


class CapQueue:
    """Workers whose call was refused wait here, and are woken one at a time."""

    def __init__(self) -> None:
        self._waiting: list[_Waiter] = []
        self._earmarks: dict[Job, tuple[int, Nanos]] = {}
        self._earmarked: defaultdict[int, Nanos] = defaultdict(
            int
        )  # by how many replies their tasks have had

    def __len__(self) -> int:
        return len(self._waiting)

    def least_needed(self) -> float:
        return min((waiter.needed for waiter in self._waiting), default=math.inf)

    def ahead_of(self, job: Job) -> Nanos:
        """What is earmarked for tasks that are further along. The writer's thread may ask."""
        return sum(amount for replies, amount in self._earmarked.copy().items() if replies > job.replies)

    def earmark(self, job: Job, amount: Nanos) -> None:
        self._unmark(job)
        if job.replies:
            self._earmarks[job] = job.replies, amount
            self._earmarked[job.replies] += amount

    def pass_on(self, job: Job) -> None:
        """The job's call has been admitted, or it will make no more."""
        self._unmark(job)
        self.nudge()

    async def wait(self, job: Job, refusal: OverCap) -> None:
        self.earmark(job, 0 if refusal.final else refusal.needed)
        waiter = _Waiter(job, refusal.needed, asyncio.get_running_loop().create_future())
        insort(self._waiting, waiter, key=lambda each: -each.job.replies)
        if refusal.final:
            self._skip_those_above(refusal.left)
        await waiter.turn

    def nudge(self, place: int = 0) -> None:
        while place < len(self._waiting):
            turn = self._waiting.pop(place).turn
            if not turn.done():
                turn.set_result(None)
                return

    def _skip_those_above(self, left: Nanos) -> None:
        """Calls that can no longer fit must not hold up one that can."""
        for place, waiter in enumerate(self._waiting):
            if waiter.needed <= left:
                self.nudge(place)
                return
            self._unmark(waiter.job)

    def _unmark(self, job: Job) -> None:
        if earmark := self._earmarks.pop(job, None):
            replies, amount = earmark
            self._earmarked[replies] -= amount
