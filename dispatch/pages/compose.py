"""New batch. The form stays in the browser; each change brings back what was read from it, and its plan."""

from contextlib import suppress
from typing import Any, get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from dispatch.batches.quote import make_quote
from dispatch.compose import uploads
from dispatch.compose.consent import TRIAL_TASKS, as_trial, make_offer, resume_as_shown, run_as_shown
from dispatch.compose.copying import Original, find_original
from dispatch.compose.dial import make_dial
from dispatch.compose.draft import Draft, read_draft, read_spec
from dispatch.compose.form import CHECK_TYPES, fields_of, typed
from dispatch.compose.plan import first_tasks, shares, unserved
from dispatch.compose.sample import sample_text
from dispatch.compose.uploads import Upload, UploadKey
from dispatch.intake.limits import MAX_FILE_BYTES, limit_file
from dispatch.intake.outputs import OutputType
from dispatch.intake.spec import BatchSpec
from dispatch.tools.servers import list_servers
from router.errors import Refusal
from router.registry.catalog import current_catalog


@require_safe
def new_batch(request: HttpRequest) -> HttpResponse:
    given: dict[str, Any] = {"text": sample_text()} if "sample" in request.GET else {}
    original = find_original(request.GET["copy"]) if "copy" in request.GET else None
    if original is not None:
        given = fields_of(original.options) | {"text": original.as_text()}
    catalog = current_catalog()
    available = [entry for entry in catalog.entries.values() if not entry.card.unavailable]
    # A copy keeps its list even of providers that are gone: dropping them all would allow every other.
    providers = {key: key for key in given.get("providers", ())}
    providers |= {entry.provider.key: entry.provider.display_name for entry in available}
    context = {
        "given": given,
        "original": original and original.batch,
        "copied": original is not None and not given["text"],
        "models": [entry.card.name for entry in available],
        "providers": sorted(providers.items()),
        "tool_servers": sorted(
            {server.name for server in list_servers()} | set(given.get("tool_servers", ()))
        ),
        "check_types": CHECK_TYPES.items(),
        "output_types": get_args(OutputType),
        "most_bytes": MAX_FILE_BYTES,
    }
    return render(request, "batches/new.html", context)


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    source = _source(request)
    return _ask_for_file() if source is None else _show(request, source)


@require_POST
def run(request: HttpRequest) -> HttpResponse:
    form, source = request.POST, _source(request)
    if source is None:
        return _ask_for_file()
    try:
        quote = make_quote(_named(read_spec(source, form), source))
        if form.get("start") == "resume":
            batch = resume_as_shown(quote, form.get("terms", ""))
        else:
            batch = run_as_shown(
                as_trial(quote) if form.get("start") == "trial" else quote,
                form.get("terms", ""),
                by=request.user.get_username(),
                confirmed="confirmed" in form,
            )
    except Refusal as refusal:
        return _show(request, source, held_back=refusal.message)
    uploads.discard(_upload_key(request))
    return HttpResponseClientRedirect(reverse("batch", kwargs={"batch_id": batch.id}))


@require_POST
def discard_upload(request: HttpRequest) -> HttpResponse:
    uploads.discard(_upload_key(request))
    return HttpResponse(status=204)


def _source(request: HttpRequest) -> Upload | Original | None:
    """None for a file that this process does not hold."""
    if file := request.FILES.get("file"):
        limit_file(file.size or 0)
        upload = Upload(file.name or "", file.read())
        with suppress(OSError):  # with a full disk, the page sends it each time
            uploads.keep(_upload_key(request), upload)
        return upload
    if request.POST.get("upload"):
        return uploads.fetch(_upload_key(request))
    if number := request.POST.get("copy"):
        return find_original(number)
    return Upload("", typed(request.POST, "text").encode())


def _named(spec: BatchSpec, source: Upload | Original) -> BatchSpec:
    """A file's name says more than its first row does."""
    if spec.name or not isinstance(source, Upload):
        return spec
    return spec.model_copy(update={"name": "".join(filter(str.isprintable, source.filename))[:200]})


def _upload_key(request: HttpRequest) -> UploadKey:
    return UploadKey(request.user.pk or 0, request.POST.get("upload", "")[:64])


def _ask_for_file() -> HttpResponse:
    return trigger_client_event(HttpResponse(status=204), "file-needed")


def _show(request: HttpRequest, source: Upload | Original, held_back: str = "") -> HttpResponse:
    blank = isinstance(source, Upload) and not source.filename and not source.content
    draft = Draft() if blank else read_draft(source, request.POST)
    context: dict[str, object] = {"draft": draft, "held_back": held_back}
    if (quote := draft.quote) is not None:
        catalog = current_catalog()
        context |= {
            "quote": quote,
            "offer": make_offer(quote),
            "trial_tasks": TRIAL_TASKS,
            "dial": make_dial(quote, catalog.preferences),
            "shares": shares(quote, catalog),
            "tasks": first_tasks(quote),
            "unserved": unserved(quote),
            "repeats": sum(line.twin_of is not None for line in quote.lines),
        }
    return render(request, "batches/preview.html", context)
