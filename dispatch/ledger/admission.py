"""Lets calls leave. Checking the caps, reserving and writing the row are one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from dispatch.ledger.entries import CallStart, Ticket
from dispatch.ledger.meters import (
    Balance,
    batch_meter,
    day_meter,
    key_meter,
    meters_of,
    move_meters,
    period_end,
    read_meters,
)
from dispatch.ledger.throttles import Throttles
from dispatch.models import ApiKey, BatchStatus, Call, Pause
from router.money import Nanos, limit_to_nanos
from router.registry.catalog import current_catalog
from router.storage.clock import Transaction
from router.storage.rows import Columns, Row, among, select

_OPENED = Columns(
    Call,
    *("id", "batch_id", "api_key_id", "task_id", "attempt_id", "kind", "runner", "purpose", "provider"),
    *("model", "started_at", "status", "input_tokens", "reserved", "price_level", "guessed", "rates"),
)
# However little is left of a budget, this many calls of one size may be in flight if they fit it.
_ALWAYS_AT_ONCE = 4


@dataclass(frozen=True, slots=True)
class Cap:
    cause: Pause
    meter: str
    limit: Nanos
    resets_at: datetime | None = None
    is_budget: bool = False  # the batch's own, and not its safety cap

    def has_room(self, balance: Balance, needed: Nanos, earmarked: Nanos = 0) -> bool:
        room = self.limit - balance.committed
        if self.is_budget:
            # A crash forfeits what calls in flight have reserved, so they may not hold all that is left.
            room = min(room, max(room // 2, _ALWAYS_AT_ONCE * needed))
        return balance.reserved + earmarked + needed <= room


@dataclass(frozen=True, slots=True)
class Stopped:
    """The batch is not running."""


@dataclass(frozen=True, slots=True)
class Throttled:
    until: float


@dataclass(frozen=True, slots=True)
class OverCap:
    cap: Cap
    committed: Nanos
    needed: Nanos

    @property
    def left(self) -> Nanos:
        return max(0, self.cap.limit - self.committed)

    @property
    def final(self) -> bool:
        """Whether the call would not fit even if every call in flight cost nothing."""
        return self.needed > self.left


Admission = Ticket | Stopped | Throttled | OverCap


def admit(transaction: Transaction, starts: Sequence[CallStart]) -> list[Admission]:
    now = transaction.now
    day = now.date()
    caps, balances = read_caps({start.account.batch_id for start in starts}, day)
    throttles = Throttles(now.timestamp())
    moves: defaultdict[str, Balance] = defaultdict(Balance)
    rows: list[Row] = []

    def decide(start: CallStart) -> Admission:
        account, entry = start.account, start.entry
        if account.batch_id not in caps:
            return Stopped()
        if until := throttles.closed_until(entry.provider.key):
            return Throttled(until)
        worst = entry.tariff.worst_case(start.input_bound, start.output_limit, now)
        refusals = [
            OverCap(cap, balance.committed, worst.cost)
            for cap in caps[account.batch_id]
            if not cap.has_room(balance := balances[cap.meter], worst.cost, start.earmarked)
        ]
        if refusals and worst.cost:
            return max(refusals, key=lambda refusal: refusal.final)

        for cap in caps[account.batch_id]:
            balances[cap.meter].reserved += worst.cost
        for meter in meters_of(account.batch_id, account.api_key_id, day):
            moves[meter].reserved += worst.cost
        throttles.take(entry.provider, start.input_estimate + start.output_limit)
        ticket = Ticket(transaction.new_id(), account, entry.provider.key, entry.card.name, now, worst.cost)
        rows.append(
            (
                *(ticket.id, account.batch_id, account.api_key_id, account.task_id, account.attempt_id),
                *(account.kind, start.runner, start.purpose.value, ticket.provider, ticket.model),
                *(transaction.db_now, "open", start.input_estimate),
                *(worst.cost, worst.level, worst.guessed, worst.rates),
            )
        )
        return ticket

    admissions = [decide(start) for start in starts]
    _OPENED.insert(rows)
    move_meters(moves)
    throttles.save()
    return admissions


def read_caps(batch_ids: set[int], day: date) -> tuple[dict[int, list[Cap]], dict[str, Balance]]:
    """The caps of those batches that may make calls, and what stands against each cap's meter."""
    daily_limit = current_catalog().preferences.daily_limit
    shared = []
    if daily_limit is not None:
        resets_at = period_end(ApiKey.Period.DAY, day)
        shared.append(Cap(Pause.DAILY_LIMIT, day_meter(day), limit_to_nanos(daily_limit), resets_at))
    rows = select(
        'SELECT b.id, b.cap, b.budget, b.cost, k.id, k."limit", k.period FROM dispatch_batch b '
        "LEFT JOIN dispatch_apikey k ON k.id = b.api_key_id "
        f"WHERE b.id IN {among(list(batch_ids))} AND (b.status = %s OR b.is_gateway)",
        [BatchStatus.RUNNING.value],
    )
    caps: dict[int, list[Cap]] = {}
    without_budget: dict[str, Nanos] = {}
    for batch_id, cap, budget, cost, key_id, key_limit, period in rows:
        own = caps[batch_id] = []
        if cap is not None:
            own.append(Cap(Pause.BUDGET, batch_meter(batch_id), cap, is_budget=budget is not None))
            if budget is None:
                without_budget[batch_meter(batch_id)] = cost
        if key_limit is not None:
            own.append(
                Cap(Pause.KEY_LIMIT, key_meter(key_id, period, day), key_limit, period_end(period, day))
            )
        own += shared
    balances = read_meters({cap.meter for each in caps.values() for cap in each})
    # The safety cap guards against a wrong quote, so it counts costs and not what cut calls hold.
    for meter, cost in without_budget.items():
        balances[meter].committed = cost
    return caps, balances
