"""Closes ledger rows: of calls that ended, and of calls whose process died."""

from collections.abc import Sequence
from typing import cast

from dispatch.ledger.entries import Account, CallEnd, Ticket
from dispatch.ledger.throttles import Throttles
from dispatch.ledger.totals import Totals
from dispatch.ledger.writer import Phase, Step
from dispatch.models import Basis, Call, CallStatus
from router.pricing.tariff import Bill, Level, Tokens
from router.registry.catalog import current_catalog
from router.storage.clock import Transaction
from router.storage.rows import Columns

_CLOSED = Columns(
    Call,
    *("id", "status", "http_status", "duration_ms"),
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens"),
    *("cost", "held", "basis", "price_level", "guessed", "rates", "raw_usage", "error"),
)


def settle(transaction: Transaction, ends: Sequence[CallEnd]) -> None:
    totals = Totals()
    for end in ends:
        totals.settle(end)
    write_ends(ends)
    totals.write(transaction)
    if waits := [end for end in ends if end.wait_until]:
        throttles = Throttles(transaction.now.timestamp())
        for end in waits:
            throttles.hold(end.ticket.provider, end.wait_until)
        throttles.save()


SETTLE: Step[CallEnd, None] = Step(Phase.SETTLE, settle)


def write_ends(ends: Sequence[CallEnd]) -> None:
    _CLOSED.update(
        [
            (
                *(end.ticket.id, end.status.value, end.http_status, end.duration_ms, *end.tokens),
                *(end.bill.cost, end.held, end.basis.value, end.bill.level, end.bill.guessed, end.bill.rates),
                *(end.raw_usage, end.error),
            )
            for end in ends
        ]
    )


def settle_abandoned(transaction: Transaction, runner: int) -> None:
    """Closes a dead runner's open calls as possibly billed: their input is costed, and the rest is held."""
    entries = current_catalog().entries
    ends = []
    for call in Call.objects.filter(status=CallStatus.OPEN, runner=runner):
        tokens = Tokens(input=call.input_tokens)
        entry = entries.get(call.model)
        cost = min(call.reserved, entry.tariff.bill(tokens, call.started_at).cost) if entry else call.reserved
        ends.append(
            CallEnd(
                ticket_of(call),
                CallStatus.CUT,
                tokens,
                Bill(cost, call.rates, cast(Level, call.price_level), call.guessed),
                Basis.ESTIMATED,
                held=call.reserved - cost,
                error="The process stopped during this call. It was possibly billed.",
            )
        )
    settle(transaction, ends)


def ticket_of(call: Call) -> Ticket:
    account = Account(call.batch_id, call.api_key_id, call.task_id, call.attempt_id, call.kind)
    return Ticket(call.id, account, call.provider, call.model, call.started_at, call.reserved)
