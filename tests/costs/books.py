"""Calls written through the ledger's own admission and settlement, at whatever time a test names."""

from collections import Counter
from datetime import UTC, datetime

from django.db import connection
from django.utils import timezone

from dispatch.ledger.admission import admit
from dispatch.ledger.entries import Account, CallEnd, CallStart
from dispatch.ledger.meters import meters_of
from dispatch.ledger.settlement import settle
from dispatch.models import Attempt, Basis, Batch, Call, CallStatus, DailySpend, Meter, Purpose, Spend, Task
from router.pricing.tariff import Tokens
from router.registry.catalog import current_catalog
from router.registry.importing import import_registry
from router.storage.clock import ordered

PRICE = {"input": "2", "cacheRead": "0.2", "cacheWrite": "2.5", "output": "10"}
MILLION = 1_000_000


def day(number, hour=12):
    return datetime(2026, 3, number, hour, tzinfo=UTC)


def register(provider, *models):
    """The address is never called: these tests write the ledger themselves."""
    listed = [{"name": model["id"]} | model for model in models]
    import_registry(
        {"providers": {provider: {"baseURL": f"https://{provider}.invalid/v1", "models": listed}}}
    )


def new_batch(name="Nightly", **fields):
    return Batch.objects.create(name=name, options="{}", **fields)


def new_task(batch, kind="general"):
    with ordered() as transaction:
        return Task.objects.create(
            id=transaction.new_id(), batch=batch, position=0, kind=kind, status="done", revision=0
        )


def call(
    model="acme/big",
    tokens=None,
    *,
    at=None,
    batch=None,
    task=None,
    kind="general",
    status="ok",
    reported=None,
    chooser="rules",
    duration_ms=1_000,
    error="",
):
    """A new attempt with one call, which becomes its task's final answer. By default it costs $0.003."""
    tokens, at = tokens or Tokens(input=1_000, output=100), at or timezone.now()
    task = task or new_task(batch or new_batch(), kind)
    entry = current_catalog().entries[model]
    with ordered() as transaction:
        transaction.now, transaction.db_now = at, connection.ops.adapt_datetimefield_value(at)
        attempt = Attempt.objects.create(id=transaction.new_id(), task=task, model=model, chooser=chooser)
        Task.objects.filter(id=task.id).update(decision=attempt.id)
        account = Account(task.batch_id, task.batch.api_key_id or 0, task.id, attempt.id, task.kind)
        prompt = sum(tokens[:3])
        [ticket] = admit(transaction, [CallStart(account, 1, Purpose.ANSWER, entry, prompt, prompt, 4_000)])
        if status != "open":
            bill, basis, held = entry.tariff.bill(tokens, at), Basis.COMPUTED, 0
            if reported is not None:
                bill, basis = bill._replace(cost=reported, guessed=False), Basis.REPORTED
            if status in ("cut", "cancelled"):
                basis, held = Basis.ESTIMATED, max(0, ticket.reserved - bill.cost)
            end = CallEnd(ticket, CallStatus(status), tokens, bill, basis, held, 200, duration_ms, "", error)
            settle(transaction, [end])
    return Call.objects.get(id=ticket.id)


def assert_totals_equal_the_ledger():
    calls = list(Call.objects.exclude(status="open"))

    def summed(rows, key, amount="cost"):
        sums = Counter()
        for row in rows:
            sums[key(row)] += getattr(row, amount)
        return +sums

    for table, column in ((Attempt, "attempt_id"), (Task, "task_id"), (Batch, "batch_id")):
        expected = summed(calls, lambda call, column=column: getattr(call, column))
        assert summed(table.objects.all(), lambda row: row.id) == expected, table

    for table, hours in ((Spend, 1), (DailySpend, 24)):

        def cell(call, hours=hours):
            return int(call.started_at.timestamp()) // 3600 // hours * hours, call.model

        def stored(amount, table=table):
            return summed(table.objects.all(), lambda row: (row.hour, row.model), amount)

        for amount in ("cost", "held", "input_tokens", "output_tokens"):
            assert stored(amount) == summed(calls, cell, amount), (table, amount)
        assert stored("calls") == Counter(map(cell, calls))
        assert stored("guessed_cost") == summed([call for call in calls if call.guessed], cell)
        assert stored("estimated_cost") == summed([call for call in calls if call.basis == "estimated"], cell)

    committed = Counter()
    for each in calls:
        for meter in meters_of(each.batch_id, each.api_key_id, each.started_at.date()):
            committed[meter] += each.cost + each.held
    assert summed(Meter.objects.all(), lambda meter: meter.name, "committed") == +committed
