"""Runs finished tasks again: those that failed, or one on a chosen model. Earlier attempts are kept."""

from dataclasses import replace
from typing import Literal

from django.db.models import Q, QuerySet

from dispatch.batches.control import controllable, extend_safety_cap
from dispatch.batches.lookup import find_batch, find_task
from dispatch.batches.placing import PLACEMENT, place
from dispatch.batches.quote import Line, price
from dispatch.batches.status import UNFINISHED, allowance, conclude, recount, safety_cap
from dispatch.batches.stored import works_of
from dispatch.intake.spec import load_options
from dispatch.models import Batch, BatchStatus, Pause, Queue, Task, TaskStatus
from router.errors import BadInput, Conflict
from router.learning.routing import current_router
from router.storage.clock import ordered
from router.storage.rows import Columns

Which = Literal["failed", "errors", "checks", "cancelled"]

_WHICH: dict[Which, Q] = {
    "failed": Q(status=TaskStatus.FAILED),
    "errors": Q(status=TaskStatus.FAILED, check_passed=None),
    "checks": Q(status=TaskStatus.FAILED, check_passed=False),
    "cancelled": Q(status=TaskStatus.CANCELLED),
}
_TASKS = Columns(Task, "id", "restarted_after", "check_passed", "contenders", "twin_of", *PLACEMENT)


def retry_batch(batch_id: int, which: Which = "failed", *, runner: int | None = None) -> Batch:
    batch = _with_text(batch_id)
    tasks = batch.tasks.filter(_WHICH[which])
    planned = _plan(batch, tasks.filter(twin_of=None))
    for twin, original in tasks.exclude(twin_of=None).values_list("id", "twin_of"):
        if original in planned:
            planned[twin] = replace(planned[original], expected_cost=0, twin_of=original)
    # A twin whose original has since been answered on another model goes its own way.
    planned |= _plan(batch, tasks.exclude(twin_of=None).exclude(twin_of__in=tasks.values("id")))
    servable = {task_id: line for task_id, line in planned.items() if line.choice.model}
    if planned and not servable:
        raise Conflict(f"Nothing was retried. {next(iter(planned.values())).choice.rationale}")
    return _restart(batch.id, tasks, servable, runner)


def rerun_task(task_id: int, model: str, *, runner: int | None = None) -> Batch:
    task = find_task(task_id)
    batch = _with_text(task.batch_id)
    if task.queue != Queue.OUT:
        raise Conflict(f"Task {task.id} is still {task.status}. It can be run again once it has finished.")
    tasks = Task.objects.filter(id=task.id, queue=Queue.OUT)
    planned = _plan(batch, tasks, pinned=model)
    if refused := next((line.choice for line in planned.values() if line.choice.model is None), None):
        raise BadInput(refused.rationale, field="model")
    return _restart(batch.id, tasks, planned, runner)


def _with_text(batch_id: int) -> Batch:
    batch = controllable(batch_id)
    if batch.text_deleted:
        raise Conflict(f"The text of batch {batch.id} was deleted, so its tasks cannot run again.")
    return batch


def _plan(batch: Batch, tasks: QuerySet[Task], *, pinned: str | None = None) -> dict[int, Line]:
    options = load_options(batch.options).model_copy(update={"audition": False})
    works = works_of(tasks, options)
    if not works:
        return {}
    asked = [work._replace(pinned=pinned) if pinned else work for work in works.values()]
    return dict(zip(works, price(current_router(), options, asked)[1], strict=True))


def _restart(batch_id: int, tasks: QuerySet[Task], planned: dict[int, Line], runner: int | None) -> Batch:
    """Here a line's `twin_of` is a task's id."""
    with ordered() as transaction:
        batch = _with_text(batch_id)
        # Planning took place outside the transaction, and another request may have been quicker.
        lines = {
            task_id: planned[task_id] for task_id in tasks.values_list("id", flat=True) if task_id in planned
        }
        if not lines:
            return batch
        queued = [
            (key, line, Queue.READY if line.twin_of is None else Queue.TWIN) for key, line in lines.items()
        ]
        _TASKS.update(
            [
                (task_id, transaction.revision, None, "", line.twin_of, *placement)
                for (task_id, line, _), placement in zip(queued, place(transaction, queued), strict=True)
            ]
        )
        # Nobody has seen this quote, and what the router has learned may have raised it many times over.
        quote = sum(line.expected_cost for line in lines.values())
        extend_safety_cap(batch, min(safety_cap(quote), allowance(batch)))
        if batch.status not in UNFINISHED or batch.pause == Pause.SAMPLE:
            batch.status, batch.pause, batch.reason, batch.finished_at = BatchStatus.RUNNING, "", "", None
            batch.runner = runner
        batch.save()
        recount(batch.id)
        conclude(transaction, [batch.id])
    return find_batch(batch_id)
