"""Routes for batches: quote, submit, follow, control, and fetch the results."""

from typing import Annotated, Literal, cast

import msgspec
from django.http import HttpRequest, HttpResponse
from ninja import Body, Header, Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from dispatch.batches import report
from dispatch.batches.control import cancel_batch, pause_batch, resume_batch
from dispatch.batches.erasing import delete_text
from dispatch.batches.lookup import find_batch, find_task
from dispatch.batches.preview import Preview, preview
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
from dispatch.batches.submit import earlier_batch, submit
from dispatch.exports import CONTENT_TYPES, export
from dispatch.intake.reader import read_batch
from dispatch.intake.spec import BatchSpec
from dispatch.models import ApiKey
from router.amounts import Amount
from router.downloads import Download

routes = Router(tags=["batches"])


class Submitted(BatchView):
    duplicate_of: int | None = Field(description="An earlier batch of the same tasks.")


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

    model: str


@routes.post("/preview", response=Preview)
def preview_batch(request: HttpRequest) -> HttpResponse:
    """The plan and its price. It calls no model, stores nothing and teaches nothing."""
    return HttpResponse(msgspec.json.encode(preview(_batch_in(request), _key(request))), "application/json")


@routes.post("/batches", response={202: Submitted})
def submit_batch(
    request: HttpRequest, idempotency_key: Annotated[str | None, Header(alias="Idempotency-Key")] = None
) -> Status[Submitted]:
    """Starts a batch. One that needs confirming first is refused with 409."""
    key = _key(request)
    quote = make_quote(_batch_in(request), key)
    earlier = earlier_batch(quote)
    batch = submit(quote, by=key.name, key=key, idempotency_key=idempotency_key or None)
    duplicate_of = earlier.id if earlier and earlier.id != batch.id else None
    return Status(202, Submitted(duplicate_of=duplicate_of, **dict(describe_batch(batch))))


@routes.get("/batches", response=BatchPage)
def batches(
    request: HttpRequest,
    status: report.Status | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**63 - 1)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> BatchPage:
    return list_batches(status, before, limit)


@routes.get("/batches/{int:batch_id}", response=BatchView)
def batch(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(find_batch(batch_id))


@routes.get("/batches/{int:batch_id}/results")
def results(
    request: HttpRequest, batch_id: int, format: Literal["jsonl", "csv", "xlsx"] = "jsonl"
) -> Download:
    """Every task's result in input order, also while the batch runs."""
    return Download(export(find_batch(batch_id), format), CONTENT_TYPES[format], f"batch-{batch_id}.{format}")


@routes.post("/batches/{int:batch_id}/pause", response=BatchView)
def pause(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(pause_batch(batch_id))


@routes.post("/batches/{int:batch_id}/resume", response=BatchView)
def resume(request: HttpRequest, batch_id: int, body: Body[Resumption] = Resumption()) -> BatchView:  # noqa: B008
    return describe_batch(resume_batch(batch_id, body.budget))


@routes.post("/batches/{int:batch_id}/cancel", response=BatchView)
def cancel(request: HttpRequest, batch_id: int) -> BatchView:
    return describe_batch(cancel_batch(batch_id))


@routes.post("/batches/{int:batch_id}/retry", response=BatchView)
def retry(request: HttpRequest, batch_id: int, body: Body[Retry] = Retry()) -> BatchView:  # noqa: B008
    return describe_batch(retry_batch(batch_id, body.only))


@routes.delete("/batches/{int:batch_id}/text", response=BatchView)
def erase(request: HttpRequest, batch_id: int) -> BatchView:
    """Deletes the batch's prompts and answers for good, and keeps its costs."""
    return describe_batch(delete_text(batch_id))


@routes.get("/tasks/{int:task_id}", response=TaskView)
def task(request: HttpRequest, task_id: int) -> TaskView:
    return describe_task(find_task(task_id))


@routes.post("/tasks/{int:task_id}/rerun", response=BatchView)
def rerun(request: HttpRequest, task_id: int, body: Rerun) -> BatchView:
    return describe_batch(rerun_task(task_id, body.model))


@routes.post("/feedback", response=Rated)
def feedback(request: HttpRequest, rating: Rating) -> Rated:
    return give_rating(rating)


def _key(request: HttpRequest) -> ApiKey:
    return cast(ApiKey, request.auth)  # type: ignore[attr-defined]


def _batch_in(request: HttpRequest) -> BatchSpec:
    """The body, or a form's `file`, in any format that the reader takes. Options may be in the query."""
    overrides: dict[str, object] = dict(request.GET.dict())
    if request.content_type == "multipart/form-data" and (upload := request.FILES.get("file")):
        return read_batch(upload.read(), upload.name or "", overrides | request.POST.dict())
    return read_batch(
        request.body, "batch.json" if request.content_type == "application/json" else "", overrides
    )
