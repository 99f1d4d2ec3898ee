"""A quote as the API, the command line and MCP give it."""

from dataclasses import dataclass

from dispatch.batches.quote import Quote, make_quote
from dispatch.batches.submit import earlier_batch, needs_confirmation
from dispatch.intake.spec import BatchSpec
from dispatch.models import ApiKey
from router.money import to_nanos, to_usd
from router.policy.choice import Candidate, Estimate


@dataclass(frozen=True, slots=True)
class CandidateView:
    model: str
    score: float
    terms: dict[str, float]


@dataclass(slots=True)
class PlannedTask:
    id: str
    kind: str
    model: str | None
    rationale: str
    candidates: list[CandidateView]
    expected_cost: str
    max_cost: str
    quality: float | None
    same_as: str | None


@dataclass(frozen=True, slots=True)
class EstimateView:
    """One way to run the batch, with 90% intervals. Quality is null where there is too little evidence."""

    cost: str
    cost_low: str
    cost_high: str
    quality: float | None
    quality_low: float | None
    quality_high: float | None
    tasks_by_model: dict[str, int]
    answer_value: str | None


@dataclass(frozen=True, slots=True)
class Preview:
    tasks: list[PlannedTask]
    distinct_models: int
    expected_cost: str
    max_cost: str
    policy: str
    seed: int
    needs_confirmation: bool
    duplicate_of: int | None
    estimate: EstimateView | None
    frontier: list[EstimateView]
    presets: dict[str, str]
    rules: EstimateView | None
    strongest: EstimateView | None


def preview(spec: BatchSpec, key: ApiKey | None = None) -> Preview:
    return describe_quote(make_quote(spec, key, frontier=True))


def describe_quote(quote: Quote) -> Preview:
    plan, tasks = quote.plan, quote.spec.tasks
    shortlists: dict[int, list[CandidateView]] = {}

    def shortlist(candidates: tuple[Candidate, ...]) -> list[CandidateView]:
        # Tasks of one kind share the very same tuple.
        if id(candidates) not in shortlists:
            shortlists[id(candidates)] = [CandidateView(c.model, c.score, dict(c.terms)) for c in candidates]
        return shortlists[id(candidates)]

    earlier = earlier_batch(quote)
    return Preview(
        tasks=[
            PlannedTask(
                task.id,
                line.choice.kind,
                line.choice.model,
                line.choice.rationale,
                shortlist(line.choice.candidates),
                to_usd(line.expected_cost),
                to_usd(line.max_cost),
                line.choice.quality,
                None if line.twin_of is None else tasks[line.twin_of].id,
            )
            for task, line in zip(tasks, quote.lines, strict=True)
        ],
        distinct_models=quote.distinct_models,
        expected_cost=to_usd(quote.expected_cost),
        max_cost=to_usd(quote.max_cost),
        policy="learned" if plan.learned else "rules",
        seed=quote.spec.seed or 0,
        needs_confirmation=needs_confirmation(quote),
        duplicate_of=earlier.id if earlier else None,
        estimate=_estimate(plan.estimate) if plan.estimate else None,
        frontier=[_estimate(point) for point in plan.frontier],
        presets={name: _usd(value) for name, value in plan.presets},
        rules=_estimate(plan.rules) if plan.rules else None,
        strongest=_estimate(plan.strongest) if plan.strongest else None,
    )


def _estimate(estimate: Estimate) -> EstimateView:
    return EstimateView(
        cost=_usd(estimate.cost),
        cost_low=_usd(estimate.cost_low),
        cost_high=_usd(estimate.cost_high),
        quality=estimate.quality,
        quality_low=estimate.quality_low,
        quality_high=estimate.quality_high,
        tasks_by_model=estimate.shares,
        answer_value=None if estimate.answer_value is None else _usd(estimate.answer_value),
    )


def _usd(amount: float) -> str:
    return to_usd(to_nanos(amount))
