"""What a 👎 means where people rate only mistakes.

Taken as a sample, such verdicts would say that the model in use is never right. What they do show is how
often its answers draw a complaint, so each is scored by that.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from router.policy.features import Mask
from router.policy.ratings import Rating

# A 👎 is one of a sample if at least this share of the verdicts around it are 👍.
_NEIGHBOURS, _LEAST_PRAISE = 8, 0.15
# The share of mistakes that draw a 👎, until enough two-sided verdicts show how many answers get rated.
_NOTICED, _ENOUGH_VERDICTS = 0.25, 20
# Mistakes that are rarer than this are any model's slips, and count for little.
_USUAL_MISTAKES = 0.1
QUIET_SCORE = 0.8  # few complaints, or none, are no praise
_MOST_QUIET = 16
_MOST_ANSWERS = 3.0  # that one complaint stands for
_RUN = 30  # so many complaints speak for themselves, however long the quiet before them
_KEPT_ANSWERS, _DROPPED_AT_ONCE = 5_000, 1_000


class Complaint(NamedTuple):
    trust: float
    score: float


class Weighed(NamedTuple):
    complaints: dict[int, Complaint]  # by decision: those that count as anything but a whole wrong answer
    quiet: dict[str, int]  # by model: how many ratings of QUIET_SCORE its lack of complaints is worth


@dataclass(slots=True)
class Answers:
    """One model's answered decisions."""

    latest: list[int] = field(default_factory=list)
    forgotten: int = 0

    def add(self, decision: int) -> None:
        insort(self.latest, decision)
        if len(self.latest) > _KEPT_ANSWERS:
            del self.latest[:_DROPPED_AT_ONCE]
            self.forgotten += _DROPPED_AT_ONCE

    def count(self, first: int, last: int | None = None) -> int:
        """Between two decisions, both included. Among those forgotten, the most that there can have been."""
        if not self.latest:
            return 0
        last = self.latest[-1] if last is None else last
        earlier = min(self.forgotten, max(0, min(last + 1, self.latest[0]) - first))
        return earlier + bisect_right(self.latest, last) - bisect_left(self.latest, first)


class Complaints:
    """The 👎 that have next to no 👍 around them."""

    def __init__(self, ratings: Sequence[Rating]) -> None:
        verdicts = [each for each in ratings if each.origin == "person"]
        self._lone: defaultdict[str, list[int]] = defaultdict(list)
        self._sampled: list[Rating] = []
        if not (places := _one_sided(np.array([each.correct for each in verdicts], np.bool_))):
            return
        for place, verdict in enumerate(verdicts):
            if place in places:
                self._lone[verdict.model].append(verdict.id)
            else:
                self._sampled.append(verdict)

    def weigh(self, answers: dict[str, Answers]) -> Weighed:
        """Its figures are rounded, so that not every new answer calls for a new fit."""
        weighed = Weighed({}, {})
        if not self._lone:
            return weighed
        noticed = self._noticed(answers)
        mistakes = {
            model: min(1.0, self._rate(model, ids, answers.get(model, Answers())) / noticed)
            for model, ids in self._lone.items()
        }
        # Once some model draws many complaints, it says something that another draws few.
        telling = 1 / (1 + (_USUAL_MISTAKES / max(mistakes.values())) ** 3)
        for model, ids in self._lone.items():
            trust = telling * min(1 / mistakes[model], _MOST_ANSWERS)
            complaint = Complaint(round(trust, 1), round(min(1 - mistakes[model], QUIET_SCORE), 1))
            if complaint != (1, 0):
                weighed.complaints.update(dict.fromkeys(ids, complaint))
        if sum(map(len, self._lone.values())) > len(self._sampled):
            for model, own in answers.items():
                if mistakes.get(model, 0) < 1 - QUIET_SCORE:
                    weighed.quiet[model] = int(telling * min(noticed * own.count(0), _MOST_QUIET))
        return weighed

    def _rate(self, model: str, ids: list[int], answers: Answers) -> float:
        if len(ids) >= _RUN:
            return _RUN / max(answers.count(ids[-_RUN], ids[-1]), _RUN)
        before = (each.id + 1 for each in reversed(self._sampled) if each.model == model and each.id < ids[0])
        return len(ids) / max(answers.count(next(before, 0)), len(ids))

    def _noticed(self, answers: dict[str, Answers]) -> float:
        if len(self._sampled) < _ENOUGH_VERDICTS:
            return _NOTICED
        recent = self._sampled[-10 * _ENOUGH_VERDICTS :]
        among = sum(each.count(recent[0].id, recent[-1].id) for each in answers.values())
        return len(recent) / max(among, len(recent))


def _one_sided(correct: Mask) -> set[int]:
    places = np.arange(len(correct))
    starts, stops = np.maximum(places - _NEIGHBOURS, 0), np.minimum(places + _NEIGHBOURS + 1, len(correct))
    praised = np.concatenate([[0], np.cumsum(correct)])
    quiet = praised[stops] - praised[starts] < _LEAST_PRAISE * (stops - starts)
    return set(np.flatnonzero(quiet & ~correct).tolist())
