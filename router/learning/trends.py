"""How the flywheel has been doing. Each figure reads totals or a bounded sample, never the whole history."""

from collections import Counter
from datetime import UTC, datetime
from statistics import fmean

from django.utils import timezone
from pydantic import BaseModel, Field

from router.learning import log, totals
from router.learning.rankings import Z_90
from router.models import Decision, LogEntry, Reward, RewardTotal
from router.money import to_nanos, to_usd
from router.storage.rows import select

TREND_DAYS = 30
SHADOW_SAMPLE = 1_000
_POINTS = 60
_STEPS_IN_MINUTES = (1, 5, 15, 60, 180, 720)

_TOTALS, _LOG, _DECISIONS = (model._meta.db_table for model in (RewardTotal, LogEntry, Decision))
_TERMS = {**totals.TERMS, "feedback_term": "feedback"}
_SUMS = ", ".join(f"SUM({term})" for term in _TERMS)


class RewardPoint(BaseModel):
    at: datetime
    attempts: int
    mean: float | None


class RewardTrend(BaseModel):
    """The last 30 days, feedback included."""

    attempts: int
    mean: float | None
    terms: dict[str, float] = Field(description="Mean per attempt. With a base of 1 they sum to the mean.")
    points: list[RewardPoint]


class WeightPoint(BaseModel):
    at: datetime
    probabilities: dict[str, float]


class Move(BaseModel):
    rules_model: str
    flywheel_model: str
    decisions: int


class ShadowReport(BaseModel):
    """What active mode would have changed in the rules' latest decisions, as believed at the time."""

    compared: int
    changed: int
    extra_cost: str = Field(description="Expected, over all of them; negative for a saving.")
    judged: int = Field(description="Changes with ratings enough, of both models, to compare their quality.")
    quality_gain: float | None = Field(description="In the share of good answers among those judged.")
    quality_gain_low: float | None
    quality_gain_high: float | None
    moves: list[Move] = Field(description="The five commonest.")


def reward_trend() -> RewardTrend:
    since = int(timezone.now().timestamp()) // 60 - TREND_DAYS * 1_440
    ends = [f"(SELECT {end}(minute) FROM {_TOTALS} WHERE minute > %s)" for end in ("MIN", "MAX")]
    [(first, last)] = select(f"SELECT {', '.join(ends)}", [since, since])
    span = 0 if first is None else last - first
    step = next((each for each in _STEPS_IN_MINUTES if span <= each * _POINTS), _STEPS_IN_MINUTES[-1])
    rows = select(
        f"SELECT minute / {step}, SUM(attempts), -SUM(errors), {_SUMS} FROM {_TOTALS} "
        "WHERE minute > %s GROUP BY 1 ORDER BY 1",
        [since],
    )
    periods = {period: (int(count), [float(each) for each in terms]) for period, count, *terms in rows}
    attempts = sum(count for count, _ in periods.values())
    if not attempts:
        return RewardTrend(attempts=0, mean=None, terms={}, points=[])
    means = [sum(column) / attempts for column in zip(*(terms for _, terms in periods.values()), strict=True)]
    points = []
    for period in range(min(periods), max(periods) + 1):
        count, terms = periods.get(period, (0, []))
        mean = round(1 + sum(terms) / count, 6) if count else None
        points.append(
            RewardPoint(at=datetime.fromtimestamp(period * step * 60, UTC), attempts=count, mean=mean)
        )
    return RewardTrend(
        attempts=attempts,
        mean=round(1 + sum(means), 6),
        terms={name: round(mean, 6) for name, mean in zip(["errors", *_TERMS.values()], means, strict=True)},
        points=points,
    )


def weight_history() -> list[WeightPoint]:
    """EXP3's probabilities as logged with decisions, sampled evenly along the log since the last reset."""
    last, reset, _ = log.head(log.START)
    [(first,)] = select(f"SELECT COALESCE(MIN(id), 0) FROM {_LOG} WHERE id > %s", [reset])
    marks = [first + (last - first) * place // (_POINTS - 1) for place in range(_POINTS)]
    nearest = ", ".join([f"(SELECT MIN(id) FROM {_LOG} WHERE id >= %s)"] * _POINTS)
    rows = select(
        f"SELECT d.id, e.stamp, d.context FROM {_LOG} e JOIN {_DECISIONS} d ON d.id = e.decision_id "
        f"WHERE e.id IN ({nearest}) AND d.id > %s ORDER BY e.id",
        [*marks, reset],
    )
    points, newest = [], 0
    for decision, stamp, context in rows:
        # A late rating points back at an old decision, whose probabilities are no longer the current ones.
        if decision > newest and (advice := log.decode_context(context).advice):
            newest = decision
            at = datetime.fromtimestamp(stamp // 10**6, UTC)
            points.append(WeightPoint(at=at, probabilities=advice.probabilities))
    # An expert that was barred from one task has 0 there, which says nothing of its weight.
    return [point for point in points if all(point.probabilities.values())] or points


def shadow_report() -> ShadowReport:
    latest = (
        f"SELECT decision_id FROM {Reward._meta.db_table} WHERE decision_id > %s ORDER BY 1 DESC LIMIT %s"
    )
    rows = select(
        f"SELECT model, context FROM {_DECISIONS} WHERE id IN ({latest}) AND chooser = 'rules'",
        [log.last_reset(), SHADOW_SAMPLE],
    )
    advised = [(model, advice) for model, context in rows if (advice := log.decode_context(context).advice)]
    changed = [(model, advice) for model, advice in advised if advice.model != model]
    moves = Counter((model, advice.model) for model, advice in changed)
    judged = [
        (each.quality_gain, each.quality_gain_sd or 0) for _, each in changed if each.quality_gain is not None
    ]
    low, gain, high = _gain(judged)
    return ShadowReport(
        compared=len(advised),
        changed=len(changed),
        extra_cost=to_usd(to_nanos(sum(advice.extra_cost for _, advice in changed))),
        judged=len(judged),
        quality_gain=gain,
        quality_gain_low=low,
        quality_gain_high=high,
        moves=[
            Move(rules_model=model, flywheel_model=instead, decisions=count)
            for (model, instead), count in moves.most_common(5)
        ],
    )


def _gain(judged: list[tuple[float, float]]) -> tuple[float, float, float] | tuple[None, None, None]:
    """The mean of gains with their deviations, between the ends of its interval."""
    if not judged:
        return None, None, None
    gain = fmean(gain for gain, _ in judged)
    # The estimates rest on the same few beliefs, so their errors add up and do not cancel.
    margin = Z_90 * fmean(deviation for _, deviation in judged)
    return max(gain - margin, -1), gain, min(gain + margin, 1)
