"""The first page: what is running, what it costs, and what to do next."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dispatch.costs.attention import concerns
from dispatch.costs.charts import spend_chart
from dispatch.costs.rollups import Sums
from dispatch.costs.savings import estimate_savings
from dispatch.costs.scope import Scope
from dispatch.costs.usage import report
from dispatch.models import Batch, BatchStatus
from router.models import Feedback
from router.registry.catalog import current_catalog

_SHOWN_BATCHES = 6
_MOST_RUNNING = 20
_SETTLED_IN = 5  # after this many batches, nobody needs the first steps


class FirstSteps(NamedTuple):
    """Which are done."""

    ran: bool
    rated: bool
    connected: bool


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    catalog, scope = current_catalog(), Scope(period="30d")
    recent = report(scope, "provider")
    totals = recent.totals
    entries = catalog.entries.values()
    connected = any(each.provider.connected and not each.provider.builtin for each in entries)
    context = {
        "totals": totals,
        "today": next(reversed(recent.timeline.periods.values()), Sums()),
        "savings": estimate_savings(catalog, scope, totals.calls, totals.cost),
        "chart": spend_chart(recent.timeline, catalog.preferences, recent.lines["provider"]),
        "models": recent.lines["model"][:5],
        "concerns": concerns(catalog, recent),
        "steps": _first_steps(connected),
    }
    return render(request, "overview/overview.html", context | _batches())


@require_safe
def overview_batches(request: HttpRequest) -> HttpResponse:
    return render(request, "overview/batches.html", _batches())


def _batches() -> dict[str, object]:
    """Those that are running, then the latest of the rest."""
    batches = Batch.objects.filter(is_gateway=False).defer("options").order_by("-id")
    running = list(batches.filter(status=BatchStatus.RUNNING)[:_MOST_RUNNING])
    others = list(batches.exclude(status=BatchStatus.RUNNING)[:_SHOWN_BATCHES])
    return {"batches": running + others[: max(0, _SHOWN_BATCHES - len(running))], "running": len(running)}


def _first_steps(connected: bool) -> FirstSteps | None:
    batches = Batch.objects.all()[:_SETTLED_IN].count()
    if batches == _SETTLED_IN:
        return None
    steps = FirstSteps(batches > 0, Feedback.objects.filter(origin="person").exists(), connected)
    return None if all(steps) else steps
