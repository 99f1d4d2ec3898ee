"""The Costs page, its list of calls, and a model's usage."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from dispatch.costs.calls import MARKS, CallQuery, Mark, read_page
from dispatch.costs.charts import spend_chart, token_chart
from dispatch.costs.health import health
from dispatch.costs.rollups import MOST_BATCHES, Sums, group, read_cells, total
from dispatch.costs.scope import DIMENSIONS, PERIODS, Dimension, Scope
from dispatch.costs.sheets import calls_csv, usage_csv
from dispatch.costs.usage import Line, batch_names, key_names, report
from dispatch.exports.sheets import CSV_CONTENT_TYPE
from dispatch.models import DailySpend
from router.downloads import Download
from router.errors import BadInput
from router.money import Nanos
from router.preferences import Preferences
from router.registry.catalog import current_catalog

Filters = TypeVar("Filters", bound=Scope)

_CURRENCIES = ("USD", "CNY")
_SORT_KEYS = (
    *("cost", "calls", "errors", "cost_per_call"),
    *("prompt_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens"),
)


class Row(NamedTuple):
    line: Line
    share: float
    query: str  # the page's filters, narrowed to this line


class Doubt(NamedTuple):
    mark: Mark
    label: str
    amount: Nanos
    share: float | None  # of the spend
    meaning: str


class Picker(NamedTuple):
    name: Dimension
    label: str
    chosen: str | int | None
    options: Mapping[str | int, str]


@require_safe
def costs(request: HttpRequest) -> HttpResponse:
    scope, shown = _scope(request, Scope), _shown(request)
    by = next((name for name in DIMENSIONS if name == (request.GET.get("by") or "model")), None)
    if by is None:
        raise BadInput(f"Choose from {', '.join(DIMENSIONS)}.", field="by")
    found = report(scope, by)

    def rows(dimension: Dimension, lines: list[Line]) -> list[Row]:
        return [
            Row(
                line,
                line.sums.cost / (found.totals.cost or 1),
                _query(request, scope, **{dimension: line.value}),
            )
            for line in lines
        ]

    options = {name: {line.value: line.name for line in lines} for name, lines in found.lines.items()}
    context = {
        "totals": found.totals,
        "step": found.timeline.step,
        "by": by,
        "by_label": DIMENSIONS[by],
        "dimensions": DIMENSIONS,
        "spend_chart": spend_chart(found.timeline, shown, found.lines[by]),
        "token_chart": token_chart(found.timeline),
        "rows": rows(by, _sorted(found.lines[by], request.GET.get("sort") or "-cost")),
        "cut_short": by == "batch" and len(found.lines[by]) == MOST_BATCHES,
        "leaders": [
            (name, label, rows(name, found.lines[name][:5]))
            for name, label in DIMENSIONS.items()
            if name != by
        ],
        "drill": "kind" if by == "model" else "model",
        "doubts": _doubts(found.totals),
        "spotlight": found.spotlight,
        "has_history": DailySpend.objects.exists(),
    }
    return render(request, "costs/costs.html", context | _filter_bar(request, scope, options))


@require_safe
def calls(request: HttpRequest) -> HttpResponse:
    query = _scope(request, CallQuery)
    page, cells = read_page(query), read_cells(query)
    keys = key_names()
    batches = batch_names({call.batch_id for call in page.calls} | ({query.batch} if query.batch else set()))
    options: dict[Dimension, Mapping[str | int, str]] = {
        name: {value: str(value) for value in group(cells, name)} for name in ("provider", "model", "kind")
    }
    options["key"] = {key: keys.get(key, f"Key {key}") for key in group(cells, "key")}
    options["batch"] = batches
    context = {
        "rows": [(call, batches[call.batch_id], keys.get(call.api_key_id)) for call in page.calls],
        "next": page.next,
        "totals": total(cell.sums for cell in cells),
        "marks": MARKS,
    }
    return render(request, "costs/calls.html", context | _filter_bar(request, query, options))


@require_safe
def usage_sheet(request: HttpRequest) -> Download:
    return Download(usage_csv(_scope(request, Scope)), CSV_CONTENT_TYPE, "usage.csv")


@require_safe
def calls_sheet(request: HttpRequest) -> Download:
    return Download(calls_csv(_scope(request, CallQuery)), CSV_CONTENT_TYPE, "calls.csv")


@require_safe
def model_usage(request: HttpRequest) -> HttpResponse:
    scope = Scope.parse({"model": request.GET.get("model"), "period": "30d"})
    if scope.model is None:
        raise BadInput("Name a model, as provider/id.", field="model")
    found = health(scope)
    chart = spend_chart(found.timeline, current_catalog().preferences)
    context = {"health": found, "chart": chart, "query": urlencode(scope.given())}
    return render(request, "costs/model_usage.html", context)


def _scope(request: HttpRequest, filters: type[Filters]) -> Filters:
    """A batch or a task is shown whole, and anything else for 30 days, unless the address says otherwise."""
    given = {name: value for name, value in request.GET.items() if value}
    if given.keys() & {"since", "until"}:
        return filters.parse(given | {"period": None})
    return filters.parse({"period": "all" if given.keys() & {"batch", "task"} else "30d"} | given)


def _shown(request: HttpRequest) -> Preferences:
    """The preferences, in the currency that the address asks for."""
    preferences = current_catalog().preferences
    currency = request.GET.get("currency") or preferences.currency
    if currency not in _CURRENCIES:
        raise BadInput("Choose USD or CNY.", field="currency")
    return preferences.model_copy(update={"currency": currency})


def _doubts(totals: Sums) -> list[Doubt]:
    doubts: list[tuple[Mark, Nanos, str]] = [
        ("estimated", totals.estimated_cost, "In the total. The provider gave no token counts."),
        ("guessed", totals.guessed_cost, "In the total. The model had no price, so its tier's was used."),
        (
            "possibly_billed",
            totals.held,
            "Not in the total. The most that calls cut short may add to the bill.",
        ),
    ]
    return [
        Doubt(mark, MARKS[mark], amount, amount / totals.cost if totals.cost else None, meaning)
        for mark, amount, meaning in doubts
    ]


def _sorted(lines: list[Line], order: str) -> list[Line]:
    key = order.removeprefix("-")
    if key not in _SORT_KEYS:
        raise BadInput(f"Choose from {', '.join(_SORT_KEYS)}.", field="sort")
    return sorted(lines, key=lambda line: getattr(line.sums, key), reverse=order.startswith("-"))


def _query(request: HttpRequest, scope: Scope, **narrower: str | int) -> str:
    currency = {"currency": request.GET["currency"]} if request.GET.get("currency") else {}
    return urlencode({**scope.given(), **narrower, **currency})


def _filter_bar(
    request: HttpRequest, scope: Scope, options: Mapping[Dimension, Mapping[str | int, str]]
) -> dict[str, object]:
    pickers = []
    for name, label in DIMENSIONS.items():
        chosen = getattr(scope, name)
        unlisted = {} if chosen is None else {chosen: str(chosen)}
        pickers.append(Picker(name, label, chosen, {**unlisted, **options[name]}))

    def kept(*replaced: str) -> list[tuple[str, object]]:
        """What a form must carry along unseen. Any change of filter starts again from the newest call."""
        return [(name, value) for name, value in request.GET.items() if name not in (*replaced, "before")]

    return {
        "beside_pickers": kept(*DIMENSIONS, "only"),
        "beside_dates": kept("period", "since", "until"),
        "scope": scope,
        "query": _query(request, scope),
        "pickers": pickers,
        "filtered": bool(scope.equalities()),
        "periods": PERIODS,
        "currencies": _CURRENCIES,
        "preferences": _shown(request),
    }
