"""What routing saved against sending every task to the strongest model. It can only be an estimate.

The strongest model is taken to use the tokens of each task's final answer, and to need no second attempt.
So whatever retries, escalations and auditions cost counts against routing. A pinned task saves nothing.
"""

import random
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from dispatch.costs.calls import calls_in
from dispatch.costs.scope import Scope
from dispatch.models import CallStatus, Purpose
from router.money import Nanos
from router.pricing.tariff import Tokens
from router.registry.catalog import Catalog, Entry
from router.storage.rows import among, select

SAMPLE_SIZE = 2_000
_MOST_DRAWS = 20_000


@dataclass(frozen=True, slots=True)
class Savings:
    strongest: Entry
    saved: Nanos  # below zero where routing cost more
    baseline: Nanos
    sampled: bool

    @property
    def share(self) -> float:
        return self.saved / self.baseline


class _Call(NamedTuple):
    model: str
    cost: Nanos
    status: str
    purpose: str
    chooser: str | None  # None once its batch is gone
    final: bool | None  # whether its attempt gave the task's answer
    tokens: Tokens


def strongest(catalog: Catalog) -> Entry | None:
    """Of the paid models that can be called now. Among equals the cheaper, which claims less."""
    paid = [e for e in catalog.entries.values() if not e.card.unavailable and e.card.output_price]
    return max(paid, key=lambda entry: (entry.card.strength, -entry.card.output_price), default=None)


def estimate_savings(catalog: Catalog, scope: Scope, calls: int, cost: Nanos) -> Savings | None:
    """`calls` and `cost` are the scope's totals. A long ledger is sampled, and scaled up to them."""
    entry = strongest(catalog)
    if entry is None or not calls:
        return None
    sample = _read(_draw(scope, calls))
    if not sample:
        return None
    now = timezone.now()
    saved = sum(_on_strongest(entry, now, call) - call.cost for call in sample) * calls // len(sample)
    return Savings(entry, saved, cost + saved, calls > SAMPLE_SIZE) if cost + saved > 0 else None


def _draw(scope: Scope, calls: int) -> list[int]:
    """Ids have gaps, but each that is drawn from their range gives every call the same chance."""
    ids = calls_in(scope).values_list("id", flat=True)
    if calls <= SAMPLE_SIZE:
        return list(ids.order_by("started_at"))
    span = range(ids.earliest("started_at", "id"), ids.latest("started_at", "id") + 1)
    draws = min(len(span), len(span) * SAMPLE_SIZE // calls, _MOST_DRAWS)
    return random.Random(0).sample(span, draws)


def _read(ids: list[int]) -> list[_Call]:
    rows = select(
        "SELECT c.model, c.cost, c.status, c.purpose, a.chooser, t.decision = c.attempt_id, c.input_tokens, "
        "c.cache_read_tokens, c.cache_write_tokens, c.output_tokens FROM dispatch_call c "
        "LEFT JOIN dispatch_attempt a ON a.id = c.attempt_id LEFT JOIN dispatch_task t ON t.id = c.task_id "
        f"WHERE c.id IN {among(ids)} AND c.status <> 'open'"
    )
    return [_Call._make((*row[:6], Tokens(*row[6:]))) for row in rows]


def _on_strongest(entry: Entry, now: datetime, call: _Call) -> Nanos:
    if call.chooser in ("pinned", None):
        return call.cost
    if not call.final or call.status != CallStatus.OK:
        return 0
    if call.purpose == Purpose.JUDGE or call.model == entry.card.name:
        return call.cost
    return entry.tariff.bill(call.tokens, now).cost
