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
# These pauses end when their time comes, or when an admin changes a limit, a key or a provider.
_DUE = """
    SELECT id FROM dispatch_batch
    WHERE (status = 'running' AND resume_at <= %s) OR (
        status = 'paused' AND pause IN ('daily_limit', 'key_limit', 'provider')
        AND (resume_at <= %s OR paused_config < %s)
    )
"""


@dataclass(frozen=True, slots=True)
class Standing:
    status: str
    providers: set[str]  # that have ready tasks
    checks_trusted: bool
    auditioning: bool


def survey(
    lease: int, config_revision: int, only: Collection[int] | None, also: list[int]
) -> dict[int, Standing]:
    """The running batches that this runner may work on, and the batches in `also` whatever their status."""
    scope = "" if only is None else f" AND id IN {among(list(only))}"
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    for (batch_id,) in select(
        f"SELECT id FROM ({_DUE}) AS due WHERE TRUE{scope}", [now, now, config_revision]
    ):
        wake(batch_id)
    rows = select(
        "SELECT id, status, runner, checks_trusted, auditioning FROM dispatch_batch "
        f"WHERE (status = 'running' AND NOT is_gateway{scope}) OR id IN {among(also)}"
    )
    return {
        batch_id: Standing(
            status,
            _ready_providers(batch_id)
            if status == BatchStatus.RUNNING and runner in (None, lease)
            else set(),
            bool(trusted),
            bool(auditioning) and runner in (None, lease),
        )
        for batch_id, status, runner, trusted, auditioning in rows
    }


def _ready_providers(batch_id: int) -> set[str]:
    """Hops through the index, where DISTINCT would read every task."""
    providers = set()
    last = ""
    while found := select(_NEXT_PROVIDER, [batch_id, last]):
        last = found[0][0]
        providers.add(last)
    return providers
