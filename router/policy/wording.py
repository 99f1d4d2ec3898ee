"""The sentence that says why the flywheel chose a model."""

import math

from router.policy.choice import Advice

_FOLLOWED = {
    "rule": "the rule expert, which goes by the task's complexity",
    "ucb": "the UCB expert, which goes by each tier's rewards on this type of task",
    "linucb": "the LinUCB expert, which goes by the rewards of tasks with like features",
    "knn": "the k-NN expert, which goes by the rewards of the five nearest tasks",
}


def dollars(amount: float) -> str:
    """Two significant digits for small sums, and never an exponent."""
    if amount >= 0.1:
        return f"${amount:,.2f}"
    places = 1 - math.floor(math.log10(max(amount, 1e-12)))
    return f"${amount:.{places}f}"


def prospect(model: str, quality: float | None, cost: float) -> str:
    price = f"for about {dollars(cost)}" if cost else "at no cost"
    if quality is None:
        return f"{model} should answer {price}; there are too few ratings to say how well"
    return f"{model} should answer well {min(quality, 0.99):.0%} of the time, {price}"


def why_learned(advice: Advice, expected: str, rules_model: str | None, *, trial: bool, checked: bool) -> str:
    if advice.expert in _FOLLOWED:
        reason = f"The flywheel followed {_FOLLOWED[advice.expert]}."
    elif trial:
        reason = "It may be better than is known so far, so the flywheel is giving it a try."
    elif checked:
        reason = "A check will catch a miss, so the flywheel starts where good answers cost least."
    else:
        reason = f"That is the best trade when a good answer is worth {dollars(advice.answer_value)}."
    rules = "The rules agree." if rules_model == advice.model else f"The rules would pick {rules_model}."
    return f"{expected}. {reason} {rules}"
