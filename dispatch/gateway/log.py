"""Turns in the database: each is a task in its key's batch of the day."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from dispatch.engine.beginning import Beginning, begin
from dispatch.intake.spec import BatchOptions, dump_options
from dispatch.ledger.admission import Admission
from dispatch.ledger.writer import Phase, Step
from dispatch.models import ApiKey, Batch, BatchStatus, Mark, Task, TaskBody
from router.learning.journal import record_decisions, record_tool_failures
from router.policy.choice import Choice
from router.storage.clock import Transaction
from router.storage.rows import Columns, Row, select

TURN_OPTIONS = BatchOptions(mode="direct")
MARKS_KEPT = timedelta(days=2)

_TASKS = Columns(
    Task,
    *("id", "batch", "position", "label", "excerpt", "kind", "status", "queue", "runner"),
    *("decision", "model", "provider", "doubt", "revision"),
)
_BODIES = Columns(TaskBody, "task", "spec")
_MARKS = Columns(Mark, "id", "attempt_id", "model", "served_at")
_COUNT_TURNS = "UPDATE dispatch_batch SET total = total + %s WHERE idempotency_key = %s RETURNING id, total"


@dataclass(slots=True)
class NewTurn:
    """Its job and its call are given their ids as it is stored."""

    key: ApiKey
    choice: Choice
    excerpt: str
    spec: str  # empty where text is not to be stored
    config_revision: int  # that its key and its model were read at
    beginning: Beginning


@dataclass(frozen=True, slots=True)
class Stale:
    """A key, a price or the mode has changed since the turn was routed. Nothing was stored."""


def _open(transaction: Transaction, turns: list[NewTurn]) -> list[Admission | Stale]:
    current = [turn for turn in turns if turn.config_revision == transaction.config_revision]
    task_ids = transaction.new_ids(len(current))
    decisions = record_decisions(
        transaction, [(task_id, turn.choice) for task_id, turn in zip(task_ids, current, strict=True)]
    )
    by_key: defaultdict[int, list[NewTurn]] = defaultdict(list)
    for turn, task_id, decision in zip(current, task_ids, decisions, strict=True):
        turn.beginning.job.task_id, turn.beginning.job.attempt.id = task_id, decision
        by_key[turn.key.id].append(turn)

    rows: list[Row] = []
    for own in by_key.values():
        batch_id, total = _count_turns(transaction, own[0].key, len(own))
        for position, turn in enumerate(own, total - len(own)):
            job, model = turn.beginning.job, turn.beginning.call.entry.card
            job.batch_id = batch_id
            turn.beginning.call.account = job.account
            rows.append(
                (
                    *(job.task_id, batch_id, position, str(position + 1), turn.excerpt, job.kind),
                    *("waiting", "claimed", job.runner, job.attempt.id, model.name, model.provider),
                    *(turn.choice.doubt, transaction.revision),
                )
            )
    _TASKS.insert(rows)
    _BODIES.insert([(turn.beginning.job.task_id, turn.spec) for turn in current if turn.spec])
    admissions = iter(begin(transaction, [turn.beginning for turn in current]) if current else ())
    return [
        next(admissions) if turn.config_revision == transaction.config_revision else Stale() for turn in turns
    ]


OPEN_TURN: Step[NewTurn, Admission | Stale] = Step(Phase.ADMIT, _open)


def _count_turns(transaction: Transaction, key: ApiKey, count: int) -> tuple[int, int]:
    """The day's batch, and how many turns it now holds."""
    day = transaction.now.date()
    name = f"gateway:{key.id}:{day}"
    if rows := select(_COUNT_TURNS, [count, name]):
        return rows[0][0], rows[0][1]
    Mark.objects.filter(served_at__lt=(transaction.now - MARKS_KEPT).timestamp()).delete()
    batch = Batch.objects.create(
        name=f"Gateway: {key.name}, {day}",
        is_gateway=True,
        status=BatchStatus.DONE,
        options=dump_options(TURN_OPTIONS),
        idempotency_key=name,
        api_key=key,
        submitted_by=key.name,
        total=count,
        checks_trusted=True,
    )
    return batch.id, count


@dataclass(frozen=True, slots=True)
class Served:
    marks: list[int]
    attempt_id: int
    model: str


def _mark(transaction: Transaction, served: list[Served]) -> None:
    now = transaction.now.timestamp()
    latest = {mark: (mark, each.attempt_id, each.model, now) for each in served for mark in each.marks}
    _MARKS.replace(list(latest.values()))


MARK: Step[Served, None] = Step(Phase.RECORD, _mark)
# Items are a decision, and how many of the tools that it asked for failed.
BLAME_TOOLS: Step[tuple[int, int], None] = Step(Phase.RECORD, record_tool_failures)
