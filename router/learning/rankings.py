"""How each model has done on each kind of task, from the daily standings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.utils import timezone
from pydantic import BaseModel, Field

from router.learning.standings import recent_records
from router.learning.totals import day_of
from router.models import Standing
from router.money import to_usd
from router.policy.rules import BOOST_DAYS
from router.storage.rows import select

Z_90 = 1.645  # 90% intervals, as everywhere in the product
ALL_DAYS = 36_500


class Ranking(BaseModel):
    model: str
    kind: str | None = Field(description="Null in a model's row over all kinds.")
    trials: int = Field(description="Rated answers.")
    successes: int
    model_judged: int = Field(description="Trials whose verdict was made by a model.")
    success_rate: float | None
    success_low: float | None = Field(description="Wilson's 90% interval.")
    success_high: float | None
    mean_quality: float | None
    attempts: int
    errors: int = Field(description="Attempts without an answer. They count against reliability only.")
    reliability: float | None
    mean_seconds: float | None
    cost_per_answer: str | None
    cost_per_good_answer: str | None
    boost: float | None = Field(
        description="What the rules add now, whatever `days` is. Null over all kinds."
    )


class Rankings(BaseModel):
    """Best first, by the low end of the success rate's interval, so that one lucky answer does not lead."""

    days: int
    rankings: list[Ranking] = Field(description="One row per model and kind.")
    models: list[Ranking] = Field(description="One row per model.")


class RankingFilter(BaseModel):
    days: int = Field(default=BOOST_DAYS, ge=1, le=ALL_DAYS)
    kind: str = ""
    model: str = ""


class _Sums(NamedTuple):
    attempts: int
    errors: int
    cost: int
    trials: int
    successes: int
    model_judged: int
    graded: int
    grade_total: int
    answer_seconds: float


_SUMS = (
    f"SELECT model, kind, {', '.join(f'SUM({name})' for name in _Sums._fields)} "
    f"FROM {Standing._meta.db_table} WHERE day > %s GROUP BY model, kind"
)


def rankings(wanted: RankingFilter | None = None) -> Rankings:
    wanted = wanted or RankingFilter()
    today = day_of(timezone.now())
    records = recent_records(today)
    rows: list[Ranking] = []
    by_model: defaultdict[str, list[_Sums]] = defaultdict(list)
    for model, kind, *counts, seconds in select(_SUMS, [today - wanted.days]):
        sums = _Sums._make([*map(int, counts), seconds])
        if wanted.kind in ("", kind) and wanted.model in ("", model) and (sums.attempts or sums.trials):
            record = records.get((model, kind))
            rows.append(_ranking(model, kind, sums, record.boost if record else 0.0))
            by_model[model].append(sums)
    models = [
        _ranking(model, None, _Sums._make(map(sum, zip(*parts, strict=True))), None)
        for model, parts in by_model.items()
    ]
    return Rankings(days=wanted.days, rankings=_best_first(rows), models=_best_first(models))


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    centre = (successes + Z_90**2 / 2) / (trials + Z_90**2)
    spread = Z_90 * math.sqrt(successes * (trials - successes) / trials + Z_90**2 / 4) / (trials + Z_90**2)
    return round(abs(centre - spread), 4), round(centre + spread, 4)


def _ranking(model: str, kind: str | None, sums: _Sums, boost: float | None) -> Ranking:
    answers = sums.attempts - sums.errors
    rate = sums.successes / sums.trials if sums.trials else None
    low, high = wilson_interval(sums.successes, sums.trials) if sums.trials else (None, None)
    return Ranking(
        model=model,
        kind=kind,
        trials=sums.trials,
        successes=sums.successes,
        model_judged=sums.model_judged,
        success_rate=rate,
        success_low=low,
        success_high=high,
        mean_quality=sums.grade_total / sums.graded if sums.graded else None,
        attempts=sums.attempts,
        errors=sums.errors,
        reliability=answers / sums.attempts if sums.attempts else None,
        mean_seconds=round(sums.answer_seconds / answers, 3) if answers else None,
        cost_per_answer=to_usd(round(sums.cost / answers)) if answers else None,
        cost_per_good_answer=to_usd(round(sums.cost / answers / rate)) if answers and rate else None,
        boost=boost,
    )


def _best_first(rows: Sequence[Ranking]) -> list[Ranking]:
    return sorted(
        rows,
        key=lambda row: (not row.trials, -(row.success_low or 0), -row.attempts, row.model, row.kind or ""),
    )
