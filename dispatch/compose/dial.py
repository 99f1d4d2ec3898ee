"""The dial as a page shows it: named plans, the stops of a slider, and the frontier's chart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from dispatch.batches.quote import Quote
from router.amounts import amount_text
from router.charts import Axis, Chart, Point, Series
from router.money import NANOS_PER_USD, Nanos, limit_to_nanos, to_nanos
from router.policy.choice import Estimate
from router.preferences import Preferences

_VALUE_DIGITS = 4
_ROUNDING = 1.001  # what cutting a value to those digits can change
_WIDE_RANGE = 10  # of costs, above which the chart's axis is logarithmic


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
    likely: tuple[Nanos, Nanos] | None  # the interval of its cost; None where it is free
    by_budget: bool  # it is the best plan that the budget buys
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
    # The router's estimates leave out a judge's calls, which cost about the same under any plan.
    judging = quote.expected_cost - to_nanos(plan.estimate.cost)

    def figures(estimate: Estimate) -> Figures:
        cost, value = max(to_nanos(estimate.cost) + judging, 0), estimate.answer_value
        typed = "" if value is None else amount_text(Decimal(f"{value:.{_VALUE_DIGITS}g}"))
        return Figures(estimate, cost, typed, spec.budget is not None and cost > limit_to_nanos(spec.budget))

    current, rules, strongest = figures(plan.estimate), figures(plan.rules), figures(plan.strongest)
    stops = [figures(point) for point in plan.frontier]
    presets = {name: stops[_stop_at(stops, value)] for name, value in plan.presets if stops}
    chosen = _chosen(quote)
    by_budget = not chosen and spec.answer_value is None
    marked = {"This plan": current, "All on the strongest": strongest}
    return Dial(
        current=current,
        likely=_likely(quote, plan.estimate),
        by_budget=by_budget,
        settings=[
            Setting(name, current if name == chosen else each, name == chosen)
            for name, each in ({"rules": rules} | presets).items()
        ],
        stops=stops,
        position=_position(stops, current, by_cost=by_budget),
        strongest=strongest,
        chart=_chart(stops, marked | {"Rules": rules} if plan.learned else marked, preferences),
    )


def _likely(quote: Quote, estimate: Estimate) -> tuple[Nanos, Nanos] | None:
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


def _position(stops: Sequence[Figures], current: Figures, *, by_cost: bool) -> int:
    """A budget bars dear models whatever an answer is worth, so its plan is placed by its cost."""
    if current.estimate.answer_value is not None and not by_cost:
        return _stop_at(stops, current.estimate.answer_value)
    return min(range(len(stops)), key=lambda place: abs(stops[place].cost - current.cost), default=0)


def _stop_at(stops: Sequence[Figures], answer_value: float) -> int:
    """The frontier lists each plan once, at the lowest value that leads to it."""
    return max(sum((stop.estimate.answer_value or 0) <= answer_value * _ROUNDING for stop in stops) - 1, 0)


def _chart(stops: Sequence[Figures], marked: Mapping[str, Figures], preferences: Preferences) -> Chart | None:
    rate = (float(preferences.cny_per_usd) if preferences.currency == "CNY" else 1) / NANOS_PER_USD

    def points(plans: Sequence[Figures]) -> list[Point]:
        return [
            Point(each.cost * rate, quality, low=each.estimate.quality_low, high=each.estimate.quality_high)
            for each in plans
            if (quality := each.estimate.quality) is not None
        ]

    series = [Series("The dial", points=points(stops), joined=True)]
    series += [Series(name, points=points([each])) for name, each in marked.items()]
    if not (costs := [point.x for each in series for point in each.points]):
        return None
    return Chart(
        "scatter",
        "Good answers against cost",
        [each for each in series if each.points],
        x=Axis("Cost", preferences.currency, log=0 < _WIDE_RANGE * min(costs) < max(costs)),
        y=Axis("Good answers", "percent"),
    )
