"""The engine of this process. It starts with the first dispatch, and runs only the batches it is given."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack

from dispatch.engine.interrupts import Stop
from dispatch.engine.service import Service, running_engine
from dispatch.models import Batch
from swarm_site.mcp.tool import in_thread


class Host:
    def __init__(self) -> None:
        self._batch_ids: list[int] = []
        self._starting: asyncio.Task[Service] | None = None
        self._service: Service | None = None
        self._stack = AsyncExitStack()

    async def take_on(self, start: Callable[[int], Batch]) -> Batch:
        """`start` sets the batch going for the runner whose lease it is given."""
        self._starting = self._starting or asyncio.create_task(self._start())
        lease = (await asyncio.shield(self._starting)).engine.lease

        def begin() -> Batch:
            # On the thread, so that a request cancelled meanwhile cannot leave its batch without a runner.
            batch = start(lease)
            if batch.id not in self._batch_ids:
                self._batch_ids.append(batch.id)
            return batch

        return await in_thread(begin)

    def cut_calls(self) -> None:
        if self._service is not None:
            self._service.stop(Stop.NOW)

    async def aclose(self) -> None:
        """Lets calls in flight finish, and hands the other tasks back to the queue."""
        if self._starting is not None:
            await asyncio.wait([self._starting])
        await self._stack.aclose()

    async def _start(self) -> Service:
        try:
            self._service = await self._stack.enter_async_context(running_engine(self._batch_ids))
        except Exception:
            self._starting = None  # the next dispatch tries again
            raise
        return self._service
