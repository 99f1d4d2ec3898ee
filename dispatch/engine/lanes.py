"""Lanes: how many calls each provider gets at once, and whose turn is next."""

import asyncio
import random
import time
from collections import deque
from dataclasses import dataclass

from dispatch.engine.capacity import Capacity
from router.registry.catalog import ProviderEntry

# A provider that asks for a longer wait than this has its tasks moved or parked.
LONG_WAIT_SECONDS = 60.0


@dataclass(eq=False, slots=True)
class Share:
    """One batch's part of all lanes."""

    limit: int | None = None
    in_flight: int = 0


class Lane:
    def __init__(self, provider: ProviderEntry) -> None:
        self.capacity = Capacity(provider.max_concurrency)
        self.in_flight = 0
        self.wait_until = 0.0
        self.halted = ""  # set the moment that a call finds the key or the credit gone
        self._refusals_in_a_row = 0
        self._waiting: dict[Share, deque[asyncio.Future[None]]] = {}
        self._timer: asyncio.TimerHandle | None = None

    @property
    def long_wait(self) -> bool:
        return self.wait_until - time.time() > LONG_WAIT_SECONDS

    def line_up(self, share: Share) -> asyncio.Future[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(share, deque()).append(turn)
        self.grant()
        return turn

    def accepted(self) -> None:
        """A call was answered, or began to be."""
        self._refusals_in_a_row = 0
        self.capacity.answered(wanted_more=bool(self._waiting))
        self.grant()

    def refused(self, retry_after: float | None) -> float:
        """The provider said to slow down. Returns when it may next be called."""
        self.capacity.refused()
        now = time.time()
        # Calls that left together are refused together, and count once.
        if now >= self.wait_until:
            self._refusals_in_a_row += 1
        backoff = min(0.1 * 2 ** min(self._refusals_in_a_row, 14), 900) * random.uniform(0.5, 1)
        if retry_after is not None:
            # A provider that keeps refusing after the waits it names is backed away from all the same.
            backoff = max(retry_after, backoff if self._refusals_in_a_row > 5 else 0)
        self.hold(now + backoff)
        return self.wait_until

    def hold(self, until: float) -> None:
        self.wait_until = max(self.wait_until, until)

    def grant(self) -> None:
        """Gives free slots to the batches in turn. In a long wait all get one, and learn to move."""
        if not self._waiting:
            return
        wait = self.wait_until - time.time()
        if 0 < wait <= LONG_WAIT_SECONDS:
            if self._timer is None:
                self._timer = asyncio.get_running_loop().call_later(wait, self._wake)
            return
        while self.in_flight < self.capacity.limit:
            share = next((s for s in self._waiting if s.limit is None or s.in_flight < s.limit), None)
            if share is None:
                return
            turns = self._waiting.pop(share)
            turn = turns.popleft()
            if turns:
                self._waiting[share] = turns
            if not turn.done():
                self.in_flight += 1
                share.in_flight += 1
                turn.set_result(None)

    def _wake(self) -> None:
        self._timer = None
        self.grant()


class Lanes:
    def __init__(self) -> None:
        self._lanes: dict[str, Lane] = {}

    def of(self, provider: ProviderEntry) -> Lane:
        lane = self._lanes.get(provider.key)
        if lane is None or lane.capacity.stated != provider.max_concurrency:
            lane = self._lanes[provider.key] = Lane(provider)
        return lane

    async def enter(self, lane: Lane, share: Share) -> None:
        turn = lane.line_up(share)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(lane, share)
            raise

    def leave(self, lane: Lane, share: Share) -> None:
        lane.in_flight -= 1
        share.in_flight -= 1
        if share.limit is not None:
            # The freed slot is the batch's as much as the provider's, so its other providers go first.
            for other in self._lanes.values():
                if other is not lane:
                    other.grant()
        lane.grant()
