"""The verdicts that stand, as a set. What is learned from them depends on nothing but that set.

So a verdict that is changed or withdrawn leaves no trace, whenever that happens.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from router.policy.events import Origin, Verdict

KEPT = 4_096
_DROPPED_AT_ONCE = 512

TRUST: dict[Origin, float] = {"person": 1.0, "check": 0.8, "model": 0.6}
_SHARE_OF_QUALITY = 0.4

# Complaints about more than this share of a model's answers are too many to be a selection of its slips.
_USUAL_COMPLAINTS = 0.03
_RUN_OF_COMPLAINTS = 30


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

    @property
    def is_complaint(self) -> bool:
        return self.origin == "person" and not self.correct


def score(verdict: Verdict) -> float:
    if verdict.quality is None:
        return float(verdict.correct)
    return (1 - _SHARE_OF_QUALITY) * verdict.correct + _SHARE_OF_QUALITY * (verdict.quality - 1) / 4


class Ratings:
    def __init__(self, ratings: Iterable[Rating] = ()) -> None:
        self.all = list(ratings)  # oldest decision first
        self._by_people = Counter((each.model, each.correct) for each in self.all if each.origin == "person")

    def replace(self, decision: int, rating: Rating | None) -> None:
        place = bisect_left(self.all, decision, key=attrgetter("id"))
        if place < len(self.all) and self.all[place].id == decision:
            self._count(self.all.pop(place), -1)
        if rating is None:
            return
        self.all.insert(place, rating)
        self._count(rating, 1)
        if len(self.all) > KEPT:
            # Checks can pour in by the thousand, and must not wash out the few verdicts of people.
            oldest = sorted(self.all[: KEPT // 2], key=lambda each: each.origin == "person")[
                :_DROPPED_AT_ONCE
            ]
            dropped = {each.id for each in oldest}
            for each in oldest:
                self._count(each, -1)
            self.all = [each for each in self.all if each.id not in dropped]

    def complaint_weights(self, answers: Mapping[str, int]) -> dict[str, float]:
        """How much a 👎 counts, for the models where that is less than a whole rating.

        People mostly rate mistakes. A model's 👎 count in full when they are frequent among its answers, or
        when its 👍 show that good answers get rated too; else they say little about the unrated rest.
        """
        weights = {}
        for (model, correct), downs in self._by_people.items():
            if correct or not downs:
                continue
            matched = self._by_people[model, True] / downs
            if matched >= 1:
                continue
            rate = downs / max(answers.get(model, 0), downs)
            if rate < 3 * _USUAL_COMPLAINTS and downs >= _RUN_OF_COMPLAINTS:
                rate = max(rate, self._recent_complaint_rate(model))
            frequent = 1 / (1 + (_USUAL_COMPLAINTS / rate) ** 3)
            if (weight := round(max(matched, frequent), 1)) < 1:
                weights[model] = weight
        return weights

    def _recent_complaint_rate(self, model: str) -> float:
        """A long good history must not hide a model that has just broken."""
        run = [each.id for each in self.all if each.model == model and each.is_complaint][
            -_RUN_OF_COMPLAINTS:
        ]
        return len(run) / (run[-1] - run[0] + 1)

    def _count(self, rating: Rating, change: int) -> None:
        if rating.origin == "person":
            self._by_people[rating.model, rating.correct] += change
