"""Each task's result, in input order."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef

from dispatch.checks.answers import extract_json
from dispatch.checks.columns import ColumnsCheck
from dispatch.intake.outputs import request_outputs
from dispatch.intake.spec import BatchOptions, TaskSpec, load_options, load_task
from dispatch.models import Attempt, AttemptStatus, Batch, Task, TaskStatus
from router.models import Feedback
from router.money import to_usd
from router.storage.rows import among, select

PAGE_SIZE = 500

_ENDED = (TaskStatus.DONE, TaskStatus.FAILED)


@dataclass(frozen=True, slots=True)
class Checked:
    status: str  # passed, failed, or unknown when it could not run
    detail: str
    model_judged: bool


@dataclass(frozen=True, slots=True)
class Rating:
    correct: bool
    quality: int | None


@dataclass(slots=True, kw_only=True)
class Result:
    id: str
    task_id: int
    status: str
    model: str | None
    answer: str | None
    cost: str  # USD, over all of the task's attempts
    cost_estimated: bool
    input_tokens: int
    output_tokens: int
    kind: str
    outputs: dict[str, Any] | None
    check: Checked | None
    error: str | None
    rating: Rating | None  # a person's
    data: dict[str, Any]  # the user's own columns


class _Final(NamedTuple):
    answer: str | None = None
    check: Checked | None = None
    rating: Rating | None = None


def results(batch: Batch, ids: Collection[int] | None = None) -> Iterator[Result]:
    """Of every task, or of those with the given `ids`."""
    return (result for _, result in tasks_with_results(batch, load_options(batch.options), ids))


def tasks_with_results(
    batch: Batch, options: BatchOptions, ids: Collection[int] | None = None
) -> Iterator[tuple[TaskSpec, Result]]:
    """Read a page at a time with nothing held in between, so a slow download holds up no one."""
    estimated = Exists(Attempt.objects.filter(task=OuterRef("pk"), cost_estimated=True))
    tasks = (
        (Task.objects.filter(batch=batch) if ids is None else Task.objects.filter(id__in=ids))
        .order_by("position")
        .annotate(cost_estimated=estimated)
        .values_list(
            *("id", "position", "label", "status", "kind", "model", "decision", "error", "body__spec"),
            *("cost", "cost_estimated", "input_tokens", "output_tokens"),
            named=True,
        )
    )
    columns = request_outputs(options.outputs).check.compile() if options.outputs else None
    after = -1
    while page := list(tasks.filter(position__gt=after)[:PAGE_SIZE]):
        after = page[-1].position
        finals = _finals([task.decision for task in page if task.decision and task.status in _ENDED])
        for task in page:
            spec = load_task(task.body__spec) if task.body__spec else TaskSpec(id=task.label)
            final = finals.get(task.decision, _Final()) if task.status in _ENDED else _Final()
            answer = None if batch.text_deleted else final.answer
            result = Result(
                id=task.label,
                task_id=task.id,
                status=task.status,
                model=task.model or None,
                answer=answer,
                cost=to_usd(task.cost),
                cost_estimated=task.cost_estimated,
                input_tokens=task.input_tokens,
                output_tokens=task.output_tokens,
                kind=task.kind,
                outputs=_outputs(answer, columns) if task.status == TaskStatus.DONE else None,
                check=final.check,
                error=task.error or None,
                rating=final.rating,
                data=spec.data or {},
            )
            yield spec, result


def _finals(ids: list[int]) -> dict[int, _Final]:
    """The attempts that ended tasks. Twins share one."""
    rows = select(
        "SELECT a.id, a.status, answer, check_status, check_detail, model_judged, f.correct, f.quality "
        f"FROM {Attempt._meta.db_table} a LEFT JOIN {Feedback._meta.db_table} f "
        f"ON f.decision_id = a.id AND f.origin = 'person' WHERE a.id IN {among(ids)}"
    )
    return {
        attempt: _Final(
            answer if answer or status == AttemptStatus.ANSWERED else None,
            Checked(checked, detail, bool(judged)) if checked else None,
            None if correct is None else Rating(bool(correct), quality),
        )
        for attempt, status, answer, checked, detail, judged, correct, quality in rows
    }


def _outputs(answer: str | None, columns: ColumnsCheck | None) -> dict[str, Any] | None:
    if not answer or columns is None:
        return None
    given = columns.read(extract_json(answer))
    return {name: given.get(name) for name in columns.value["required"]} if isinstance(given, dict) else None
