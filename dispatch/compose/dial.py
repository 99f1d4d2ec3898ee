"""The dial as a page shows it: named plans, the stops of a slider, and the frontier's chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from dispatch.batches.quote import Quote
from router.amounts import amount_text
from router.charts import Axis, Chart, Point, Series
from router.money import NANOS_PER_USD, Nanos, to_nanos
from router.policy.choice import Estimate
from router.preferences import Preferences

_VALUE_DIGITS = 4
_ROUNDING = 1.001  # what cutting a value to those digits can change
_WIDE_RANGE = 20  # of costs, above which the chart's axis is logarithmic


@dataclass(frozen=True, slots=True)
class Figures:
    estimate: Estimate
    cost: Nanos
    answer_value: str  # as it would be typed
    over_budget: bool


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    figures: Figures
    chosen: bool


@dataclass(frozen=True, slots=True)
class Dial:
    current: Figures
    range: tuple[Nanos, Nanos] | None  # around the quote; None where it is free
    by_budget: bool  # the plan is the best that the budget buys
    settings: list[Setting]  # the rules, then the presets
    stops: list[Figures]
    position: int
    strongest: Figures
    chart: Chart | None  # None with too little evidence of quality


def make_dial(quote: Quote, preferences: Preferences) -> Dial | None:
    """None where no task has a model."""
    plan, spec = quote.plan, quote.spec
    if plan.estimate is None or plan.rules is None or plan.strongest is None:
        return None

    def figures(estimate: Estimate) -> Figures:
        value = estimate.answer_value
        return Figures(
            estimate,
            to_nanos(estimate.cost),
            "" if value is None else amount_text(Decimal(f"{value:.{_VALUE_DIGITS}g}")),
            spec.budget is not None and estimate.cost > spec.budget,
        )

    stops = [figures(point) for point in plan.frontier]
    chosen = _chosen(quote)
    settings = [Setting("rules", figures(plan.rules), chosen == "rules")]
    if stops:
        settings += [
            Setting(name, stops[_stop_at(plan.frontier, value)], chosen == name)
            for name, value in plan.presets
        ]
    if plan.estimate.answer_value is not None:
        position = _stop_at(plan.frontier, plan.estimate.answer_value)
    else:
        distances = [abs(point.cost - plan.estimate.cost) for point in plan.frontier]
        position = distances.index(min(distances)) if distances else 0
    marked = {"This plan": plan.estimate, "All on the strongest": plan.strongest}
    if plan.learned:
        marked["Rules"] = plan.rules
    return Dial(
        current=figures(plan.estimate),
        range=_range(quote, plan.estimate),
        by_budget=not chosen and spec.answer_value is None,
        settings=settings,
        stops=stops,
        position=position,
        strongest=figures(plan.strongest),
        chart=_chart(plan.frontier, marked, preferences),
    )


def _range(quote: Quote, estimate: Estimate) -> tuple[Nanos, Nanos] | None:
    """The quote also counts a judge's calls, so the router's interval is scaled to it."""
    if not estimate.cost:
        return None
    scale = quote.expected_cost / estimate.cost
    return round(estimate.cost_low * scale), min(round(estimate.cost_high * scale), quote.max_cost)


def _chosen(quote: Quote) -> str:
    """Empty for a plan that an answer value or a budget has set."""
    spec = quote.spec
    if not quote.plan.learned:
        return "rules"
    if spec.answer_value is not None:
        return ""
    return spec.preset or ("balanced" if spec.budget is None else "")


def _stop_at(frontier: Sequence[Estimate], answer_value: float) -> int:
    """The frontier lists each plan once, at the lowest value that leads to it."""
    return max(sum((point.answer_value or 0) <= answer_value * _ROUNDING for point in frontier) - 1, 0)


def _chart(
    frontier: Sequence[Estimate], marked: dict[str, Estimate], preferences: Preferences
) -> Chart | None:
    rate = float(preferences.cny_per_usd) if preferences.currency == "CNY" else 1.0

    def points(estimates: Sequence[Estimate]) -> list[Point]:
        return [
            Point(each.cost * rate, each.quality, low=each.quality_low, high=each.quality_high)
            for each in estimates
            if each.quality is not None
        ]

    if not (line := points(frontier)):
        return None
    series = [Series("The dial", points=line, joined=True)]
    series += [Series(name, points=known) for name, each in marked.items() if (known := points([each]))]
    costs = [point.x for each in series for point in each.points]
    wide = min(costs) > 1 / NANOS_PER_USD and max(costs) > _WIDE_RANGE * min(costs)
    return Chart(
        "scatter",
        "Good answers against cost",
        series,
        x=Axis("Cost", preferences.currency, log=wide),
        y=Axis("Good answers", "percent"),
    )
