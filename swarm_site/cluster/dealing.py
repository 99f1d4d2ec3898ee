"""Keeps Procrastinate's jobs in step with the batches, which remain the truth.

A job is a share of a batch: while a worker holds one, its runner claims that batch's tasks. Shares are
derived from the batches' rows, so it does not matter what set a batch going, and a lost job is dealt again.
"""

import math
from collections import Counter
from dataclasses import dataclass

import msgspec
from procrastinate import App, PsycopgConnector
from procrastinate.jobs import Job, Status

from dispatch.batches.control import ENDS_BY_ITSELF
from dispatch.engine.capacity import FIRST_LIMIT
from dispatch.engine.lease import HEARTBEAT_SECONDS, MISSED_HEARTBEATS

SHARE = "work_on_batch"
STALLED_SECONDS = HEARTBEAT_SECONDS * MISSED_HEARTBEATS
_DEALER_LOCK = 0x5357_4152_4E

# A batch that waits for a limit or a provider keeps its shares, since it is a runner that wakes it.
_OPEN_BATCHES = """
    SELECT id, total - done - failed - cancelled AS remaining, options FROM dispatch_batch
    WHERE NOT is_gateway AND runner IS NULL
        AND (status = 'running' OR (status = 'paused' AND pause = ANY(%(pauses)s)))
"""
_WORKERS = """
    SELECT id, last_heartbeat > now() - make_interval(secs => %(seconds)s) AS alive FROM procrastinate_workers
"""


class _Options(msgspec.Struct):
    concurrency: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """The state of play."""

    wanted: dict[int, int]  # how many shares each open batch should have
    workers: dict[int, bool]  # whether each one's heartbeat is recent
    jobs: list[Job]

    @property
    def offered(self) -> list[Job]:
        return [job for job in self.jobs if job.status == Status.TODO.value]

    @property
    def missing(self) -> Counter[int]:
        return Counter(self.wanted) - Counter(map(batch_of, self.jobs))

    @property
    def needless(self) -> list[Job]:
        return [job for job in self.offered if batch_of(job) not in self.wanted]

    @property
    def in_order(self) -> bool:
        holders = [job.worker_id or 0 for job in self.jobs if job.status == Status.DOING.value]
        all_alive = all(self.workers.values()) and all(holder in self.workers for holder in holders)
        return all_alive and not self.missing and not self.needless


def batch_of(job: Job) -> int:
    batch_id = job.task_kwargs["batch_id"]
    assert isinstance(batch_id, int)
    return batch_id


async def look(app: App) -> Table:
    query = app.connector.execute_query_all_async
    workers = {row["id"]: row["alive"] for row in await query(_WORKERS, seconds=STALLED_SECONDS)}
    batches = await query(_OPEN_BATCHES, pauses=[pause.value for pause in ENDS_BY_ITSELF])
    wanted = {row["id"]: _shares(row["remaining"], row["options"], sum(workers.values())) for row in batches}
    return Table(wanted, workers, list(await app.job_manager.list_jobs_async(task=SHARE)))


def _shares(remaining: int, options: str, workers: int) -> int:
    if msgspec.json.decode(options, type=_Options).concurrency is not None:
        return 1  # a runner counts only its own calls
    return max(1, min(workers, math.ceil(remaining / FIRST_LIMIT)))


async def deal(app: App) -> None:
    """Any worker may do this, and one at a time does."""
    assert isinstance(app.connector, PsycopgConnector)
    async with app.connector.pool.connection() as connection, connection.transaction():
        turn = await connection.execute("SELECT pg_try_advisory_xact_lock(%s)", [_DEALER_LOCK])
        if await turn.fetchone() != (True,):
            return
        manager = app.job_manager
        await manager.prune_stalled_workers(STALLED_SECONDS)
        for job in await manager.get_stalled_jobs(task_name=SHARE, seconds_since_heartbeat=STALLED_SECONDS):
            await manager.retry_job(job)
        table = await look(app)
        for job in table.needless:
            assert job.id is not None
            await manager.cancel_job_by_id_async(job.id, delete_job=True)
        for batch_id, count in table.missing.items():
            # A queue for each batch lets a worker pass over those that it is working on already.
            share = app.configure_task(SHARE, queue=f"batch-{batch_id}")
            for _ in range(count):
                await share.defer_async(batch_id=batch_id)
