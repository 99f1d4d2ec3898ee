"""A person's rating of an answer, found by its task."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictBool
from pydantic.alias_generators import to_camel

from dispatch.batches.lookup import find_task
from dispatch.models import Attempt, AttemptStatus, Queue, Task
from router.errors import BadInput, Conflict, NotFound
from router.learning.feedback import rate, rate_outside_work, withdraw_outside_rating
from router.storage.clock import ordered

Id = Annotated[int, Field(ge=1, le=2**63 - 1)]


class Rating(BaseModel):
    """Give a `task_id`, or a `model` and `kind` for work that was done elsewhere."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, populate_by_name=True)

    correct: StrictBool | None = Field(description="Null withdraws the rating.")
    quality: Annotated[int, Field(ge=1, le=5)] | None = None
    task_id: Id | None = None
    attempt_id: Id | None = Field(None, description="One of the task's attempts, in place of its final one.")
    model: str | None = None
    kind: str | None = None
    rating_id: Id | None = Field(None, description="A rating of work done elsewhere, to withdraw.")


class Rated(BaseModel):
    task_id: int | None = None
    attempt_id: int | None = None
    rating_id: int | None = None
    model: str | None
    correct: bool | None
    quality: int | None


_given_here = 0


def given_here() -> int:
    """Moves with each rating through this process, so that the gateway's very next turn can count it."""
    return _given_here


def give_rating(rating: Rating) -> Rated:
    global _given_here
    rated = _store(rating)
    _given_here += 1
    return rated


def _store(rating: Rating) -> Rated:
    if rating.task_id is not None:
        return _rate_task(find_task(rating.task_id), rating)
    if rating.correct is None:
        if rating.rating_id is None:
            raise BadInput("To withdraw a rating, give its task_id or its rating_id.", field="task_id")
        withdraw_outside_rating(rating.rating_id)
        return Rated(rating_id=rating.rating_id, model=None, correct=None, quality=None)
    if rating.model is None or rating.kind is None:
        raise BadInput("Give a task_id, or a model and a kind.", field="task_id")
    rating_id = rate_outside_work(rating.model, rating.kind, rating.correct, rating.quality)
    return Rated(rating_id=rating_id, model=rating.model, correct=rating.correct, quality=rating.quality)


def _rate_task(task: Task, rating: Rating) -> Rated:
    if rating.attempt_id is None and task.queue != Queue.OUT:
        raise Conflict(f"Task {task.id} is still {task.status}, so it has no final answer.", field="task_id")
    attempts = Attempt.objects.only("task", "model", "status")
    if rating.attempt_id is None:
        attempt = attempts.filter(id=task.decision or 0).first()
    elif (attempt := attempts.filter(id=rating.attempt_id, task_id=task.twin_of or task.id).first()) is None:
        raise NotFound(f"Task {task.id} has no attempt {rating.attempt_id}.", field="attempt_id")
    if attempt is None or attempt.status not in (AttemptStatus.ANSWERED, AttemptStatus.TRUNCATED):
        # An error counts against a model's reliability, not against the quality of its answers.
        raise Conflict(f"Task {task.id} got no answer there, so there is nothing to rate.", field="task_id")
    quality = None if rating.correct is None else rating.quality
    with ordered() as transaction:
        rate(attempt.id, rating.correct, quality)
        Task.objects.filter(id__in=(task.id, attempt.task_id)).update(revision=transaction.revision)
        Task.objects.filter(twin_of=attempt.task_id).update(revision=transaction.revision)
    return Rated(
        task_id=task.id, attempt_id=attempt.id, model=attempt.model, correct=rating.correct, quality=quality
    )
