"""Prometheus metrics. They are read from the database, so any process reports the whole installation."""

from collections.abc import Iterator

from django.db.models import Count, Sum
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from dispatch.costs.rollups import group, read_cells
from dispatch.costs.scope import Scope
from dispatch.ledger.meters import day_meter, read_meters
from dispatch.models import Batch, BatchStatus, Call, CallStatus
from router.models import Notice
from router.money import NANOS_PER_USD
from router.registry.catalog import current_catalog

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4

_BY_MODEL = ("provider", "model")
_TOKENS = ("input", "cache_read", "cache_write", "output")
# Repricing can lower a cost, which a counter would read as a restart. So these are gauges.
_COSTS = {
    "cost": ("swarm_cost_usd", "What all closed calls cost."),
    "estimated_cost": ("swarm_estimated_cost_usd", "The part of the cost with estimated token counts."),
    "guessed_cost": ("swarm_guessed_cost_usd", "The part of the cost with a guessed price."),
    "held": ("swarm_possibly_billed_usd", "The most that cut calls may have cost besides."),
}
_COUNTS = {
    "calls": ("swarm_calls", "Closed calls."),
    "errors": ("swarm_call_errors", "Calls that failed or were cut."),
    "reasoning_tokens": ("swarm_reasoning_tokens", "The part of the output tokens spent on reasoning."),
}


def exposition() -> bytes:
    return generate_latest(_Installation())


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _ledger()
        yield from _work()
        yield from _health()


def _ledger() -> Iterator[Metric]:
    cells = read_cells(Scope())
    providers: dict[str | int, str] = {cell.model: cell.provider for cell in cells}
    counts = {field: CounterMetricFamily(*about, labels=_BY_MODEL) for field, about in _COUNTS.items()}
    costs = {field: GaugeMetricFamily(*about, labels=_BY_MODEL) for field, about in _COSTS.items()}
    seconds = CounterMetricFamily(
        "swarm_call_seconds", "Time taken by calls that succeeded.", labels=_BY_MODEL
    )
    tokens = CounterMetricFamily("swarm_tokens", "Tokens; types do not overlap.", labels=[*_BY_MODEL, "type"])
    for model, sums in group(cells, "model").items():
        labels = [providers[model], str(model)]
        for field, counter in counts.items():
            counter.add_metric(labels, getattr(sums, field))
        for field, gauge in costs.items():
            gauge.add_metric(labels, getattr(sums, field) / NANOS_PER_USD)
        seconds.add_metric(labels, sums.duration_ms / 1000)
        for type_ in _TOKENS:
            tokens.add_metric([*labels, type_], getattr(sums, f"{type_}_tokens"))
    yield from (*counts.values(), seconds, tokens, *costs.values())


def _work() -> Iterator[Metric]:
    in_flight = Call.objects.filter(status=CallStatus.OPEN).aggregate(
        calls=Count("id"), reserved=Sum("reserved", default=0)
    )
    yield GaugeMetricFamily(
        "swarm_calls_in_flight", "Calls that have left and not ended.", in_flight["calls"]
    )
    yield GaugeMetricFamily(
        "swarm_reserved_usd", "The worst case of the calls in flight.", in_flight["reserved"] / NANOS_PER_USD
    )
    states = (BatchStatus.RUNNING, BatchStatus.PAUSED)
    unfinished = list(Batch.objects.filter(status__in=states, is_gateway=False).defer("options"))
    batches = GaugeMetricFamily("swarm_batches", "Unfinished batches.", labels=["status"])
    for status in states:
        batches.add_metric([status.value], sum(batch.status == status for batch in unfinished))
    tasks = GaugeMetricFamily("swarm_tasks", "Unfinished tasks.", labels=["status"])
    tasks.add_metric(["waiting"], sum(batch.waiting for batch in unfinished))
    tasks.add_metric(["running"], sum(batch.running for batch in unfinished))
    yield from (batches, tasks)


def _health() -> Iterator[Metric]:
    catalog = current_catalog()
    [today] = read_meters([day_meter(timezone.now().date())]).values()
    yield GaugeMetricFamily(
        "swarm_today_usd", "What counts against the daily limit.", today.committed / NANOS_PER_USD
    )
    if (limit := catalog.preferences.daily_limit) is not None:
        yield GaugeMetricFamily("swarm_daily_limit_usd", "The daily limit.", float(limit))
    paused = GaugeMetricFamily("swarm_provider_paused", "1 while it is paused.", labels=["provider"])
    for provider in catalog.providers.values():
        if provider.connected:
            paused.add_metric([provider.key], bool(provider.paused))
    yield paused
    yield GaugeMetricFamily("swarm_notices", "Notices that need attention.", Notice.objects.count())
