"""What a batch's page can do. Nothing is rendered here: the change reaches every viewer over the socket."""

from typing import Annotated

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event
from pydantic import BaseModel, Field

from dispatch.batches.control import cancel_batch, pause_batch, resume_batch
from dispatch.batches.erasing import delete_text
from dispatch.batches.lookup import find_batch
from dispatch.batches.ratings import Id, Rating, give_rating
from dispatch.batches.rerun import Which, rerun_task, retry_batch
from router.amounts import Amount
from router.validation import validated


class _Resumption(BaseModel):
    budget: Amount | None = None


class _Retry(BaseModel):
    only: Which = "failed"


class _Rerun(BaseModel):
    model: str


class _Verdict(BaseModel):
    attempt: Id
    correct: bool | None = None
    quality: Annotated[int, Field(ge=1, le=5)] | None = None


@require_POST
def pause(request: HttpRequest, batch_id: int) -> HttpResponse:
    pause_batch(batch_id)
    return _done()


@require_POST
def resume(request: HttpRequest, batch_id: int) -> HttpResponse:
    resume_batch(batch_id, validated(_Resumption, _form(request)).budget)
    return _done()


@require_POST
def cancel(request: HttpRequest, batch_id: int) -> HttpResponse:
    cancel_batch(batch_id)
    return _done()


@require_POST
def retry(request: HttpRequest, batch_id: int) -> HttpResponse:
    which = validated(_Retry, _form(request)).only
    before = find_batch(batch_id)
    after = retry_batch(batch_id, which)
    retried = max(0, before.failed + before.cancelled - after.failed - after.cancelled)
    return _done(
        f"Retrying {retried:,} task{'s' * (retried > 1)}." if retried else "None of them could be retried."
    )


@require_POST
def erase(request: HttpRequest, batch_id: int) -> HttpResponse:
    delete_text(batch_id)
    return HttpResponseClientRefresh()


@require_POST
def rerun(request: HttpRequest, task_id: int) -> HttpResponse:
    batch = rerun_task(task_id, validated(_Rerun, _form(request)).model)
    return _done("It will run when the batch is resumed." if batch.pause else "")


@require_POST
def rate(request: HttpRequest, task_id: int) -> HttpResponse:
    given = validated(_Verdict, _form(request))
    rating = {
        "task_id": task_id,
        "attempt_id": given.attempt,
        "correct": given.correct,
        "quality": given.quality,
    }
    give_rating(validated(Rating, rating))
    return _done()


def _form(request: HttpRequest) -> dict[str, object]:
    return {name: value for name, value in request.POST.dict().items() if value}


def _done(note: str = "") -> HttpResponse:
    response = trigger_client_event(HttpResponse(status=204), "batch-changed")
    return trigger_client_event(response, "toast", {"value": note}) if note else response
