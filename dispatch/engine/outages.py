"""Notices when a model fails for everyone, so that an outage parks tasks where it would have failed them."""

import time
from dataclasses import dataclass, field

TASKS_IN_A_ROW = 30
TASKS_IN_A_ROW_AFTER_A_REST = 5
FIRST_REST_SECONDS = 15.0
LONGEST_REST_SECONDS = 900.0


@dataclass(slots=True)
class Outage:
    error: str = ""
    until: float = 0.0
    rests: int = 0
    tasks: set[int] = field(default_factory=set)  # that failed since the last success or rest


class Outages:
    def __init__(self) -> None:
        self._by_model: dict[str, Outage] = {}

    def succeeded(self, model: str) -> None:
        self._by_model.pop(model, None)

    def failed(self, model: str, task_id: int, error: str) -> None:
        outage = self._by_model.setdefault(model, Outage())
        if outage.until > time.time():
            return
        outage.tasks.add(task_id)
        if len(outage.tasks) >= (TASKS_IN_A_ROW_AFTER_A_REST if outage.rests else TASKS_IN_A_ROW):
            rest = min(FIRST_REST_SECONDS * 2 ** min(outage.rests, 10), LONGEST_REST_SECONDS)
            self._by_model[model] = Outage(error, time.time() + rest, outage.rests + 1)

    def of(self, model: str) -> Outage | None:
        outage = self._by_model.get(model)
        return outage if outage is not None and outage.until > time.time() else None
