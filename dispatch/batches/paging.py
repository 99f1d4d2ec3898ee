"""A batch's results, a page at a time."""

from typing import Literal

from pydantic import BaseModel, Field

from dispatch.exports import Result, results
from dispatch.intake.limits import MAX_TASKS
from dispatch.models import Batch

Status = Literal["waiting", "running", "done", "failed", "cancelled"]


class ResultQuery(BaseModel):
    status: Status | None = Field(default=None, description="Only the tasks with this status.")
    offset: int = Field(default=0, ge=0, le=1_000 * MAX_TASKS)
    limit: int = Field(default=50, ge=1, le=500)


class ResultPage(BaseModel):
    total: int = Field(description="How many match, on all pages.")
    next_offset: int | None = Field(description="Pass it as `offset` for the next page.")
    tasks: list[Result]


def result_page(batch: Batch, query: ResultQuery) -> ResultPage:
    tasks = batch.tasks.filter(status=query.status) if query.status else batch.tasks.all()
    total, end = tasks.count(), query.offset + query.limit
    ids = list(tasks.order_by("position").values_list("id", flat=True)[query.offset : end])
    return ResultPage(total=total, next_offset=end if end < total else None, tasks=list(results(batch, ids)))
