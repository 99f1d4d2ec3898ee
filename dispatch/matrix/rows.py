"""Tasks as rows of short cells. However long an answer is, only its beginning leaves the database."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from dispatch.batches.quote import EXCERPT_CHARACTERS
from dispatch.models import Attempt, AttemptStatus, CheckStatus, Queue, Task, TaskStatus
from router.learning.decisions import shortlisted
from router.models import Decision, Feedback
from router.storage.rows import among, select

CELL_CHARACTERS = 200


class Look(NamedTuple):
    """How a cell stands."""

    state: str
    label: str
    tone: str
    icon: str


_WAITING = Look("waiting", "Waiting", "", "clock")
_CANCELLED = Look("cancelled", "Cancelled", "", "ban")
_BY_STATUS: dict[str, Look] = {
    AttemptStatus.RUNNING: Look("running", "Running", "info", "spinner"),
    AttemptStatus.SUSPENDED: _WAITING,
    AttemptStatus.ANSWERED: Look("done", "Done", "good", "check"),
    AttemptStatus.TRUNCATED: Look("failed", "Cut short", "warn", "alert"),
    AttemptStatus.ERROR: Look("failed", "Error", "bad", "x"),
    AttemptStatus.CANCELLED: _CANCELLED,
}
_BY_CHECK: dict[str, Look] = {
    CheckStatus.PASSED: Look("done", "Passed", "good", "check"),
    CheckStatus.FAILED: Look("failed", "Failed check", "bad", "x"),
    CheckStatus.UNKNOWN: Look("done", "Unchecked", "warn", "alert"),
}
_BY_GRADE = {
    True: Look("done", "Judged good", "good", "check"),
    False: Look("done", "Judged poor", "warn", "x"),
}
_OPENING_FENCE = re.compile(r"\A\s*```\w*\n")
_BOLD = re.compile(r"(?<![\w*])\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*(?![\w*])")
_PATHS = {"escalation": "Escalated", "fallback": "Fallback", "audition": "Audition", "pinned": "Pinned"}


@dataclass(slots=True, kw_only=True)
class Cell:
    """An attempt that was made, or is planned."""

    id: int | None  # None where it has no decision yet
    model: str
    look: Look
    path: str = ""  # how the task came to this model, unless by plain routing
    step: int = 0  # its place among the task's attempts, where there are several
    final: bool = False
    started: bool = False
    answered: bool = False
    text: str = ""
    error: str = ""
    model_judged: bool = False
    cost: int = 0
    cost_estimated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    correct: bool | None = None  # a person's rating
    quality: int | None = None


@dataclass(frozen=True, slots=True)
class Row:
    task: Task
    cells: list[Cell]  # in the order in which they were tried
    candidates: tuple[str, ...]  # the rules' top five

    @property
    def title(self) -> str:
        return self.task.excerpt + "…" * (len(self.task.excerpt) >= EXCERPT_CHARACTERS)

    @property
    def by_model(self) -> dict[str, Cell]:
        """Of several attempts by one model, the final one stands for all; else the latest."""
        return {cell.model: cell for cell in sorted(self.cells, key=lambda cell: cell.final)}


def read_rows(task_ids: Sequence[int]) -> list[Row]:
    """Four queries, however many there are."""
    if not task_ids:
        return []
    # Tasks are read first: a row may be newer than its revision says, but never older.
    tasks = list(Task.objects.filter(id__in=task_ids))
    made = _attempts([task.twin_of or task.id for task in tasks])
    decisions = [task.decision for task in tasks if task.decision]
    choosers = dict(Decision.objects.filter(id__in=decisions).values_list("id", "chooser"))
    candidates = shortlisted(decisions)
    return [
        Row(
            task,
            _cells(task, made[task.twin_of or task.id], choosers),
            candidates.get(task.decision or 0, ()),
        )
        for task in tasks
    ]


def _cells(task: Task, made: list[Cell], choosers: dict[int, str]) -> list[Cell]:
    if task.twin_of:
        made = [cell for cell in made if cell.id == task.decision]
    cells = [replace(cell, final=cell.id == task.decision) for cell in made]
    if task.model and task.status != TaskStatus.FAILED and not any(cell.final for cell in cells):
        path = _PATHS.get(choosers.get(task.decision or 0, ""), "")
        cells.append(Cell(id=task.decision, model=task.model, look=_planned(task), path=path, final=True))
    if task.contenders and task.queue != Queue.OUT:
        untried = set(msgspec.json.decode(task.contenders)) - {cell.model for cell in cells}
        cells += [
            Cell(id=None, model=model, look=_WAITING, path=_PATHS["audition"]) for model in sorted(untried)
        ]
    if len(cells) > 1:
        for step, cell in enumerate(cells, 1):
            cell.step = step
    return cells


def _planned(task: Task) -> Look:
    if task.status == TaskStatus.CANCELLED:
        return _CANCELLED
    labels: dict[str, str] = {Queue.HELD: "Held", Queue.PARKED: "Parked"}
    return _WAITING._replace(label=labels.get(task.queue, _WAITING.label))


def _attempts(task_ids: list[int]) -> defaultdict[int, list[Cell]]:
    rows = select(
        "SELECT a.task_id, a.id, a.model, chooser, status, check_status, model_judged, cost, cost_estimated, "
        f"input_tokens, output_tokens, duration_ms, SUBSTR(answer, 1, {CELL_CHARACTERS}), "
        f"SUBSTR(error, 1, {CELL_CHARACTERS}), f.correct, f.quality, g.correct "
        f"FROM {Attempt._meta.db_table} a "
        f"LEFT JOIN {Feedback._meta.db_table} f ON f.decision_id = a.id AND f.origin = 'person' "
        f"LEFT JOIN {Feedback._meta.db_table} g ON g.decision_id = a.id AND g.origin = 'model' "
        f"WHERE a.task_id IN {among(task_ids)} ORDER BY a.id"
    )
    made = defaultdict[int, list[Cell]](list)
    for task_id, id, model, chooser, status, checked, judged, cost, estimated, *rest in rows:
        input_tokens, output_tokens, duration_ms, text, error, correct, quality, graded = rest
        # An audition grades answers that no check has judged, or that passed one of form only.
        by_grade = None if judged else _BY_GRADE.get(graded)
        made[task_id].append(
            Cell(
                id=id,
                model=model,
                look=by_grade or _BY_CHECK.get(checked) or _BY_STATUS[status],
                path=_PATHS.get(chooser, ""),
                started=True,
                answered=status in (AttemptStatus.ANSWERED, AttemptStatus.TRUNCATED),
                text=_BOLD.sub(r"\1", _OPENING_FENCE.sub("", text)),
                error=error,
                model_judged=bool(judged or by_grade),
                cost=cost,
                cost_estimated=bool(estimated),
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                seconds=duration_ms / 1000,
                correct=None if correct is None else bool(correct),
                quality=quality,
            )
        )
    return made
