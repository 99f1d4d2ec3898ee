"""What the workers of one batch share in one process."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from dispatch.engine.cap_queue import CapQueue
from dispatch.engine.interrupts import Interrupts
from dispatch.engine.lanes import Share
from dispatch.engine.parts import Engine
from dispatch.intake.spec import BatchOptions
from dispatch.models import ToolServer
from router.policy.demand import RouteOptions

# A thousand calls that leave together come back together, and then each waits for the work on all the rest.
ADMITTED_AT_ONCE = 64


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
    def others_need(self) -> float:
        """The least money with which a worker other than the one that asks could go on."""
        return self.cap_queue.least_needed() if len(self.cap_queue) + 1 >= len(self.workers) else 0
