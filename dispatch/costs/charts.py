"""A timeline as charts. Every period and every nanodollar is in them, so their totals equal the ledger's."""

from collections.abc import Sequence

from dispatch.costs.rollups import Timeline
from dispatch.costs.scope import time_of
from dispatch.costs.usage import Line
from router.charts import Axis, Chart, Series
from router.money import NANOS_PER_USD
from router.preferences import Preferences

_MOST_SERIES = 8  # as many as there are colours
_TOKEN_SERIES = ("Input", "Cache read", "Cache write", "Output", "Reasoning")


def spend_chart(timeline: Timeline, preferences: Preferences, lines: Sequence[Line] = ()) -> Chart:
    """`lines` are those of the dimension that the timeline was split by; the dearest get a series each."""
    rate = float(preferences.cny_per_usd) if preferences.currency == "CNY" else 1.0
    paid = [line for line in lines if line.sums.cost]
    named = paid if len(paid) <= _MOST_SERIES else paid[: _MOST_SERIES - 1]
    costs = [(line.name, [each.get(line.value, 0) for each in timeline.split.values()]) for line in named]
    rest = [
        sums.cost - sum(values[place] for _, values in costs)
        for place, sums in enumerate(timeline.periods.values())
    ]
    if any(rest) or not costs:
        costs.append(("Other" if costs else "Spend", rest))
    series = [Series(name, [cost * rate / NANOS_PER_USD for cost in values]) for name, values in costs]
    title = f"Spend by {timeline.step}"
    return Chart("bars", title, series, _labels(timeline), y=Axis(unit=preferences.currency, min=0))


def token_chart(timeline: Timeline) -> Chart:
    counts = [
        (
            *(sums.input_tokens, sums.cache_read_tokens, sums.cache_write_tokens),
            *(sums.output_tokens - sums.reasoning_tokens, sums.reasoning_tokens),
        )
        for sums in timeline.periods.values()
    ]
    series = [Series(name, [each[place] for each in counts]) for place, name in enumerate(_TOKEN_SERIES)]
    return Chart("bars", f"Tokens by {timeline.step}", series, _labels(timeline), y=Axis(unit="tokens"))


def _labels(timeline: Timeline) -> list[str]:
    ending = {"hour": "%b %H:00", "day": "%b", "week": "%b %Y"}[timeline.step]
    return [f"{start.day} {start:{ending}}" for start in map(time_of, timeline.periods)]
