"""Every total that is kept beside the ledger, moved in the same transaction as the rows it sums."""

from collections import defaultdict
from operator import add
from typing import TypeVar

from dispatch.ledger.entries import CallEnd
from dispatch.ledger.meters import Balance, meters_of, move_meters
from dispatch.models import Attempt, Basis, Batch, CallStatus, DailySpend, Spend, Task
from router.storage.clock import Transaction
from router.storage.rows import Columns, among, execute

_ROLLUP = (
    *("hour", "batch_id", "api_key_id", "provider", "model", "kind"),
    *("calls", "errors", "duration_ms", "input_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("output_tokens", "reasoning_tokens", "cost", "estimated_cost", "guessed_cost", "held"),
)
_SPEND = Columns(Spend, *_ROLLUP)
_DAILY_SPEND = Columns(DailySpend, *_ROLLUP)
_USAGE = ("cost", "input_tokens", "output_tokens")
_ATTEMPTS = Columns(Attempt, "id", *_USAGE)
_TASKS = Columns(Task, "id", *_USAGE, "revision")
_BATCHES = Columns(Batch, "id", "cost")

_Sums = tuple[int, ...]
_Cell = tuple[int, int, int, str, str, str]
Key = TypeVar("Key")


class Totals:
    """Changes to the totals, gathered over many calls and written at once."""

    def __init__(self) -> None:
        self._meters: defaultdict[str, Balance] = defaultdict(Balance)
        self._spend: dict[_Cell, _Sums] = {}
        self._attempts: dict[int, _Sums] = {}
        self._tasks: dict[int, _Sums] = {}
        self._batches: defaultdict[int, int] = defaultdict(int)
        self._estimated: list[int] = []

    def settle(self, end: CallEnd) -> None:
        """Counts a call that has just closed, and frees its reservation."""
        self._count(end, sign=1, freed=end.ticket.reserved)

    def replace(self, old: CallEnd, new: CallEnd) -> None:
        """Counts a closed call anew, as when it is repriced."""
        self._count(old, sign=-1, freed=0)
        self._count(new, sign=1, freed=0)

    def write(self, transaction: Transaction) -> None:
        move_meters(self._meters)
        _SPEND.accumulate([(*cell, *sums) for cell, sums in self._spend.items()], keys=6)
        days: dict[_Cell, _Sums] = {}
        for cell, sums in self._spend.items():
            _add(days, (cell[0] - cell[0] % 24, *cell[1:]), sums, 1)
        _DAILY_SPEND.accumulate([(*cell, *sums) for cell, sums in days.items()], keys=6)
        _ATTEMPTS.update([(key, *sums) for key, sums in self._attempts.items()], adding=_USAGE)
        _TASKS.update(
            [(key, *sums, transaction.revision) for key, sums in self._tasks.items()], adding=_USAGE
        )
        _BATCHES.update(list(self._batches.items()), adding=["cost"])
        if self._estimated:
            execute(f"UPDATE dispatch_attempt SET cost_estimated = TRUE WHERE id IN {among(self._estimated)}")

    def _count(self, end: CallEnd, *, sign: int, freed: int) -> None:
        ticket, tokens, cost = end.ticket, end.tokens, end.bill.cost
        account = ticket.account
        for name in meters_of(account.batch_id, account.api_key_id, ticket.started_at.date()):
            meter = self._meters[name]
            meter.committed += sign * (cost + end.held)
            meter.reserved -= freed

        succeeded = end.status == CallStatus.OK
        failed = not succeeded and end.status != CallStatus.CANCELLED
        estimated_cost = cost if end.basis == Basis.ESTIMATED else 0
        guessed_cost = cost if end.bill.guessed else 0
        hour = int(ticket.started_at.timestamp()) // 3600
        cell = (hour, account.batch_id, account.api_key_id, ticket.provider, ticket.model, account.kind)
        duration_ms = end.duration_ms if succeeded else 0
        spend = (1, int(failed), duration_ms, *tokens, cost, estimated_cost, guessed_cost, end.held)
        usage = (cost, tokens.input + tokens.cache_read + tokens.cache_write, tokens.output)
        _add(self._spend, cell, spend, sign)
        _add(self._attempts, account.attempt_id, usage, sign)
        _add(self._tasks, account.task_id, usage, sign)
        self._batches[account.batch_id] += sign * cost
        if sign > 0 and (estimated_cost or guessed_cost):
            self._estimated.append(account.attempt_id)


def _add(sums: dict[Key, _Sums], key: Key, values: _Sums, sign: int) -> None:
    if sign < 0:
        values = tuple(-value for value in values)
    earlier = sums.get(key)
    sums[key] = values if earlier is None else tuple(map(add, earlier, values))
