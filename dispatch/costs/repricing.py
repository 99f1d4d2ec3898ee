"""Costs past calls anew, at the prices that the registry now holds for the times when they ran.

Nothing changes until a preview is confirmed. Costs that a provider reported are facts, and stay.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any, NamedTuple, Self, cast

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from dispatch.costs.calls import calls_in
from dispatch.costs.scope import Scope
from dispatch.ledger.entries import CallEnd
from dispatch.ledger.settlement import ticket_of, write_ends
from dispatch.ledger.totals import Totals
from dispatch.models import Attempt, Basis, Call, CallStatus, Repricing
from router.errors import BadInput, Conflict
from router.money import Nanos
from router.pricing.tariff import Bill, Level, Tokens
from router.registry.catalog import Catalog, current_catalog
from router.storage.clock import Transaction, ordered

_CALLS_PER_READ = 10_000
_CALLS_PER_TRANSACTION = 400
_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")


class Change(NamedTuple):
    calls: int = 0
    before: Nanos = 0
    after: Nanos = 0

    @property
    def difference(self) -> Nanos:
        return self.after - self.before


class Changes(dict[str, Change]):
    """By model."""

    @classmethod
    def of(cls, record: Repricing) -> Self:
        return cls({model: Change(*values) for model, values in record.changes.items()})

    def count(self, model: str, before: Nanos, after: Nanos) -> None:
        so_far = self.get(model, Change())
        self[model] = Change(so_far.calls + 1, so_far.before + before, so_far.after + after)

    def lines(self) -> list[tuple[str, Change]]:
        return sorted(self.items(), key=lambda line: (-abs(line[1].difference), line[0]))

    def total(self) -> Change:
        return Change(*map(sum, zip(*self.values(), strict=True)))


class Proposal(NamedTuple):
    changes: Changes
    reported: int  # calls left alone, since their provider said what they cost
    unlisted: int  # calls left alone, since their model has left the registry
    confirmation: str  # names these prices and these calls


def propose(scope: Scope) -> Proposal:
    catalog = current_catalog()
    last_call = Call.objects.aggregate(last=Max("id", default=0))["last"]
    changes, reported, unlisted = Changes(), 0, 0
    for rows in _read(scope, last_call):
        for row in rows:
            if row.basis == Basis.REPORTED:
                reported += 1
            elif row.model not in catalog.entries:
                unlisted += 1
            elif bill := _new_bill(catalog, row):
                changes.count(row.model, row.cost, bill.cost)
    return Proposal(changes, reported, unlisted, _confirmation(catalog, scope, last_call))


def confirm(
    scope: Scope, confirmation: str, by: str, progress: Callable[[int], object] = lambda _: None
) -> Repricing:
    """Applies what was proposed. `progress` is told how many more calls have been repriced."""
    parts = re.fullmatch(r"([0-9]{1,18})-[0-9a-f]+", confirmation)
    if parts is None:
        raise BadInput("This is not one that a preview gave.", field="confirmation")
    catalog, last_call = current_catalog(), int(parts[1])
    if confirmation != _confirmation(catalog, scope, last_call):
        raise Conflict("The prices, settings or filters have changed since the preview. Preview it again.")
    record = Repricing.objects.create(confirmed_by=by[:200], scope=scope.given())
    for rows in _read(scope, last_call):
        stale = [row.id for row in rows if _new_bill(catalog, row)]
        for start in range(0, len(stale), _CALLS_PER_TRANSACTION):
            ids = stale[start : start + _CALLS_PER_TRANSACTION]
            with ordered() as transaction:
                locked = time.monotonic()
                _reprice(transaction, catalog, ids, record)
            progress(len(ids))
            # SQLite has no queue for its lock, so running batches get their turn only if it is left free.
            time.sleep(time.monotonic() - locked)
    record.finished = True
    record.save(update_fields=["finished"])
    return record


def past_repricings(limit: int = 50) -> list[Repricing]:
    return list(Repricing.objects.order_by("-id")[:limit])


def _confirmation(catalog: Catalog, scope: Scope, last_call: int) -> str:
    previewed = repr((catalog.revision, scope.window(), scope.equalities()))
    return f"{last_call}-{blake2b(previewed.encode(), digest_size=8).hexdigest()}"


def _read(scope: Scope, last_call: int) -> Iterator[list[Any]]:
    """The closed calls in scope, as light rows with a Call's attribute names."""
    calls = calls_in(scope).filter(id__lte=last_call).exclude(status=CallStatus.OPEN).order_by("id")
    columns = ("id", "model", "started_at", "basis", "cost", "guessed", "rates", *_TOKENS)
    after = 0
    while rows := list(calls.filter(id__gt=after).values_list(*columns, named=True)[:_CALLS_PER_READ]):
        yield rows
        after = rows[-1].id


def _tokens(call: Call) -> Tokens:
    return Tokens(
        call.input_tokens,
        call.cache_read_tokens,
        call.cache_write_tokens,
        call.output_tokens,
        call.reasoning_tokens,
    )


def _new_bill(catalog: Catalog, call: Call) -> Bill | None:
    """None where the call stays as it is."""
    entry = catalog.entries.get(call.model)
    if entry is None or call.basis == Basis.REPORTED:
        return None
    bill = entry.tariff.bill(_tokens(call), call.started_at)
    # At the same rates an estimate can still differ from its bill, having been held to its reservation.
    same_cost = bill.cost == call.cost or bill.rates == call.rates
    return None if same_cost and (bill.guessed == call.guessed or not call.cost) else bill


def _reprice(transaction: Transaction, catalog: Catalog, ids: Sequence[int], record: Repricing) -> None:
    """Reads the calls again under the lock, so that two repricings at once move no total twice."""
    totals, changes, ends = Totals(), Changes.of(record), []
    for call in Call.objects.filter(id__in=ids):
        if bill := _new_bill(catalog, call):
            old = _end_of(call)
            cut = call.status in (CallStatus.CUT, CallStatus.CANCELLED)
            ends.append(replace(old, bill=bill, held=max(0, call.reserved - bill.cost) if cut else 0))
            totals.replace(old, ends[-1])
            changes.count(call.model, call.cost, bill.cost)
    write_ends(ends)
    totals.write(transaction)
    _clear_marks(Attempt.objects.filter(id__in={end.ticket.account.attempt_id for end in ends}))
    record.changes = changes
    record.save(update_fields=["changes"])


def _end_of(call: Call) -> CallEnd:
    return CallEnd(
        ticket_of(call),
        CallStatus(call.status),
        _tokens(call),
        Bill(call.cost, call.rates, cast(Level, call.price_level), call.guessed),
        Basis(call.basis),
        held=call.held,
        http_status=call.http_status,
        duration_ms=call.duration_ms,
        raw_usage=call.raw_usage,
        error=call.error,
    )


def _clear_marks(attempts: QuerySet[Attempt]) -> None:
    """An attempt's cost is no longer an estimate once a real price has replaced its last guess."""
    calls = Call.objects.filter(task_id=OuterRef("task_id"), attempt_id=OuterRef("id"), cost__gt=0)
    uncertain = Exists(calls.filter(Q(basis=Basis.ESTIMATED) | Q(guessed=True)))
    attempts.filter(~uncertain, cost_estimated=True).update(cost_estimated=False)
