"""A batch's page: the task × model matrix, and the pane that shows one task."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe
from pydantic import BaseModel

from dispatch.api import auditions
from dispatch.batches.lookup import find_batch, find_task
from dispatch.batches.ratings import Id
from dispatch.exports import CONTENT_TYPES, Format, export
from dispatch.intake.spec import load_options
from dispatch.matrix.detail import task_detail
from dispatch.matrix.parts import Matrix, View
from dispatch.matrix.selection import PAGE_SIZE, Selection
from dispatch.models import Attempt, Task
from router.downloads import Download
from router.errors import NotFound
from router.registry.catalog import current_catalog
from router.validation import validated


class _Opened(BaseModel):
    task: Id | None = None


class _Export(BaseModel):
    format: Format = "jsonl"


@require_safe
def matrix(request: HttpRequest, batch_id: int) -> HttpResponse:
    query = {name: value for name, value in request.GET.dict().items() if value}
    selection, task_id = validated(Selection, query), validated(_Opened, query).task
    task = _task_of(batch_id, task_id) if task_id else None
    if task and "page" not in query and not selection.filters:
        place = task.batch.total - 1 - task.position if task.batch.is_gateway else task.position
        selection = Selection(page=place // PAGE_SIZE + 1)

    view = View(selection, task_id)
    reading = Matrix(batch_id).read([view])
    sheet = reading.sheets[view]
    context = {
        "batch": reading.batch,
        "census": reading.census,
        "preferences": reading.catalog.preferences,
        "selection": selection,
        "sheet": sheet,
        "detail": task_detail(task, reading.catalog) if task else None,
        "looking": {
            "selection": selection.model_dump(mode="json"),
            "task": task_id,
            "versions": sheet.versions,
        },
        "auditioned": load_options(reading.batch.options).audition,
    }
    return render(request, "matrix/page.html", context)


@require_safe
def task_pane(request: HttpRequest, task_id: int) -> HttpResponse:
    return render(request, "matrix/pane.html", {"detail": task_detail(find_task(task_id), current_catalog())})


@require_safe
def open_task(request: HttpRequest, task_id: int) -> HttpResponse:
    """For pages that know a task but not its batch."""
    return redirect(reverse("batch", args=[find_task(task_id).batch_id], query={"task": task_id}))


@require_safe
def whole_answer(request: HttpRequest, attempt_id: int) -> Download:
    answer = Attempt.objects.filter(id=attempt_id).values_list("answer", flat=True).first()
    if answer is None:
        raise NotFound(f"There is no attempt {attempt_id}.")
    return Download(iter([answer.encode()]), "text/plain; charset=utf-8", f"answer-{attempt_id}.txt")


@require_safe
def results(request: HttpRequest, batch_id: int) -> Download:
    format = validated(_Export, request.GET.dict()).format
    return Download(export(find_batch(batch_id), format), CONTENT_TYPES[format], f"batch-{batch_id}.{format}")


@require_safe
def audition(request: HttpRequest, batch_id: int) -> Download:
    return auditions.audition(request, batch_id)


def _task_of(batch_id: int, task_id: int) -> Task:
    task = find_task(task_id)
    if task.batch_id != batch_id:
        raise NotFound(f"Task {task_id} is in batch {task.batch_id}, not in this one.")
    return task
