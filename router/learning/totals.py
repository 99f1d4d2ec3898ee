"""Running totals, kept in the transaction that changes what they sum."""

from datetime import datetime
from operator import add

from router.models import RewardTotal, Standing
from router.storage.rows import Columns

# The column of each of a reward's penalties, and its name in the policy.
TERMS = {
    "tools_term": "tool failures",
    "retries_term": "retries",
    "cost_term": "cost",
    "latency_term": "latency",
}


def day_of(moment: datetime) -> int:
    return int(moment.timestamp()) // 86_400


class Totals:
    """Gathers amounts by key, and adds them to the table in one statement."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._sums: dict[tuple[int | str, ...], tuple[float, ...]] = {}

    def add(self, key: tuple[int | str, ...], *amounts: float) -> None:
        earlier = self._sums.get(key)
        self._sums[key] = amounts if earlier is None else tuple(map(add, earlier, amounts))

    def save(self) -> None:
        if self._sums:
            rows = [(*key, *sums) for key, sums in self._sums.items()]
            self._columns.accumulate(rows, keys=len(next(iter(self._sums))))


_CELL = ("day", "model", "kind")
ATTEMPTS = Columns(Standing, *_CELL, "attempts", "errors", "cost", "answer_seconds")
RATINGS = Columns(Standing, *_CELL, "trials", "successes", "model_judged", "graded", "grade_total")
REWARDS = Columns(RewardTotal, "minute", "attempts", "errors", *TERMS, "feedback_term")
CORRECTIONS = Columns(RewardTotal, "minute", "tools_term", "feedback_term")
