"""What the runner reads several times a second: which batches have work, and which may go on again."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import connection
from django.utils import timezone

from dispatch.batches.control import wake
from dispatch.models import BatchStatus
from router.storage.rows import among, select

_NEXT_PROVIDER = (
    "SELECT provider FROM dispatch_task WHERE batch_id = %s AND queue = 'ready' AND provider > %s "
    "ORDER BY provider LIMIT 1"
)
# Parked tasks and these pauses end when their time comes, or when an admin changes a limit or a provider.
_DUE = """
    SELECT id FROM dispatch_batch WHERE (resume_at <= %s OR paused_config < %s) AND (
        (status = 'running' AND reason <> '')
        OR (status = 'paused' AND pause IN ('daily_limit', 'key_limit', 'provider'))
    )
"""
_STANDINGS = """
    SELECT id, status, runner, plans, checks_trusted, review_at, done + failed, auditioning AND NOT EXISTS (
        SELECT 1 FROM dispatch_task WHERE batch_id = b.id AND queue IN ('ready', 'claimed', 'parked')
    ) FROM dispatch_batch b
"""


@dataclass(frozen=True, slots=True)
class Standing:
    status: str
    providers: frozenset[str] = frozenset()  # that have ready tasks for this runner
    checks_trusted: bool = True
    evidence: int | None = None  # finished tasks, in a batch that learns as it runs
    round_over: bool = False  # of its audition
    review_due: bool = False
    plans: int = 0


def survey(
    lease: int, config_revision: int, only: Collection[int] | None, also: list[int]
) -> dict[int, Standing]:
    """The running batches that this runner may work on, and the batches in `also` whatever their status."""
    scope = "" if only is None else f" AND id IN {among(list(only))}"
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    for (batch_id,) in select(_DUE + scope, [now, config_revision]):
        wake(batch_id)
    rows = select(f"{_STANDINGS} WHERE (status = 'running'{scope}) OR id IN {among(also)}")
    standings = {}
    for batch_id, status, runner, plans, trusted, review_at, finished, round_over in rows:
        if status != BatchStatus.RUNNING or runner not in (None, lease):
            standings[batch_id] = Standing(status)
            continue
        providers = _ready_providers(batch_id)
        standings[batch_id] = Standing(
            status,
            providers,
            checks_trusted=bool(trusted),
            evidence=None if review_at is None else finished,
            round_over=bool(round_over),
            review_due=bool(providers) and review_at is not None and finished >= review_at,
            plans=plans,
        )
    return standings


def _ready_providers(batch_id: int) -> frozenset[str]:
    """Hops through the index, where DISTINCT would read every task."""
    providers = set()
    last = ""
    while found := select(_NEXT_PROVIDER, [batch_id, last]):
        last = found[0][0]
        providers.add(last)
    return frozenset(providers)
