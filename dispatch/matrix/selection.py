"""Which of a batch's tasks a matrix shows: the filters in its URL, and the page."""

import re
from collections.abc import Sequence
from typing import Annotated

import msgspec
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import IsNull
from django.utils.http import urlencode
from pydantic import BaseModel, ConfigDict, Field

from dispatch.models import Attempt, Batch, CheckStatus, Task, TaskStatus
from router.models import Feedback

PAGE_SIZE = 50
# The rest of a JSON string that no colon follows, and so is a value and not a key.
_REST_OF_A_VALUE = r'[^"\\]*(?:\\.[^"\\]*)*(?:"[^:]|$)'

Text = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]


class Selection(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    q: Text = ""
    state: TaskStatus | None = None
    model: Text = ""
    kind: Text = ""
    unrated: bool = False
    failed_check: bool = False
    useful: bool = False  # the unrated answers, by how much a rating would teach the router
    page: int = Field(default=1, ge=1, le=10**9)

    @property
    def filters(self) -> dict[str, str | int]:
        given = self.model_dump(mode="json", exclude_defaults=True, exclude={"page"})
        return {name: 1 if value is True else value for name, value in given.items()}

    def link(self, **changes: str | None) -> str:
        """A query string for these filters, changed. It leads to the first page."""
        changed = {**self.filters, **changes}
        return "?" + urlencode({name: value for name, value in changed.items() if value})


def positions(batch: Batch, selection: Selection) -> Sequence[int]:
    """Of the matching tasks, in the order shown. Without a filter it costs no query."""
    if not selection.filters:
        return range(batch.total)[:: -1 if batch.is_gateway else 1]
    order: list[IsNull | str] = ["-position" if batch.is_gateway else "position"]
    if selection.useful:
        # A check has already taught the router most of what a person could.
        order = [IsNull(F("check_passed"), False), "-doubt", *order]
    return list(_matching(batch, selection).order_by(*order).values_list("position", flat=True))


def _matching(batch: Batch, selection: Selection) -> QuerySet[Task]:
    tasks = Task.objects.filter(batch_id=batch.id)
    if selection.state:
        tasks = tasks.filter(status=selection.state)
    if selection.kind:
        tasks = tasks.filter(kind=selection.kind)
    if selection.model:
        tasks = tasks.filter(Q(model=selection.model) | _earlier_attempt(model=selection.model))
    if selection.failed_check:
        tasks = tasks.filter(Q(check_passed=False) | _earlier_attempt(check_status=CheckStatus.FAILED))
    if selection.unrated or selection.useful:
        rated = Exists(Feedback.objects.filter(decision_id=OuterRef("decision"), origin="person"))
        tasks = tasks.filter(
            Q(status=TaskStatus.DONE) | Q(status=TaskStatus.FAILED, check_passed=False), ~rated
        )
    if selection.useful:
        tasks = tasks.filter(twin_of=None)
    if words := selection.q:
        tasks = tasks.filter(
            Q(excerpt__icontains=words)
            | Q(label__icontains=words)
            | Q(error__icontains=words)
            | _in_a_stored_value(words)
            | Exists(Attempt.objects.filter(id=OuterRef("decision"), answer__icontains=words))
            | _earlier_attempt(answer__icontains=words)
        )
    return tasks


def _in_a_stored_value(words: str) -> Q:
    """The plain search is quick, and leaves the pattern few tasks to read."""
    as_stored = msgspec.json.encode(words).decode()[1:-1]
    return Q(body__spec__icontains=as_stored, body__spec__iregex=re.escape(as_stored) + _REST_OF_A_VALUE)


def _earlier_attempt(**conditions: object) -> Q:
    """Most tasks have one attempt, and are spared the look-up."""
    several = Q(attempt_count__gt=1) | Q(attempt_count=1) & ~Q(status=TaskStatus.DONE)
    return several & Q(Exists(Attempt.objects.filter(task=OuterRef("pk"), **conditions)))
