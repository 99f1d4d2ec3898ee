"""The engine of a server or a worker, with whatever tells it which batches to work on."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from channels.layers import get_channel_layer
from django.conf import settings

from dispatch.engine.interrupts import Stop
from dispatch.engine.service import Service, running_engine

logger = logging.getLogger(__name__)

_REDIS_CHECK_SECONDS = 2.0
_SECONDS_TO_HAND_BACK = 1.0


@asynccontextmanager
async def working() -> AsyncIterator[Service]:
    held: set[int] = set()
    every_batch = settings.RUNS_BATCHES and not settings.SHARES_WORK
    async with running_engine(None if every_batch else held) as service:
        beside = []
        if settings.REDIS_URL:
            beside.append(asyncio.create_task(_report_on_redis()))
        if settings.RUNS_BATCHES and settings.SHARES_WORK:
            from swarm_site.cluster.shares import take_shares

            beside.append(asyncio.create_task(take_shares(held)))
        try:
            yield service
        finally:
            service.stop(Stop.GENTLY)
            for task in beside:
                task.cancel()
            if beside:
                await asyncio.wait(beside, timeout=_SECONDS_TO_HAND_BACK)


async def _report_on_redis() -> None:
    """Nothing else minds its absence, so a mistyped address would otherwise go unnoticed."""
    reachable = True
    while True:
        try:
            await get_channel_layer().group_send("probe", {"type": "probe"})
        except Exception as error:
            if reachable:
                logger.warning("Redis cannot be reached, so answers will not stream to pages: %s", error)
            reachable = False
        else:
            if not reachable:
                logger.warning("Redis is back.")
            reachable = True
        await asyncio.sleep(_REDIS_CHECK_SECONDS)
