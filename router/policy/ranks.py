"""Guesses the ranks and the tier that a model's entry leaves out, from its price.

The scale is absolute, so adding a model never moves another's ranks. A name is never read.
"""

import math
from dataclasses import dataclass

from router.policy.cards import Tier

# Blended USD per million tokens at the two ends of the scale.
_CHEAPEST = 0.05
_DEAREST = 20.0
_MIDDLE_RANK = 5


@dataclass(frozen=True, slots=True)
class Ranks:
    strength: int
    speed: int
    cost: int  # higher is cheaper
    tier: Tier
    guessed: frozenset[str]  # which of the four were not given


def complete_ranks(
    input_price: float | None,
    output_price: float | None,
    *,
    strength: int | None = None,
    speed: int | None = None,
    cost: int | None = None,
    tier: Tier | None = None,
    fast: bool = False,
) -> Ranks:
    """Prices are in USD per token, or None where unknown. What is given is kept."""
    given = {"strength": strength, "speed": speed, "cost": cost, "tier": tier}
    likely_strength, likely_speed, likely_cost = _from_price(input_price, output_price)
    strength, speed, cost = strength or likely_strength, speed or likely_speed, cost or likely_cost
    guessed = frozenset(name for name, value in given.items() if value is None)
    return Ranks(strength, speed, cost, tier or _tier(strength, speed, cost, fast), guessed)


def _from_price(input_price: float | None, output_price: float | None) -> tuple[int, int, int]:
    if input_price is None or output_price is None:
        return _MIDDLE_RANK, _MIDDLE_RANK, _MIDDLE_RANK
    blended = (3 * input_price + output_price) / 4 * 1e6
    if blended == 0:
        # Being free says nothing about a model but its cost.
        return _MIDDLE_RANK, _MIDDLE_RANK, 10
    dearness = min(1.0, max(0.0, math.log(blended / _CHEAPEST) / math.log(_DEAREST / _CHEAPEST)))
    # A guess stops short of 10, so that it never outranks the best that someone vouched for.
    return round(2 + 7 * dearness), round(9 - 6 * dearness), round(10 - 9 * dearness)


def _tier(strength: int, speed: int, cost: int, fast: bool) -> Tier:
    if strength >= 8:
        return "strong"
    if fast or strength <= 4 or (speed >= 8 and cost >= 8):
        return "fast"
    return "mid"
