"""Turns lines of a quote into decisions, and into the columns that say where each task stands."""

from collections.abc import Sequence

from dispatch.batches.quote import Line
from dispatch.models import Queue
from router.learning.journal import record_decisions
from router.storage.clock import Transaction
from router.storage.rows import Row

PLACEMENT = (
    "kind",
    "status",
    "queue",
    "decision",
    "model",
    "provider",
    "error",
    "doubt",
    "expected_cost",
    "revision",
)


def place(transaction: Transaction, tasks: Sequence[tuple[int, Line, Queue]]) -> list[Row]:
    """Gives each task's PLACEMENT. One that no model can serve fails at once, with the reason."""
    routed = [
        (task_id, line.choice) for task_id, line, queue in tasks if line.choice.model and queue != Queue.TWIN
    ]
    decisions = dict(
        zip((task_id for task_id, _ in routed), record_decisions(transaction, routed), strict=True)
    )
    rows: list[Row] = []
    for task_id, line, queue in tasks:
        choice = line.choice
        if choice.model is None:
            rows.append(
                (choice.kind, "failed", "out", None, "", "", choice.rationale, 0.0, 0, transaction.revision)
            )
        else:
            rows.append(
                (
                    *(choice.kind, "waiting", queue.value, decisions.get(task_id)),
                    *(choice.model, choice.model.partition("/")[0], ""),
                    *(0.0 if queue == Queue.TWIN else choice.doubt, line.expected_cost, transaction.revision),
                )
            )
    return rows
