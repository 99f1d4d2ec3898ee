"""The usage report, as pages, the API, commands and plugins read it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from dispatch.costs.rollups import MOST_BATCHES, Cell, Step, Sums, Timeline, group, read_summary, total
from dispatch.costs.scope import Dimension, Scope, time_of
from dispatch.models import ApiKey
from router.money import to_usd
from router.registry.catalog import Catalog, current_catalog
from router.storage.rows import among, select

NO_KEY = "No key"
_FAVOURED_PROVIDER = "cfgpu"


@dataclass(frozen=True, slots=True)
class Line:
    value: str | int  # what the scope takes to select it
    name: str
    sums: Sums


@dataclass(frozen=True, slots=True)
class Spotlight:
    """The highlighted provider."""

    provider: str
    name: str
    sums: Sums
    share: float  # of all the cost in scope
    models: list[Line]


@dataclass(frozen=True, slots=True)
class Report:
    totals: Sums
    lines: dict[Dimension, list[Line]]  # dearest first
    timeline: Timeline
    spotlight: Spotlight | None


def report(scope: Scope, split: Dimension | None = None) -> Report:
    """Covers closed calls. `split` also divides the cost of each period by that dimension."""
    summary = read_summary(scope, split)
    cells, keys = summary.cells, group(summary.cells, "key")
    names = {"batch": batch_names(summary.batches), "key": key_names()}
    lines: dict[Dimension, list[Line]] = {
        "provider": _lines(cells, "provider"),
        "model": _lines(cells, "model"),
        "kind": _lines(cells, "kind"),
        "batch": [Line(id_, names["batch"][id_], sums) for id_, sums in summary.batches.items()],
        "key": [Line(id_, names["key"].get(id_, f"Key {id_}"), sums) for id_, sums in keys.items()],
    }
    totals = total(cell.sums for cell in cells)
    return Report(totals, lines, summary.timeline, _spotlight(current_catalog(), cells, totals))


def batch_names(ids: Collection[str | int]) -> dict[str | int, str]:
    names = dict(select(f"SELECT id, name FROM dispatch_batch WHERE id IN {among([*map(int, ids)])}"))
    return {id_: names.get(int(id_)) or f"Batch {id_}" for id_ in ids}


def key_names() -> dict[str | int, str]:
    return {0: NO_KEY, **dict(ApiKey.objects.order_by("name").values_list("id", "name"))}


def _lines(cells: list[Cell], dimension: Dimension) -> list[Line]:
    return [Line(name, str(name), sums) for name, sums in group(cells, dimension).items()]


def _spotlight(catalog: Catalog, cells: list[Cell], totals: Sums) -> Spotlight | None:
    key = catalog.preferences.highlight_provider
    if not key and (favoured := catalog.providers.get(_FAVOURED_PROVIDER)) and favoured.connected:
        key = favoured.key
    key = key or str(next(iter(group(cells, "provider")), ""))
    if not key:
        return None
    own = [cell for cell in cells if cell.provider == key]
    sums = total(cell.sums for cell in own)
    name = catalog.providers[key].display_name if key in catalog.providers else key
    return Spotlight(key, name, sums, sums.cost / (totals.cost or 1), _lines(own, "model"))


class Figures(BaseModel):
    """Money is a decimal string in USD."""

    cost: str
    calls: int
    input_tokens: int = Field(description="With the cached ones.")
    output_tokens: int = Field(description="With the reasoning ones.")
    cache_read_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    errors: int = Field(description="Calls that failed or were cut.")
    estimated_cost: str = Field(description="The part of `cost` whose token counts were estimated.")
    guessed_cost: str = Field(description="The part of `cost` whose price was guessed.")
    possibly_billed: str = Field(description="The most that cut calls may have cost beyond `cost`.")

    @classmethod
    def of(cls, sums: Sums, **labels: object) -> Self:
        return cls(
            cost=to_usd(sums.cost),
            calls=sums.calls,
            input_tokens=sums.prompt_tokens,
            output_tokens=sums.output_tokens,
            cache_read_tokens=sums.cache_read_tokens,
            cache_write_tokens=sums.cache_write_tokens,
            reasoning_tokens=sums.reasoning_tokens,
            errors=sums.errors,
            estimated_cost=to_usd(sums.estimated_cost),
            guessed_cost=to_usd(sums.guessed_cost),
            possibly_billed=to_usd(sums.held),
            **labels,
        )


class ProviderUsage(Figures):
    provider: str


class ModelUsage(Figures):
    model: str


class KindUsage(Figures):
    kind: str


class BatchUsage(Figures):
    batch: int
    name: str


class KeyUsage(Figures):
    key: int
    name: str


class PeriodUsage(Figures):
    start: datetime


class Highlight(ProviderUsage):
    share: float = Field(description="Of all the cost in scope.")
    by_model: list[ModelUsage]


class Usage(BaseModel):
    totals: Figures
    by_provider: list[ProviderUsage]
    by_model: list[ModelUsage]
    by_kind: list[KindUsage]
    by_batch: list[BatchUsage] = Field(description=f"The {MOST_BATCHES} dearest.")
    by_key: list[KeyUsage]
    highlight: Highlight | None
    step: Step
    over_time: list[PeriodUsage]


def usage(scope: Scope | None = None) -> Usage:
    """Everything in the ledger, unless a scope narrows it."""
    found = report(scope or Scope())
    lines, highlight = found.lines, None
    if spotlight := found.spotlight:
        models = [ModelUsage.of(line.sums, model=line.value) for line in spotlight.models]
        highlight = Highlight.of(
            spotlight.sums, provider=spotlight.provider, share=spotlight.share, by_model=models
        )
    return Usage(
        totals=Figures.of(found.totals),
        by_provider=[ProviderUsage.of(line.sums, provider=line.value) for line in lines["provider"]],
        by_model=[ModelUsage.of(line.sums, model=line.value) for line in lines["model"]],
        by_kind=[KindUsage.of(line.sums, kind=line.value) for line in lines["kind"]],
        by_batch=[BatchUsage.of(line.sums, batch=line.value, name=line.name) for line in lines["batch"]],
        by_key=[KeyUsage.of(line.sums, key=line.value, name=line.name) for line in lines["key"]],
        highlight=highlight,
        step=found.timeline.step,
        over_time=[
            PeriodUsage.of(sums, start=time_of(hour)) for hour, sums in found.timeline.periods.items()
        ],
    )
