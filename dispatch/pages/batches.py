"""The list of batches, and the sample."""

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dispatch.compose.plan import first_tasks
from dispatch.compose.sample import quote_if_connected, start_sample
from dispatch.models import Batch, BatchStatus

_PER_PAGE = 50
_ID_DIGITS = 18
_STATES = {
    "running": ("Running", Q(status=BatchStatus.RUNNING, is_gateway=False)),
    "paused": ("Paused", Q(status=BatchStatus.PAUSED, is_gateway=False)),
    "done": ("Done", Q(status=BatchStatus.DONE, is_gateway=False)),
    "failures": ("With failed tasks", Q(failed__gt=0)),
    "cancelled": ("Cancelled", Q(status=BatchStatus.CANCELLED)),
}
_SORTS = {"started": "id", "cost": "cost", "tasks": "total"}


@require_safe
def batches(request: HttpRequest) -> HttpResponse:
    page = Paginator(_matching(request.GET, request.user.get_username()), _PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "page": page,
        "states": [(name, label) for name, (label, _) in _STATES.items()],
        "filtered": any(request.GET.get(name) for name in ("q", "status", "source")),
        "live": any(batch.status == BatchStatus.RUNNING and not batch.is_gateway for batch in page),
    }
    return render(
        request, "batches/table.html" if "HX-Request" in request.headers else "batches/list.html", context
    )


@require_POST
def run_sample(request: HttpRequest) -> HttpResponse:
    batch = start_sample(by=request.user.get_username())
    if batch is None:
        return redirect(f"{reverse('batch-new')}?sample")
    return redirect("batch", batch_id=batch.id)


@require_safe
def sample_routing(request: HttpRequest) -> HttpResponse:
    quote = quote_if_connected()
    return render(request, "batches/sample_routing.html", {"quote": quote, "tasks": first_tasks(quote)})


def _matching(query: QueryDict, username: str) -> QuerySet[Batch]:
    found = Batch.objects.defer("options")
    if text := query.get("q", "").strip()[:200]:
        number = text.removeprefix("#")
        by_id = Q(id=int(number)) if number.isdecimal() and len(number) <= _ID_DIGITS else Q()
        found = found.filter(Q(name__icontains=text) | Q(submitted_by__icontains=text) | by_id)
    if state := _STATES.get(query.get("status", "")):
        found = found.filter(state[1])
    sources = {
        "mine": Q(submitted_by=username, api_key=None),
        "batches": Q(is_gateway=False),
        "gateway": Q(is_gateway=True),
    }
    sort = query.get("sort", "")
    column = _SORTS.get(sort.removeprefix("-"))
    order = [f"-{column}" if sort.startswith("-") else column] if column else []
    return found.filter(sources.get(query.get("source", ""), Q())).order_by(*order, "-id")
