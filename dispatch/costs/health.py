"""How one model has behaved: its latency, errors and spend."""

from dataclasses import dataclass
from statistics import quantiles

from dispatch.costs.calls import CallQuery, newest_first
from dispatch.costs.rollups import Sums, Timeline, read_summary, total
from dispatch.costs.scope import Scope
from dispatch.models import Call, CallStatus

_TIMED_CALLS = 1_000
_SHOWN_ERRORS = 3


@dataclass(frozen=True, slots=True)
class Latency:
    """Of the latest calls that succeeded, in seconds from the request to the last byte."""

    calls: int
    median: float
    p95: float
    tokens_per_second: float | None


@dataclass(frozen=True, slots=True)
class Health:
    sums: Sums
    timeline: Timeline
    latency: Latency | None
    latest_errors: list[Call]


def health(scope: Scope) -> Health:
    summary = read_summary(scope)
    sums = total(cell.sums for cell in summary.cells)
    query = CallQuery.model_validate(scope.given())
    failed = newest_first(query.model_copy(update={"only": "failed"}))
    # Told how many there are, the database stops at the last instead of searching on.
    errors = list(failed[: min(_SHOWN_ERRORS, sums.errors)])
    return Health(sums, summary.timeline, _latency(query, sums), errors)


def _latency(query: CallQuery, sums: Sums) -> Latency | None:
    succeeded = newest_first(query).filter(status=CallStatus.OK).values_list("duration_ms", "output_tokens")
    rows = list(succeeded[: min(_TIMED_CALLS, sums.calls - sums.errors)])
    if not rows:
        return None
    seconds = [duration_ms / 1000 for duration_ms, _ in rows]
    twentieths = quantiles(seconds, n=20, method="inclusive") if len(seconds) > 1 else seconds * 19
    speed = sum(tokens for _, tokens in rows) / sum(seconds) if any(seconds) else None
    return Latency(len(rows), twentieths[9], twentieths[18], speed)
