"""The ledger's own rows, newest first. Pages follow a cursor, so the last costs as little as the first."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db.models import Q, QuerySet, Subquery
from pydantic import BaseModel, Field

from dispatch.costs.scope import Id, Scope, time_of
from dispatch.models import Basis, Call, CallStatus, Purpose
from router.money import to_usd

Mark = Literal["failed", "possibly_billed", "estimated", "guessed", "open"]

MARKS: dict[Mark, str] = {
    "failed": "Failed or cut",
    "possibly_billed": "Possibly billed",
    "estimated": "Estimated tokens",
    "guessed": "Guessed price",
    "open": "In flight",
}
MOST_PER_PAGE = 1_000

_MARKED: dict[Mark, Q] = {
    "failed": Q(status__in=[CallStatus.ERROR, CallStatus.CUT]),
    "possibly_billed": Q(status__in=[CallStatus.CUT, CallStatus.CANCELLED]),
    "estimated": Q(basis=Basis.ESTIMATED) & ~Q(status=CallStatus.OPEN),
    "guessed": Q(guessed=True),
    # As a subquery it is read from the small index of open calls, whatever the order.
    "open": Q(id__in=Call.objects.filter(status=CallStatus.OPEN).values("id")),
}


class CallQuery(Scope):
    task: Id | None = Field(default=None, description="A `task_id`.")
    only: Mark | None = None
    before: Id | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=50, ge=1, le=MOST_PER_PAGE)


def calls_in(scope: Scope) -> QuerySet[Call]:
    calls = Call.objects.filter(**scope.equalities())
    window = scope.window()
    if window.start is not None:
        calls = calls.filter(started_at__gte=time_of(window.start))
    if window.end is not None:
        calls = calls.filter(started_at__lt=time_of(window.end))
    return calls


def newest_first(query: CallQuery) -> QuerySet[Call]:
    """Ids and start times grow together. Each order suits the index that the filters can use."""
    calls = calls_in(query)
    if query.only:
        calls = calls.filter(_MARKED[query.only])
    if query.task is not None:
        calls = calls.filter(task_id=query.task)
    if query.batch is not None or query.task is not None:
        return (calls if query.before is None else calls.filter(id__lt=query.before)).order_by("-id")
    if query.before is not None:
        moment = Subquery(Call.objects.filter(id=query.before).values("started_at"))
        calls = calls.filter(Q(started_at__lt=moment) | Q(id__lt=query.before), started_at__lte=moment)
    return calls.order_by("-started_at", "-id")


@dataclass(frozen=True, slots=True)
class Page:
    calls: list[Call]
    next: int | None


def read_page(query: CallQuery) -> Page:
    calls = list(newest_first(query)[: query.limit + 1])
    return Page(calls[: query.limit], calls[-2].id if len(calls) > query.limit else None)


def every_call(query: CallQuery) -> Iterator[Call]:
    """A page at a time, so that no cursor stays open while the reader takes its time."""
    while True:
        page = read_page(query.model_copy(update={"limit": MOST_PER_PAGE}))
        yield from page.calls
        if page.next is None:
            return
        query = query.model_copy(update={"before": page.next})


class LedgerRow(BaseModel):
    """Money is a decimal string in USD."""

    id: int
    started_at: datetime
    batch: int
    task_id: int
    attempt_id: int
    key: int = Field(description="0 for work sent without a key.")
    purpose: Purpose
    provider: str
    model: str
    kind: str
    status: CallStatus
    http_status: int | None
    duration_ms: int
    input_tokens: int = Field(description="With the cached ones.")
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int = Field(description="With the reasoning ones.")
    reasoning_tokens: int
    cost: str | None = Field(description="Null while the call is in flight.")
    possibly_billed: str = Field(description="The most that a cut call may have cost beyond `cost`.")
    reserved: str
    basis: Basis
    price_level: str
    guessed: bool
    rates: dict[str, str] = Field(description="The price applied, per million tokens.")
    raw_usage: str = Field(description="The provider's usage object, as JSON text.")
    error: str


class LedgerPage(BaseModel):
    calls: list[LedgerRow]
    next: int | None = Field(description="Pass it as `before` for older calls. Null on the last page.")


def row_of(call: Call) -> LedgerRow:
    return LedgerRow(
        id=call.id,
        started_at=call.started_at,
        batch=call.batch_id,
        task_id=call.task_id,
        attempt_id=call.attempt_id,
        key=call.api_key_id,
        purpose=Purpose(call.purpose),
        provider=call.provider,
        model=call.model,
        kind=call.kind,
        status=CallStatus(call.status),
        http_status=call.http_status,
        duration_ms=call.duration_ms,
        input_tokens=call.prompt_tokens,
        cache_read_tokens=call.cache_read_tokens,
        cache_write_tokens=call.cache_write_tokens,
        output_tokens=call.output_tokens,
        reasoning_tokens=call.reasoning_tokens,
        cost=None if call.status == CallStatus.OPEN else to_usd(call.cost),
        possibly_billed=to_usd(call.held),
        reserved=to_usd(call.reserved),
        basis=Basis(call.basis),
        price_level=call.price_level,
        guessed=call.guessed,
        rates=json.loads(call.rates),
        raw_usage=call.raw_usage,
        error=call.error,
    )


def ledger_page(query: CallQuery) -> LedgerPage:
    page = read_page(query)
    return LedgerPage(calls=[row_of(call) for call in page.calls], next=page.next)
