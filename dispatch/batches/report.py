"""Batches and tasks as the API, the command line and MCP give them."""

from datetime import datetime
from typing import Any, Literal, cast

import msgspec
from django.db.models import Count, Sum
from pydantic import BaseModel, Field

from dispatch.models import Attempt, Batch, Spend, Task
from router.money import to_usd

Status = Literal["running", "paused", "done", "cancelled"]


class Counts(BaseModel):
    total: int
    waiting: int
    running: int
    done: int
    failed: int
    cancelled: int


class BatchView(BaseModel):
    id: int
    name: str
    status: Status
    reason: str | None = Field(description="Why it is paused, or why some of its tasks are parked.")
    pause: str | None = Field(description="user, budget, daily_limit, key_limit, provider, sample or checks.")
    resume_at: datetime | None
    counts: Counts
    cost: str
    possibly_billed: str = Field(
        description="What cut calls could cost beyond `cost`. It counts against caps."
    )
    expected_cost: str
    max_cost: str
    budget: str | None
    distinct_models: int
    gateway: bool
    created_at: datetime
    finished_at: datetime | None


class BatchPage(BaseModel):
    batches: list[BatchView]
    next_before: int | None = Field(description="Pass it as `before` for the next page.")


class AttemptView(BaseModel):
    id: int
    model: str
    chooser: str
    status: str
    answer: str
    error: str | None
    check: str | None = Field(description="passed, failed, or unknown where the check could not run.")
    check_detail: str | None
    model_judged: bool
    cost: str
    input_tokens: int
    output_tokens: int
    duration_ms: int
    retries: int
    tool_failures: int
    transcript: list[dict[str, Any]]


class TaskView(BaseModel):
    id: str
    task_id: int
    batch_id: int
    kind: str
    status: str
    model: str | None
    error: str | None
    cost: str
    final_attempt: int | None
    attempts: list[AttemptView]


def describe_batch(batch: Batch) -> BatchView:
    return _describe([batch])[0]


def list_batches(status: Status | None = None, before: int | None = None, limit: int = 50) -> BatchPage:
    batches = Batch.objects.defer("options").order_by("-id")
    if status is not None:
        batches = batches.filter(status=status)
    if before is not None:
        batches = batches.filter(id__lt=before)
    page = list(batches[: limit + 1])
    return BatchPage(
        batches=_describe(page[:limit]), next_before=page[limit - 1].id if page[limit:] else None
    )


def describe_task(task: Task) -> TaskView:
    attempts = Attempt.objects.filter(task_id=task.twin_of or task.id).order_by("id")
    return TaskView(
        id=task.label,
        task_id=task.id,
        batch_id=task.batch_id,
        kind=task.kind,
        status=task.status,
        model=task.model or None,
        error=task.error or None,
        cost=to_usd(task.cost),
        final_attempt=task.decision if task.status in ("done", "failed") else None,
        attempts=[
            AttemptView(
                id=attempt.id,
                model=attempt.model,
                chooser=attempt.chooser,
                status=attempt.status,
                answer=attempt.answer,
                error=attempt.error or None,
                check=attempt.check_status or None,
                check_detail=attempt.check_detail or None,
                model_judged=attempt.model_judged,
                cost=to_usd(attempt.cost),
                input_tokens=attempt.input_tokens,
                output_tokens=attempt.output_tokens,
                duration_ms=attempt.duration_ms,
                retries=attempt.retries,
                tool_failures=attempt.tool_failures,
                transcript=msgspec.json.decode(attempt.transcript or "[]"),
            )
            for attempt in attempts
        ],
    )


def _describe(batches: list[Batch]) -> list[BatchView]:
    spend = Spend.objects.filter(batch_id__in=[batch.id for batch in batches]).values_list("batch_id")
    sums = list(spend.annotate(Sum("held"), Count("model", distinct=True)))
    held, models_called = {row[0]: row[1] for row in sums}, {row[0]: row[2] for row in sums}
    return [
        BatchView(
            id=batch.id,
            name=batch.name,
            status=cast(Status, batch.status),
            reason=batch.reason or None,
            pause=batch.pause or None,
            resume_at=batch.resume_at,
            counts=Counts.model_validate(batch, from_attributes=True),
            cost=to_usd(batch.cost),
            possibly_billed=to_usd(held.get(batch.id, 0)),
            expected_cost=to_usd(batch.expected_cost),
            max_cost=to_usd(batch.max_cost),
            budget=None if batch.budget is None else to_usd(batch.budget),
            distinct_models=models_called.get(batch.id, 0) if batch.is_gateway else batch.distinct_models,
            gateway=batch.is_gateway,
            created_at=batch.created_at,
            finished_at=batch.finished_at,
        )
        for batch in batches
    ]
