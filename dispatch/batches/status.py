"""A batch's counts and status, derived from its tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Count, F, Q, Sum

from dispatch.ledger.admission import OverCap
from dispatch.models import (
    Attempt,
    AttemptStatus,
    Batch,
    BatchStatus,
    Call,
    CallStatus,
    Pause,
    Queue,
    Task,
    TaskStatus,
)
from router.money import NANOS_PER_USD, Nanos, show
from router.storage.clock import Transaction
from router.storage.rows import Columns, among, select

COUNTED = ("running", "done", "failed", "cancelled")
UNFINISHED = (BatchStatus.RUNNING, BatchStatus.PAUSED)
# A batch that learns from its checks looks at its plan again after this many tasks, then at each doubling.
FIRST_REVIEW = 24
_COUNTS = Columns(Batch, "id", *COUNTED)


class Tally:
    """Tasks' changes of status, gathered and then applied to their batches' counts."""

    def __init__(self) -> None:
        self._changes: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def move(self, batch_id: int, before: str, after: str) -> None:
        changes = self._changes[batch_id]
        changes[before] -= 1
        changes[after] += 1

    def write(self) -> None:
        rows = [(key, *(changes[name] for name in COUNTED)) for key, changes in self._changes.items()]
        _COUNTS.update(rows, adding=COUNTED)


def recount(batch_id: int) -> None:
    """For changes to many tasks at once."""
    counts = {name: Count("id", filter=Q(status=name)) for name in COUNTED}
    counts["distinct_models"] = Count("model", distinct=True, filter=~Q(model=""))
    Batch.objects.filter(id=batch_id).update(**Task.objects.filter(batch_id=batch_id).aggregate(**counts))


def safety_cap(expected_cost: Nanos) -> Nanos:
    """What a batch without a budget may spend before it pauses."""
    return max(3 * expected_cost, 5 * NANOS_PER_USD)


def allowance(batch: Batch) -> Nanos:
    """What going on past its safety cap grants a batch: as much as the quote that was accepted did."""
    accepted = batch.expected_cost
    if not batch.auditioning and batch.tasks.filter(queue=Queue.HELD).exists():  # only its sample was
        sample = batch.tasks.exclude(queue=Queue.HELD)
        accepted = sample.aggregate(quote=Sum("expected_cost", default=0))["quote"]
    # A cancelled sample holds no tasks any more, but its cap still tells what it was granted.
    return min(safety_cap(accepted), batch.cap or 0)


def conclude(transaction: Transaction, batch_ids: Iterable[int]) -> None:
    """Finishes or pauses those of the batches in which the runners have nothing left to do."""
    idle = select(
        f"SELECT id FROM dispatch_batch b WHERE id IN {among(list(batch_ids))} AND NOT is_gateway "
        "AND status IN ('running', 'paused') AND NOT EXISTS "
        "(SELECT 1 FROM dispatch_task WHERE batch_id = b.id AND queue IN ('ready', 'claimed'))"
    )
    for (batch_id,) in idle:
        batch = Batch.objects.get(id=batch_id)
        if batch.waiting == 0:
            finish(transaction, batch_id, BatchStatus.DONE)
        elif parked := batch.tasks.filter(queue=Queue.PARKED).first():
            pause(transaction, batch_id, Pause.PROVIDER, parked.error, batch.resume_at)
        elif not batch.auditioning:
            _pause_after_sample(transaction, batch)


def finish(transaction: Transaction, batch_id: int, status: BatchStatus) -> None:
    recount(batch_id)
    Batch.objects.filter(id=batch_id).update(
        status=status,
        pause="",
        reason="",
        resume_at=None,
        runner=None,
        auditioning=False,
        finished_at=transaction.now,
    )


def pause(
    transaction: Transaction, batch_id: int, cause: Pause, reason: str, resume_at: datetime | None = None
) -> None:
    Batch.objects.filter(id=batch_id, status=BatchStatus.RUNNING).update(
        status=BatchStatus.PAUSED,
        pause=cause,
        reason=reason,
        resume_at=resume_at,
        # Parking has stamped it already, and a change since then must not be missed.
        paused_config=F("paused_config") if cause == Pause.PROVIDER else transaction.config_revision,
    )


def pause_at_cap(transaction: Transaction, batch_id: int, refusal: OverCap) -> None:
    _show_as_waiting(transaction, batch_id)
    cap, batch = refusal.cap, Batch.objects.get(id=batch_id)
    if cap.cause == Pause.DAILY_LIMIT:
        name, remedy = "daily limit", "It resumes when the limit is raised, or at midnight UTC."
    elif cap.cause == Pause.KEY_LIMIT:
        name, remedy = (
            "API key's limit",
            f"It resumes when the limit is raised, or on {cap.resets_at:%Y-%m-%d}.",
        )
    elif batch.budget is None:
        name = "safety cap for a batch without a budget"
        remedy = (
            f"Finishing is now expected to cost about {show(cost_to_finish(batch))} more. "
            f"Resume with a budget, or without one to spend up to another {show(allowance(batch))}."
        )
    else:
        name, remedy = "budget", "Resume with a higher budget to go on."
    if refusal.needed > cap.limit / 10:
        remedy += " A lower max_tokens would lower what each call must reserve."
    reason = (
        f"Paused at the {name} ({show(cap.limit)}): {show(refusal.committed)} is spent or possibly billed, "
        f"and the next call could cost up to {show(refusal.needed)}. {remedy}"
    )
    pause(transaction, batch_id, cap.cause, reason, cap.resets_at)


def _show_as_waiting(transaction: Transaction, batch_id: int) -> None:
    """Tasks that are between calls. Their workers hand them back only at the next survey."""
    calling = Call.objects.filter(batch_id=batch_id, status=CallStatus.OPEN).values("task_id")
    stalled = Task.objects.filter(batch_id=batch_id, queue=Queue.CLAIMED, status=TaskStatus.RUNNING)
    if stalled.exclude(id__in=calling).update(status=TaskStatus.WAITING, revision=transaction.revision):
        recount(batch_id)


def _pause_after_sample(transaction: Transaction, batch: Batch) -> None:
    quote = batch.cost + cost_to_finish(batch)
    Batch.objects.filter(id=batch.id).update(expected_cost=quote)
    reason = (
        f"The sample of {batch.total - batch.waiting:,} tasks cost {show(batch.cost)}. At that rate the "
        f"other {batch.waiting:,} will cost about {show(quote - batch.cost)}. Resume to run them."
    )
    pause(transaction, batch.id, Pause.SAMPLE, reason)


def cost_to_finish(batch: Batch) -> Nanos:
    """The quote for the waiting tasks, corrected by how the finished ones compared with theirs."""
    finished = Q(status=TaskStatus.DONE)
    sums = batch.tasks.aggregate(
        quoted=Sum("expected_cost", filter=finished, default=0),
        spent=Sum("cost", filter=finished, default=0),
        to_come=Sum("expected_cost", filter=Q(status=TaskStatus.WAITING), default=0),
    )
    return int(sums["to_come"] * sums["spent"] // sums["quoted"] if sums["quoted"] else sums["to_come"])


def release_tasks(transaction: Transaction, runner: int) -> None:
    """Puts a runner's tasks back in the queue. Gateway turns have no client left, so they fail."""
    batches = Batch.objects.filter(Q(status__in=UNFINISHED) | Q(is_gateway=True, running__gt=0))
    for batch in batches.only("is_gateway"):
        tasks = batch.tasks.filter(queue=Queue.CLAIMED, runner=runner)
        attempts = Attempt.objects.filter(task__in=tasks, status=AttemptStatus.RUNNING)
        changes: dict[str, object] = {"status": TaskStatus.WAITING, "queue": Queue.READY}
        if batch.is_gateway:
            error = "The server stopped during this turn."
            attempts.update(status=AttemptStatus.ERROR, error=error)
            changes = {"status": TaskStatus.FAILED, "queue": Queue.OUT, "error": error}
        else:
            attempts.update(status=AttemptStatus.SUSPENDED)
        if tasks.update(runner=None, revision=transaction.revision, **changes):
            recount(batch.id)
