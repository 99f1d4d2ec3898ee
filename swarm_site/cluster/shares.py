"""The Procrastinate worker. It only decides which batches this process works on: the runner does the work."""

import asyncio
import logging
from collections.abc import Iterable

from channels.db import database_sync_to_async
from django.db import DatabaseError, connection
from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from psycopg import OperationalError

from dispatch.engine.lease import HEARTBEAT_SECONDS
from swarm_site.cluster.dealing import SHARE, STALLED_SECONDS, Table, batch_of, deal, look
from swarm_site.cluster.peers import has_every_key

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.2
_FETCH_SECONDS = 0.05  # asks nothing of the database unless a share is on offer
_SECONDS_WITHOUT_A_KEY = 0.5
# In effect no limit, so that no batch waits for another to end. The runner's lanes give them turns.
_MOST_SHARES = 10_000


class OutOfStep(Exception):
    """The queue no longer agrees with this worker about what it holds."""


async def take_shares(held: set[int]) -> None:
    """Keeps in `held` the batches of which this process has a share, until it is cancelled."""
    while True:
        try:
            await Hand(held).play()
        except* (ConnectorException, DatabaseError, OperationalError, OutOfStep) as errors:
            logger.warning("Joining the job queue anew: %s", errors.exceptions[0])
        except* Exception:
            logger.exception("The job queue met a fault. Joining it anew.")
        await asyncio.sleep(HEARTBEAT_SECONDS)


class Hand(JobManager):
    """One worker's shares. After any trouble it leaves the queue, and they pass on like a dead worker's."""

    def __init__(self, held: set[int]) -> None:
        parameters = connection.get_connection_params()
        del parameters["context"], parameters["cursor_factory"]  # Django's own, and not for async use
        # One connection holds the dealer's lock, one deals, and one is left for the heartbeat.
        connector = PsycopgConnector(kwargs=parameters, min_size=1, max_size=3, timeout=STALLED_SECONDS)
        super().__init__(connector)
        self._app = App(connector=connector)
        self._app.job_manager = self
        self._app.task(name=SHARE)(self._hold)
        self._held = held
        self._table = Table({}, {}, [])
        self._worker_id: int | None = None
        self._trouble = ""

    async def play(self) -> None:
        try:
            await self._app.open_async()
            async with asyncio.TaskGroup() as both:
                both.create_task(self._work())
                both.create_task(self._watch())
        finally:
            await self._app.close_async()

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        """At most one share of a batch, which leaves its others for other workers."""
        self._worker_id = worker_id
        table = self._table
        fresh = table.wanted.keys() - self._held
        offers = {job.queue for job in table.offered if batch_of(job) in fresh}
        if not offers:
            return None
        if not await database_sync_to_async(has_every_key)():
            await asyncio.sleep(_SECONDS_WITHOUT_A_KEY)
            return None
        return await super().fetch_job(list(offers), worker_id)

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """A share that was cut short stays as it is, and is found stalled once this worker has left."""
        if status != Status.ABORTED:
            try:
                await super().finish_job(job, status, delete_job)
            except ConnectorException as error:
                self._trouble = str(error)

    async def _hold(self, batch_id: int) -> None:
        self._held.add(batch_id)
        try:
            while batch_id in self._table.wanted:  # noqa: ASYNC110 - the table is polled too
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            self._held.discard(batch_id)

    async def _work(self) -> None:
        await self._app.run_worker_async(
            concurrency=_MOST_SHARES,
            delete_jobs="always",
            listen_notify=False,
            fetch_job_polling_interval=_FETCH_SECONDS,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=STALLED_SECONDS,
            shutdown_graceful_timeout=0,
            install_signal_handlers=False,
        )
        raise OutOfStep("its heartbeat could not be written.")

    async def _watch(self) -> None:
        while not self._trouble:
            me = self._worker_id
            table = await look(self._app)
            if me is not None and me not in table.workers:
                raise OutOfStep("this worker was taken for dead, and its shares were passed on.")
            if not table.in_order:
                await deal(self._app)
                table = await look(self._app)
            self._table = table
            await asyncio.sleep(_LOOK_SECONDS)
        raise OutOfStep(self._trouble)
