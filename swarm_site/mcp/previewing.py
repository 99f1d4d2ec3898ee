"""swarm_route_preview"""

from collections import Counter

from pydantic import BaseModel, Field

from dispatch.batches.preview import EstimateView, preview
from dispatch.intake.reader import parse_batch
from swarm_site.mcp.tool import BatchArguments, fitting


class PreviewArguments(BatchArguments):
    offset: int = Field(default=0, ge=0, description="The first task to list. The totals cover them all.")
    limit: int = Field(default=20, ge=0, le=500, description="The most tasks to list.")


class Scored(BaseModel):
    model: str
    score: float


class Planned(BaseModel):
    id: str
    kind: str
    model: str | None = Field(description="Null where no model can serve. The rationale says why.")
    rationale: str
    candidates: list[Scored]
    expected_cost: str
    max_cost: str


class Plan(BaseModel):
    expected_cost: str
    max_cost: str
    needs_confirmation: bool = Field(description="swarm_dispatch will ask for a `budget` or `confirm`.")
    duplicate_of: int | None = Field(description="An earlier batch of the same tasks.")
    policy: str
    distinct_models: int
    tasks_by_model: dict[str, int]
    unroutable: int = Field(description="Tasks that no model can serve.")
    estimate: EstimateView | None
    total: int
    next_offset: int | None
    tasks: list[Planned]


def route_preview(arguments: PreviewArguments) -> Plan:
    """Shows which model each task of a batch would go to, why, and what the batch would cost in USD.

    It is free: it calls no model and stores nothing. swarm_dispatch with the same batch runs this plan.
    """
    whole = preview(parse_batch(arguments.batch))
    wanted = whole.tasks[arguments.offset :][: arguments.limit]
    planned = [Planned.model_validate(task, from_attributes=True) for task in wanted]
    page = fitting(planned, lambda task: len(task.model_dump_json()))
    end = arguments.offset + len(page)
    return Plan(
        expected_cost=whole.expected_cost,
        max_cost=whole.max_cost,
        needs_confirmation=whole.needs_confirmation,
        duplicate_of=whole.duplicate_of,
        policy=whole.policy,
        distinct_models=whole.distinct_models,
        tasks_by_model=dict(Counter(task.model for task in whole.tasks if task.model).most_common()),
        unroutable=sum(task.model is None for task in whole.tasks),
        estimate=whole.estimate,
        total=len(whole.tasks),
        next_offset=end if end < len(whole.tasks) else None,
        tasks=page,
    )
