"""Batches and tasks by the ids that users give."""

from dispatch.batches.status import UNFINISHED
from dispatch.models import Batch, Task
from router.errors import NotFound


def find_batch(batch_id: int) -> Batch:
    batch = Batch.objects.filter(id=batch_id).first()
    if batch is None:
        raise NotFound(f"There is no batch {batch_id}.")
    return batch


def find_task(task_id: int) -> Task:
    task = Task.objects.filter(id=task_id).first()
    if task is None:
        raise NotFound(
            f"There is no task {task_id}. Use the task_id of a result, not its id.", field="task_id"
        )
    return task


def latest_unfinished() -> Batch:
    batch = Batch.objects.filter(status__in=UNFINISHED).order_by("-id").first()
    if batch is None:
        raise NotFound("No batch is paused or running.")
    return batch
