"""The runner: works on every running batch for as long as it holds its lease."""

import asyncio
import logging
import time
from collections.abc import Collection
from functools import partial

from channels.db import database_sync_to_async
from django.db import DatabaseError, InterfaceError

from dispatch.batches.demands import route_options
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.feeder import Feeder
from dispatch.engine.interrupts import Stop
from dispatch.engine.lanes import Share
from dispatch.engine.lease import HEARTBEAT_SECONDS, Watch, recover, renew, take_lease
from dispatch.engine.parts import Engine
from dispatch.engine.steward import Steward
from dispatch.engine.survey import Standing, survey
from dispatch.intake.spec import load_options
from dispatch.ledger.writer import Writer
from dispatch.models import Batch, BatchStatus, ToolServer
from router.learning.routing import current_router

logger = logging.getLogger(__name__)

SURVEY_SECONDS = 0.1


class Runner:
    def __init__(self, engine: Engine, only: Collection[int] | None) -> None:
        self.engine = engine
        self._only = only
        self._feeders: list[Feeder] = []
        self._watch = Watch()
        self._steward = Steward()
        self._last_beat = 0.0
        self._stop_asked = Stop.NO

    @classmethod
    async def start(cls, only: Collection[int] | None = None) -> "Runner":
        """`only` confines it to some batches, and may change while it runs."""
        lease = await database_sync_to_async(take_lease)()
        writer = Writer(partial(renew, lease))
        return cls(Engine(lease, writer, await writer.run(current_router)), only)

    def stop(self, how: Stop) -> None:
        self._stop_asked = max(self._stop_asked, how)
        if how == Stop.NOW:
            self.engine.writer.give_up_on_outage()
        for feeder in self._feeders:
            feeder.run.interrupts.stop(how)

    async def serve(self) -> None:
        """Returns once it has been stopped and its workers have left. Raises LeaseLost."""
        try:
            while self._stop_asked == Stop.NO or self._feeders:
                try:
                    await self._tick()
                except (DatabaseError, InterfaceError) as error:
                    logger.error("The runner cannot reach the database: %s", error)
                    self._drop_idle()
                    await asyncio.sleep(HEARTBEAT_SECONDS)
                await asyncio.sleep(SURVEY_SECONDS)
        finally:
            await self._close()

    async def _tick(self) -> None:
        engine = self.engine
        if time.monotonic() - self._last_beat >= HEARTBEAT_SECONDS:
            self._last_beat = time.monotonic()
            await engine.writer.run(partial(self._watch.beat, engine.lease))
        engine.router = await engine.writer.run(current_router)
        known = [feeder.run.id for feeder in self._feeders]
        look = partial(survey, engine.lease, engine.router.catalog.revision, self._only, known)
        standings = await engine.writer.run(look)

        for feeder in self._feeders:
            if stop := max(self._stop_asked, _stop_for(standings.get(feeder.run.id))):
                feeder.run.interrupts.stop(stop)
        self._drop_idle()
        feeding = {feeder.run.id: feeder for feeder in self._feeders if not feeder.run.interrupts.stop_asked}
        for batch_id, standing in standings.items():
            if batch_id not in feeding and standing.providers and not self._stop_asked:
                feeding[batch_id] = Feeder(await engine.writer.run(partial(_load_run, engine, batch_id)))
                self._feeders.append(feeding[batch_id])
            if batch_id in feeding:
                feeding[batch_id].offer(standing)
            if not self._stop_asked:
                self._steward.attend(batch_id, standing)

    def _drop_idle(self) -> None:
        self._feeders = [feeder for feeder in self._feeders if not feeder.idle]

    async def _close(self) -> None:
        self._steward.close()
        while self._feeders:
            self.stop(Stop.NOW)
            await asyncio.sleep(0.01)
            self._drop_idle()
        try:
            await self.engine.writer.drain()
            await self.engine.writer.run(partial(recover, self.engine.lease))
        except (DatabaseError, InterfaceError) as error:
            logger.error(
                "The runner could not hand back its tasks; the next one will recover them: %s", error
            )
        await self.engine.aclose()


def _stop_for(standing: Standing | None) -> Stop:
    if standing is None or standing.status == BatchStatus.CANCELLED:
        return Stop.NOW
    return Stop.NO if standing.status == BatchStatus.RUNNING else Stop.GENTLY


def _load_run(engine: Engine, batch_id: int) -> BatchRun:
    batch = Batch.objects.get(id=batch_id)
    options = load_options(batch.options)
    servers = list(ToolServer.objects.filter(name__in=options.tool_servers))
    share = Share(options.concurrency)
    return BatchRun(engine, batch_id, batch.api_key_id or 0, options, route_options(options), servers, share)
