"""Stored tasks, read back as work."""

from django.db.models import QuerySet

from dispatch.intake.spec import BatchOptions, load_task
from dispatch.intake.work import Work, resolve
from dispatch.models import Task


def works_of(tasks: QuerySet[Task], options: BatchOptions) -> dict[int, Work]:
    """By task id, in input order."""
    specs = tasks.order_by("position").values_list("id", "body__spec")
    return {task_id: resolve(load_task(spec), options) for task_id, spec in specs}
