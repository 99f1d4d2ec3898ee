"""The verdicts that stand, as a set. What is learned from them depends on nothing but that set.

So a verdict that is changed or withdrawn leaves no trace, whenever that happens.
"""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from router.policy.events import Origin, Verdict

KEPT = 4_096
_DROPPED_AT_ONCE = 512

TRUST: dict[Origin, float] = {"person": 1.0, "check": 0.8, "model": 0.6}
_SHARE_OF_QUALITY = 0.4


class Rating(NamedTuple):
    id: int  # of the decision
    model: str
    features: bytes
    input_tokens: int
    standing: float
    score: float  # from 0 to 1
    origin: Origin
    correct: bool
    credits: tuple[float, ...]  # for EXP3, by expert


def score(verdict: Verdict) -> float:
    if verdict.quality is None:
        return float(verdict.correct)
    return (1 - _SHARE_OF_QUALITY) * verdict.correct + _SHARE_OF_QUALITY * (verdict.quality - 1) / 4


class Ratings:
    def __init__(self, ratings: Iterable[Rating] = ()) -> None:
        self.all = list(ratings)  # oldest decision first

    def replace(self, decision: int, rating: Rating | None) -> None:
        place = bisect_left(self.all, decision, key=attrgetter("id"))
        if place < len(self.all) and self.all[place].id == decision:
            del self.all[place]
        if rating is None:
            return
        self.all.insert(place, rating)
        if len(self.all) > KEPT:
            # Checks can pour in by the thousand, and must not wash out the few verdicts of people.
            oldest = sorted(self.all[: KEPT // 2], key=lambda each: each.origin == "person")[
                :_DROPPED_AT_ONCE
            ]
            dropped = {each.id for each in oldest}
            self.all = [each for each in self.all if each.id not in dropped]
