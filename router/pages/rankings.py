"""The Rankings page."""

from collections import Counter
from decimal import Decimal

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from router.charts import Axis, Chart, Point, Series
from router.learning.rankings import ALL_DAYS, Ranking, RankingFilter, rankings
from router.learning.routing import task_kinds
from router.policy import rules
from router.preferences import Preferences
from router.registry.catalog import current_catalog
from router.validation import validated

PERIODS = (
    (1, "Today"),
    (7, "Last 7 days"),
    (30, "Last 30 days"),
    (90, "Last 90 days"),
    (ALL_DAYS, "All time"),
)
_SORTS = {
    "success": "success_low",
    "trials": "trials",
    "quality": "mean_quality",
    "cost": "cost_per_good_answer",
    "reliability": "reliability",
    "time": "mean_seconds",
}


@require_safe
def rankings_page(request: HttpRequest) -> HttpResponse:
    wanted = validated(RankingFilter, request.GET.dict())
    table = rankings(wanted)
    rows = table.rankings if wanted.kind else table.models
    page = Paginator(_sorted(rows, request.GET.get("sort", "")), 25).get_page(request.GET.get("page"))
    cells = {(cell.model, cell.kind): cell for cell in table.rankings}
    kinds = list(dict.fromkeys([*task_kinds(), *(cell.kind for cell in table.rankings)]))
    context = {
        "wanted": wanted,
        "periods": PERIODS,
        "kinds": kinds,
        "page": page,
        "grid": [(row.model, [cells.get((row.model, kind)) for kind in kinds]) for row in page],
        "plot": _plot(rows, current_catalog().preferences),
        "rules": rules,
    }
    return render(request, "rankings/page.html", context)


def _sorted(rows: list[Ranking], sort: str) -> list[Ranking]:
    """Rows that lack the figure come last either way."""
    if (field := _SORTS.get(sort.removeprefix("-"))) is None:
        return rows
    known = [row for row in rows if getattr(row, field) is not None]
    known.sort(key=lambda row: float(getattr(row, field)), reverse=sort.startswith("-"))
    return known + [row for row in rows if getattr(row, field) is None]


def _plot(rows: list[Ranking], preferences: Preferences) -> Chart | None:
    rate = preferences.cny_per_usd if preferences.currency == "CNY" else 1
    endings = Counter(row.model.rpartition("/")[2] for row in rows)
    points = [
        Point(
            float(Decimal(row.cost_per_answer) * rate),
            row.success_rate,
            _short_name(row.model, endings),
            row.success_low,
            row.success_high,
        )
        for row in rows
        if row.cost_per_answer is not None and row.success_rate is not None
    ]
    if not points:
        return None
    cheapest, dearest = min(point.x for point in points), max(point.x for point in points)
    return Chart(
        "scatter",
        "Success rate against cost",
        [Series("Success rate", points=points)],
        x=Axis("Cost per answer", preferences.currency, log=0 < cheapest < dearest / 10),
        y=Axis("Success rate", "percent", max=1),
    )


def _short_name(model: str, endings: Counter[str]) -> str:
    ending = model.rpartition("/")[2]
    return ending if endings[ending] == 1 else model
