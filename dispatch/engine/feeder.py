"""Keeps one batch's workers supplied: a few more tasks than each provider can take, and no more."""

import asyncio
import logging
from collections import Counter
from functools import partial

from dispatch.engine.batch_run import BatchRun
from dispatch.engine.capacity import FIRST_LIMIT
from dispatch.engine.claiming import CLAIM, Claim
from dispatch.engine.interrupts import Stop
from dispatch.engine.job import Job
from dispatch.engine.survey import Standing
from dispatch.engine.worker import work_on
from dispatch.ledger.writer import WriterClosed
from dispatch.models import BatchStatus

logger = logging.getLogger(__name__)

# Until its checks are trusted, a batch runs only this many checked tasks at once on a provider. One that
# learns as it runs takes no more at once than it has finished, so that there are tasks left to move.
ON_PROBATION = 32


class Feeder:
    def __init__(self, run: BatchRun) -> None:
        self.run = run
        self._ready: set[str] = set()  # providers that have tasks in the queue
        self._claiming: set[str] = set()
        self._held: Counter[str] = Counter()
        self._standing = Standing(BatchStatus.RUNNING)
        self._seen_checks = True

    @property
    def idle(self) -> bool:
        return not self.run.workers and not self._claiming

    def offer(self, standing: Standing) -> None:
        self._ready, self._standing = set(standing.providers), standing
        # Money may have come free in another process or batch.
        self.run.cap_queue.nudge()
        for provider in standing.providers:
            self._top_up(provider)

    def _top_up(self, provider: str) -> None:
        run = self.run
        if provider not in self._ready or provider in self._claiming or run.interrupts.stop_asked != Stop.NO:
            return
        slots = self._slots(provider)
        spare = max(32, slots // 2)  # some will be backing off, or in tools and checks
        if self._seen_checks and not self._standing.checks_trusted:
            slots, spare = ON_PROBATION, 0
        elif (evidence := self._standing.evidence) is not None and evidence < slots:
            slots, spare = min(slots, max(ON_PROBATION, evidence)), 0
        room = slots + spare - self._held[provider]
        if room > spare // 2:
            self._claiming.add(provider)
            claim = Claim(run.engine.lease, run.id, run.api_key_id, run.options, provider, room)
            run.engine.writer.post(CLAIM, claim).add_done_callback(partial(self._start, claim))

    def _slots(self, provider: str) -> int:
        engine, wanted = self.run.engine, self.run.share.limit
        entry = engine.router.catalog.providers.get(provider)
        if entry is None:
            return FIRST_LIMIT
        capacity = engine.lanes.of(entry).capacity
        if wanted is None:
            return capacity.limit
        capacity.start_at(wanted)
        return min(wanted, capacity.limit)

    def _start(self, claim: Claim, claimed: "asyncio.Future[list[Job]]") -> None:
        provider = claim.provider
        self._claiming.discard(provider)
        if error := claimed.exception():
            if not isinstance(error, WriterClosed):
                logger.error("Tasks of batch %d could not be claimed", claim.batch_id, exc_info=error)
            return
        jobs = claimed.result()
        if len(jobs) < claim.count:
            self._ready.discard(provider)
        self._seen_checks = any(job.work.checks for job in jobs)
        self._held[provider] += len(jobs)
        for job in jobs:
            worker = asyncio.create_task(work_on(self.run, job))
            self.run.workers.add(worker)
            worker.add_done_callback(partial(self._finished, provider, job))
        self._top_up(provider)

    def _finished(self, provider: str, job: Job, worker: "asyncio.Task[None]") -> None:
        self.run.workers.discard(worker)
        self.run.cap_queue.pass_on(job)
        self._held[provider] -= 1
        self._top_up(provider)
