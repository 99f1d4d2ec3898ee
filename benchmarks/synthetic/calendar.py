"""When the work of a synthetic history arrives, and in which batches."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.utils import timezone

from benchmarks.synthetic.cast import KEYS, THEMES, Theme, registry
from benchmarks.synthetic.outcomes import Simulator
from dispatch.batches.status import recount
from dispatch.intake.spec import BatchOptions, dump_options
from dispatch.keys import KeySpec, create_key
from dispatch.models import Batch, BatchStatus
from router.registry.importing import import_registry

BIG_BATCH = 50_000
_TASKS_AT_ONCE = 1_000
_CALLS_PER_TASK = 1.12  # with retries and escalations; a little high, and the shortfall is made up at the end


@dataclass(eq=False)
class Planned:
    name: str
    themes: tuple[Theme, ...]
    key: int
    is_gateway: bool = False
    batch: Batch | None = None


Arrival = tuple[datetime, Planned, int]  # and how many tasks


def fill(calls: int, days: int, seed: int) -> int:
    """Returns the number of calls, which is at least `calls`."""
    chance, now = random.Random(seed), timezone.now()
    import_registry(registry())
    keys = [create_key(KeySpec.model_validate({"name": name})).id for name in KEYS]
    simulator = Simulator(chance)
    tasks = round(calls / _CALLS_PER_TASK)
    arrivals = [*_turns(chance, now, days, keys, tasks // 2), *_batches(chance, now, days, keys, tasks // 2)]
    for moment, planned, count in sorted(arrivals, key=lambda arrival: arrival[0]):
        simulator.run(_open(planned, moment), planned.themes, count, moment)
    last = Planned("Mixed backlog", THEMES, 0)
    while (short := calls - simulator.calls) > 0:
        simulator.run(_open(last, now), THEMES, min(short, _TASKS_AT_ONCE), now)
    for batch in Batch.objects.only("id"):
        recount(batch.id)
    Batch.objects.update(status=BatchStatus.DONE)
    return simulator.calls


def _turns(chance: random.Random, now: datetime, days: int, keys: list[int], tasks: int) -> list[Arrival]:
    """Busier by day than by night, and growing."""
    hours = [now - timedelta(hours=back) for back in range(days * 24, 0, -1)]
    weights = [
        (1.4 + math.sin((hour.hour - 8) * math.pi / 12)) * (1 + place / len(hours)) * chance.uniform(0.7, 1.3)
        for place, hour in enumerate(hours)
    ]
    counts = Counter(zip(chance.choices(hours, weights, k=tasks), chance.choices(keys, k=tasks), strict=True))
    daily: dict[tuple[date, int], Planned] = {}
    arrivals = []
    for (hour, key), count in counts.items():
        name = f"Gateway, {KEYS[keys.index(key)]}, {hour.date()}"
        arrivals.append((hour, daily.setdefault((hour.date(), key), Planned(name, THEMES, key, True)), count))
    return arrivals


def _batches(chance: random.Random, now: datetime, days: int, keys: list[int], tasks: int) -> list[Arrival]:
    big = min(BIG_BATCH, tasks // 4)
    arrivals = _spread(Planned("Catalogue sweep", THEMES, 0), big, now - timedelta(days=min(2, days / 2)))
    left, number = tasks - big, 0
    while left > 0:
        size = min(left, math.ceil(chance.lognormvariate(0, 1.2) * tasks / 1_000))
        theme, number, left = chance.choice(THEMES), number + 1, left - size
        planned = Planned(f"{theme.name} {number}", (theme,), chance.choice([0, 0, keys[-1]]))
        arrivals += _spread(planned, size, now - timedelta(hours=chance.uniform(2, days * 24)))
    return arrivals


def _spread(planned: Planned, tasks: int, start: datetime) -> list[Arrival]:
    return [
        (start + timedelta(seconds=done / 20), planned, min(_TASKS_AT_ONCE, tasks - done))
        for done in range(0, tasks, _TASKS_AT_ONCE)
    ]


def _open(planned: Planned, moment: datetime) -> Batch:
    if planned.batch is None:
        planned.batch = Batch.objects.create(
            name=planned.name,
            is_gateway=planned.is_gateway,
            options=dump_options(BatchOptions(name=planned.name, mode="direct")),
            api_key_id=planned.key or None,
            checks_trusted=True,
        )
        planned.batch.created_at = moment
    return planned.batch
