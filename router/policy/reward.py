"""How well an attempt went, apart from whether its answer was right, and what a verdict adds."""

from dataclasses import dataclass

from router.policy.events import Verdict


@dataclass(frozen=True, slots=True, kw_only=True)
class RewardWeights:
    tool_failure: float = 0.2
    tool_failure_cap: float = 0.6
    retry: float = 0.2
    retry_cap: float = 0.4
    cost_per_cny: float = 20.0
    cost_cap: float = 0.5
    slow_seconds: float = 30.0
    slow: float = 0.1
    very_slow_seconds: float = 90.0
    very_slow: float = 0.3
    thumbs_up: float = 0.1
    thumbs_down: float = 0.5  # subtracted, like the penalties above


@dataclass(frozen=True, slots=True)
class Reward:
    value: float  # not clamped: the penalties can add up to more than 1
    terms: tuple[tuple[str, float], ...]  # named parts that sum to the value


def reward(
    answered: bool, tool_failures: int, retries: int, cost_cny: float, seconds: float, weights: RewardWeights
) -> Reward:
    if not answered:
        return Reward(0.0, (("error", 0.0),))
    if seconds > weights.very_slow_seconds:
        latency = weights.very_slow
    else:
        latency = weights.slow if seconds > weights.slow_seconds else 0.0
    penalties = (
        ("tool failures", min(weights.tool_failure * tool_failures, weights.tool_failure_cap)),
        ("retries", min(weights.retry * retries, weights.retry_cap)),
        ("cost", min(weights.cost_per_cny * cost_cny, weights.cost_cap)),
        ("latency", latency),
    )
    terms = (("answered", 1.0), *[(name, -amount) for name, amount in penalties if amount])
    return Reward(sum([amount for _, amount in terms]), terms)


def correction(before: Verdict | None, after: Verdict | None, weights: RewardWeights) -> float:
    """What to add to a reward when its verdict changes. A round trip adds up to nothing."""

    def worth(verdict: Verdict | None) -> float:
        if verdict is None:
            return 0.0
        return weights.thumbs_up if verdict.correct else -weights.thumbs_down

    return worth(after) - worth(before)
