"""swarm_models, swarm_ranking and swarm_stats: the API's reports, without what only charts need."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from dispatch.batches.report import BatchView, list_batches
from dispatch.costs.scope import Scope
from dispatch.costs.usage import Figures, KindUsage, ModelUsage, ProviderUsage, usage
from router.learning.rankings import Ranking, RankingFilter, rankings
from router.policy.cards import Tier
from router.registry.browse import TAGS, ModelFilter, ModelInfo, Tag, list_models
from swarm_site.mcp.tool import Arguments, fitting

Row = TypeVar("Row", bound=BaseModel)

_DEAREST = 10
_LATEST_BATCHES = 5


class Paged(Arguments):
    offset: int = Field(default=0, ge=0)
    limit: int = Field(default=30, ge=1, le=500)

    def page(self, rows: Sequence[Row]) -> tuple[list[Row], int | None]:
        """The wanted rows, and the offset of the next."""
        page = fitting(list(rows[self.offset :][: self.limit]), lambda row: len(row.model_dump_json()))
        end = self.offset + len(page)
        return page, end if end < len(rows) else None


class ModelsArguments(Paged, ModelFilter):
    available: bool | None = Field(default=True, description="False for the others, null for all.")


class Model(BaseModel):
    name: str
    available: bool
    reason: str | None = Field(description="Why it is not available.")
    tier: Tier
    tags: list[Tag]
    strength: int
    speed: int
    cost: int = Field(description="Higher is cheaper.")
    context_window: int
    max_tokens: int
    input_price: str
    output_price: str
    currency: str
    price_guessed: bool


class Models(BaseModel):
    total: int
    next_offset: int | None
    models: list[Model]
    unavailable_providers: dict[str, str] = Field(description="Why each cannot be used.")


def models(arguments: ModelsArguments) -> Models:
    """Lists the models that tasks can go to, strongest first, with tags, ranks from 1 to 10 and prices.

    Prices are per million tokens. A `name` is what a task's `model` and the other tools take.
    """
    found = list_models(arguments)
    page, next_offset = arguments.page([_model(each) for each in found.models])
    return Models(
        total=found.total,
        next_offset=next_offset,
        models=page,
        unavailable_providers={each.key: each.reason for each in found.providers if each.reason},
    )


def _model(info: ModelInfo) -> Model:
    return Model(
        **info.model_dump(include=set(Model.model_fields)),
        tags=[tag for tag in TAGS if getattr(info, tag)],
        input_price=info.price.input,
        output_price=info.price.output,
        currency=info.price.currency,
        price_guessed=info.price.guessed,
    )


class RankingArguments(Paged, RankingFilter):
    by_kind: bool = Field(default=True, description="False gives one row a model, over all kinds.")


class Rankings(BaseModel):
    days: int
    total: int
    next_offset: int | None
    rankings: list[Ranking]


def ranking(arguments: RankingArguments) -> Rankings:
    """Shows how each model has done on each kind of task, best first.

    A row has the share of good answers with its 90% interval, the reliability, the speed and the cost per
    good answer. It rests on checks and on swarm_feedback, so it is empty until tasks have run.
    """
    found = rankings(arguments)
    rows = found.rankings if arguments.by_kind else found.models
    page, next_offset = arguments.page(rows)
    return Rankings(days=found.days, total=len(rows), next_offset=next_offset, rankings=page)


class StatsArguments(Arguments, Scope):
    pass


class Stats(BaseModel):
    totals: Figures
    by_provider: list[ProviderUsage]
    by_model: list[ModelUsage]
    by_kind: list[KindUsage]
    left_out: int = Field(description=f"Rows beyond each list's {_DEAREST} dearest. Filter to see them.")
    latest_batches: list[BatchView] = Field(description="Whatever the filters are.")


def stats(arguments: StatsArguments) -> Stats:
    """Shows spend in USD, calls and tokens, in all and by provider, model and kind, for all time or a period.

    It also lists the latest batches, for finding a `batch_id` again.
    """
    found = usage(arguments)
    return Stats(
        totals=found.totals,
        by_provider=found.by_provider[:_DEAREST],
        by_model=found.by_model[:_DEAREST],
        by_kind=found.by_kind[:_DEAREST],
        left_out=sum(len(rows[_DEAREST:]) for rows in (found.by_provider, found.by_model, found.by_kind)),
        latest_batches=list_batches(limit=_LATEST_BATCHES).batches,
    )
