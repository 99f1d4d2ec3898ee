"""What goes into a ledger row, before the call and after it."""

import re
from dataclasses import dataclass
from datetime import datetime

from dispatch.models import Basis, CallStatus, Purpose
from dispatch.wire.errors import ProviderError
from dispatch.wire.reply import Reply
from router.money import Nanos
from router.policy.tokens import estimate_tokens
from router.pricing.tariff import Bill, Tokens
from router.registry.catalog import Entry

# An image is billed by its pixels, whatever bytes it takes in the request: up to about this many tokens.
TOKENS_PER_IMAGE = 50_000
_IMAGE = re.compile(rb'"image_url":\{[^{}]*\}')


@dataclass(slots=True)
class Account:
    """Whose money a call spends."""

    batch_id: int
    api_key_id: int  # 0 for none
    task_id: int
    attempt_id: int
    kind: str


@dataclass(slots=True)
class CallStart:
    account: Account
    runner: int
    purpose: Purpose
    entry: Entry
    input_bound: int  # no more input tokens than this can be billed
    input_estimate: int
    output_limit: int
    keeps_text: bool = True  # a provider's error may quote the prompt
    earmarked: Nanos = 0  # room under every cap that it must leave for tasks that are further along


@dataclass(slots=True)
class Ticket:
    """An admitted call: its row is committed and its worst case is reserved."""

    id: int
    account: Account
    provider: str
    model: str
    started_at: datetime
    reserved: Nanos


@dataclass(slots=True)
class CallEnd:
    ticket: Ticket
    status: CallStatus
    tokens: Tokens
    bill: Bill
    basis: Basis
    held: Nanos = 0
    http_status: int | None = None
    duration_ms: int = 0
    raw_usage: str = ""
    error: str = ""
    wait_until: float = 0.0  # the provider asked for no calls before this time


def input_bound(body: bytes) -> int:
    """A token is at least a byte, so the request's size bounds its input."""
    text, images = _IMAGE.subn(b"", body)
    return len(text) + TOKENS_PER_IMAGE * images


def end_of(
    start: CallStart,
    ticket: Ticket,
    reply: Reply,
    seconds: float,
    error: ProviderError | None = None,
    *,
    cancelled: bool = False,
) -> CallEnd:
    """Costs a call from what its provider said, and estimates only where it said nothing."""
    usage = reply.usage
    refused = error is not None and not error.maybe_billed and not reply.has_content
    cut = usage is None and (cancelled or (error is not None and not refused))
    if usage is not None:
        tokens, basis = usage.tokens, Basis.COMPUTED
    elif refused:
        tokens, basis = Tokens(), Basis.COMPUTED
    else:
        tokens, basis = _estimate(start, reply), Basis.ESTIMATED
    bill = start.entry.tariff.bill(tokens, ticket.started_at)
    if usage is not None and usage.reported_cost is not None:
        bill, basis = Bill(usage.reported_cost, bill.rates, bill.level, False), Basis.REPORTED
    elif usage is not None and not any(tokens):
        bill, basis = Bill(0, bill.rates, bill.level, False), Basis.REPORTED
    elif basis == Basis.ESTIMATED and bill.cost > ticket.reserved:
        bill = Bill(ticket.reserved, bill.rates, bill.level, bill.guessed)

    if cancelled:
        status = CallStatus.CANCELLED
    elif cut:
        status = CallStatus.CUT
    else:
        status = CallStatus.OK if error is None else CallStatus.ERROR
    most = ticket.reserved
    if cut and error is not None and error.status is not None and reply.http_status == 200:
        # The provider itself ended the answer with an error, so it is not still writing.
        written = min(start.output_limit, len(_written(reply).encode()) + len(reply.reasoning.encode()))
        most = min(most, start.entry.tariff.worst_case(start.input_bound, written, ticket.started_at).cost)
    return CallEnd(
        ticket,
        status,
        tokens,
        bill,
        basis,
        held=max(0, most - bill.cost) if cut else 0,
        http_status=reply.http_status or None,
        duration_ms=round(seconds * 1000),
        raw_usage=usage.raw if usage else "",
        error=error.message if error and start.keeps_text else "",
    )


def _estimate(start: CallStart, reply: Reply) -> Tokens:
    reasoning = estimate_tokens(reply.reasoning) if reply.reasoning else 0
    output = min(start.output_limit, reasoning + estimate_tokens(_written(reply)))
    return Tokens(input=start.input_estimate, output=output, reasoning=min(reasoning, output))


def _written(reply: Reply) -> str:
    return reply.text + "".join(call.name + call.arguments for call in reply.tool_calls)
