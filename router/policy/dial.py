"""The one dial between cost and quality: its presets, the frontier that it traces, and fitting a budget."""

import math

import numpy as np

from router.policy.choice import Estimate
from router.policy.demand import Preset, RouteOptions
from router.policy.escalation import expect
from router.policy.estimate import cost_range, estimate
from router.policy.experts.predictor import safest
from router.policy.features import Indices
from router.policy.outlook import Outlook

BALANCED_MULTIPLE = 10  # of the expected cost of the model believed best
LEAST_BALANCED = 0.001
PRESETS: dict[Preset, float] = {"cheapest": 0.001, "balanced": 1.0, "best": 100.0}  # multiples of Balanced

_FRONTIER = (0.001, 0.01, 0.03, 0.06, 0.1, 0.18, 0.3, 0.55, 1.0, 2.0, 4.0, 10.0, 100.0)
_LEAST_VALUE, _MOST_VALUE = 1e-12, 1e12
_HALVINGS = 12


def balanced_value(outlook: Outlook) -> float:
    best = outlook.best_by(outlook.logits - outlook.skills.unproven)
    total = sum(outlook.costs.take(outlook.cells(best)).tolist())
    return float(max(BALANCED_MULTIPLE * total / len(outlook.rows), LEAST_BALANCED))


def asked_value(outlook: Outlook, options: RouteOptions) -> float:
    """A budget alone is often just a cap: it passes Balanced only as far as ratings vouch for the gain."""
    if options.answer_value is not None:
        return min(max(options.answer_value, _LEAST_VALUE), _MOST_VALUE)
    balanced = balanced_value(outlook)
    if options.preset is not None or options.budget is None:
        return balanced * PRESETS[options.preset or "balanced"]
    usual = safest(outlook, balanced)
    for multiple in reversed(_FRONTIER[_FRONTIER.index(1.0) + 1 :]):
        picks = safest(outlook, balanced * multiple)
        vouched = (outlook.known[outlook.rows, usual] & outlook.known[outlook.rows, picks])[picks != usual]
        if len(vouched) and vouched.all():
            return balanced * multiple
    return balanced


def frontier(outlook: Outlook) -> tuple[Estimate, ...]:
    """Distinct plans from Cheapest to Best, each dearer than the last."""
    balanced = balanced_value(outlook)
    points: list[Estimate] = []
    for multiple in _FRONTIER:
        value = balanced * multiple
        point = estimate(outlook, expect(outlook, safest(outlook, value), value), value)
        if not points or point.cost > points[-1].cost:
            points.append(point)
    return tuple(points)


def bar_unaffordable(outlook: Outlook, budget: float) -> None:
    """A call leaves only if its worst case fits the budget, so a model whose does not is no use to a task."""
    worst = outlook.worst_costs
    least = np.where(outlook.allowed, worst, np.inf).min(1, keepdims=True)
    outlook.barred[worst > np.maximum(least, min(budget, _MOST_VALUE))] = -np.inf


def fits(outlook: Outlook, picks: Indices, answer_value: float, budget: float, share: float = 1.0) -> bool:
    """The last call too must find room for its worst case. `outlook` covers this `share` of the batch."""
    high = cost_range(outlook, expect(outlook, picks, answer_value))[2]
    worst = outlook.worst_costs.take(outlook.cells(picks))
    last = float(worst.max(where=worst <= min(budget, _MOST_VALUE), initial=0))  # a dearer call never leaves
    return high / share + max(last - high / len(picks), 0) <= budget


def fit_budget(
    outlook: Outlook, answer_value: float, budget: float, share: float = 1.0
) -> tuple[float, Indices]:
    """The highest value up to `answer_value` whose plan fits, and that plan; the cheapest where none does."""
    high, dear = answer_value, safest(outlook, answer_value)
    if fits(outlook, dear, high, budget, share):
        return high, dear
    low = min(high, balanced_value(outlook) * PRESETS["cheapest"]) / 100
    cheap = safest(outlook, low)
    if not fits(outlook, cheap, low, budget, share):
        return low, cheap
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        if fits(outlook, picks := safest(outlook, middle), middle, budget, share):
            low, cheap = middle, picks
        else:
            high, dear = middle, picks

    # Like tasks all change model at the same value. What is left of the budget upgrades some of them.
    differing = np.flatnonzero(dear != cheap)
    fitting, too_many = 0, len(differing) + 1
    while too_many - fitting > 1:
        count = (fitting + too_many) // 2
        picks = cheap.copy()
        picks[differing[:count]] = dear[differing[:count]]
        if fits(outlook, picks, low, budget, share):
            fitting, cheap = count, picks
        else:
            too_many = count
    return low, cheap
