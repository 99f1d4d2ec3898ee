"""What the workers of one batch share in one process."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from dispatch.engine.interrupts import Interrupts
from dispatch.engine.lanes import Share
from dispatch.engine.parts import Engine
from dispatch.intake.spec import BatchOptions
from dispatch.models import ToolServer
from router.policy.demand import RouteOptions

# A thousand calls that leave together come back together, and then each waits for the work on all the rest.
ADMITTED_AT_ONCE = 64


class CapQueue:
    """Workers whose call does not fit under a cap until others settle. They are woken one at a time."""

    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()

    def __len__(self) -> int:
        return len(self._waiting)

    async def wait(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        await turn

    def nudge(self) -> None:
        while self._waiting:
            turn = self._waiting.popleft()
            if not turn.done():
                turn.set_result(None)
                return


@dataclass(slots=True, eq=False)
class BatchRun:
    engine: Engine
    id: int
    api_key_id: int
    options: BatchOptions
    routing: RouteOptions
    tool_servers: Sequence[ToolServer]
    share: Share
    interrupts: Interrupts = field(default_factory=Interrupts)
    cap_queue: CapQueue = field(default_factory=CapQueue)
    turnstile: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, ADMITTED_AT_ONCE))
    workers: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def is_last_hope(self) -> bool:
        """Whether every worker but the one that asks is waiting for money."""
        return len(self.cap_queue) + 1 >= len(self.workers)
