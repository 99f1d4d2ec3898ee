"""Routes for batches: quote, submit, follow, control, and fetch the results."""

from typing import Annotated, Any, cast

import msgspec
from django.http import HttpRequest, HttpResponse
from ninja import Body, Header, Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from dispatch.api.batch_bodies import RESULTS, batch_in, batch_request
from dispatch.batches import report
from dispatch.batches.control import cancel_batch, pause_batch, require_may_spend, resume_batch
from dispatch.batches.erasing import delete_text
from dispatch.batches.lookup import find_batch, find_task
from dispatch.batches.paging import ResultPage, ResultQuery, result_page
from dispatch.batches.preview import Preview, describe_quote, preview
from dispatch.batches.quote import make_quote
from dispatch.batches.ratings import Rated, Rating, give_rating
from dispatch.batches.report import (
    BatchPage,
    BatchView,
    TaskView,
    describe_batch,
    describe_task,
    list_batches,
)
from dispatch.batches.rerun import Which, rerun_task, retry_batch
from dispatch.batches.submit import Unconfirmed, earlier_batch, submit
from dispatch.exports import CONTENT_TYPES, Format, export
from dispatch.intake.spec import load_options, load_task
from dispatch.intake.work import resolve
from dispatch.models import ApiKey, TaskBody
from router.amounts import Amount
from router.downloads import Download

routes = Router(tags=["Batches"])

_TAKES_A_BATCH = batch_request()


class Submitted(BatchView):
    duplicate_of: int | None = Field(description="An earlier batch of the same tasks.")


class TaskWithPrompt(TaskView):
    messages: list[dict[str, Any]] | None = Field(description="What was asked. Null where no text is kept.")


class Resumption(BaseModel):
    model_config = ConfigDict(extra="forbid")

    budget: Amount | None = None


class Retry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    only: Which = Field(
        default="failed", description="Failed tasks are those with errors and those that failed checks."
    )


class Rerun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str = Field(min_length=1, max_length=300, description="provider/id")


@routes.post("/preview", response=Preview, summary="Plan and price a batch", openapi_extra=_TAKES_A_BATCH)
def preview_batch(request: HttpRequest) -> HttpResponse:
    """It calls no model, stores nothing and teaches nothing."""
    return HttpResponse(msgspec.json.encode(preview(batch_in(request), _key(request))), "application/json")


@routes.post("/batches", response={202: Submitted}, summary="Start a batch", openapi_extra=_TAKES_A_BATCH)
def submit_batch(
    request: HttpRequest, idempotency_key: Annotated[str | None, Header(alias="Idempotency-Key")] = None
) -> Status[Submitted] | HttpResponse:
    """Unless `confirm` is true, a batch above the confirmation threshold gets a 409 if it has no `budget`,
    with its preview beside `error`, or if the same tasks are already running or paused.
    """
    key = _key(request)
    quote = make_quote(batch_in(request), key)
    earlier = earlier_batch(quote)
    try:
        batch = submit(quote, by=key.name, key=key, idempotency_key=idempotency_key or None)
    except Unconfirmed as refusal:
        error = {"message": refusal.message, "field": refusal.field, **refusal.details()}
        body = {"error": error, **msgspec.to_builtins(describe_quote(quote))}
        return HttpResponse(msgspec.json.encode(body), "application/json", status=refusal.status)
    duplicate_of = earlier.id if earlier and earlier.id != batch.id else None
    return Status(202, Submitted(duplicate_of=duplicate_of, **dict(describe_batch(batch))))


@routes.get("/batches", response=BatchPage, summary="List batches, newest first")
def batches(
    request: HttpRequest,
    status: report.Status | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**63 - 1)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> BatchPage:
    return list_batches(status, before, limit)


@routes.get("/batches/{int:batch_id}", response=BatchView, summary="Show a batch")
def batch(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(find_batch(batch_id))


@routes.get("/batches/{int:batch_id}/results", summary="Download the results", openapi_extra=RESULTS)
def results(request: HttpRequest, batch_id: int, format: Format = "jsonl") -> Download:
    """Every task's result in input order, also while the batch runs."""
    return Download(export(find_batch(batch_id), format), CONTENT_TYPES[format], f"batch-{batch_id}.{format}")


@routes.get(
    "/batches/{int:batch_id}/tasks", response=ResultPage, summary="List the results, a page at a time"
)
def tasks(request: HttpRequest, batch_id: int, query: Query[ResultQuery]) -> ResultPage:
    return result_page(find_batch(batch_id), query)


@routes.post("/batches/{int:batch_id}/pause", response=BatchView, summary="Pause; calls in flight finish")
def pause(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(pause_batch(batch_id))


@routes.post(
    "/batches/{int:batch_id}/resume", response=BatchView, summary="Resume, with a new budget if given"
)
def resume(request: HttpRequest, batch_id: int, body: Body[Resumption] = Resumption()) -> BatchView:  # noqa: B008
    require_may_spend(_key(request), find_batch(batch_id))
    return describe_batch(resume_batch(batch_id, body.budget))


@routes.post(
    "/batches/{int:batch_id}/cancel", response=BatchView, summary="Cancel, keeping the answers so far"
)
def cancel(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(cancel_batch(batch_id))


@routes.post("/batches/{int:batch_id}/retry", response=BatchView, summary="Run failed tasks again")
def retry(request: HttpRequest, batch_id: int, body: Body[Retry] = Retry()) -> BatchView:  # noqa: B008
    require_may_spend(_key(request), find_batch(batch_id))
    return describe_batch(retry_batch(batch_id, body.only))


@routes.delete("/batches/{int:batch_id}/text", response=BatchView, summary="Delete prompts and answers")
def erase(request: HttpRequest, batch_id: int) -> BatchView:
    """They are gone for good. The costs stay."""
    return describe_batch(delete_text(batch_id))


@routes.get("/tasks/{int:task_id}", response=TaskWithPrompt, summary="Show a task and its attempts")
def task(request: HttpRequest, task_id: int) -> TaskWithPrompt:
    found = find_task(task_id)
    spec = TaskBody.objects.filter(task=found).values_list("spec", flat=True).first()
    messages = list(resolve(load_task(spec), load_options(found.batch.options)).messages) if spec else None
    return TaskWithPrompt(messages=messages, **dict(describe_task(found)))


@routes.post("/tasks/{int:task_id}/rerun", response=BatchView, summary="Run a task again on a chosen model")
def rerun(request: HttpRequest, task_id: int, body: Rerun) -> BatchView:
    require_may_spend(_key(request), find_task(task_id).batch)
    return describe_batch(rerun_task(task_id, body.model))


@routes.post("/feedback", response=Rated, summary="Rate an answer, or work done elsewhere")
def feedback(request: HttpRequest, rating: Rating) -> Rated:
    return give_rating(rating)


def _key(request: HttpRequest) -> ApiKey:
    return cast(ApiKey, request.auth)  # type: ignore[attr-defined]
