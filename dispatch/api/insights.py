"""What the pages show beside usage: the estimated saving, and latency."""

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from dispatch.costs.health import Latency, health
from dispatch.costs.savings import estimate_savings
from dispatch.costs.scope import Scope
from dispatch.costs.usage import report
from router.money import to_usd
from router.registry.catalog import current_catalog

routes = Router(tags=["Costs"])


class Saving(BaseModel):
    strongest: str = Field(description="The model that every task is imagined to have gone to.")
    baseline: str = Field(description="What that would have cost.")
    saved: str = Field(description="Negative where routing cost more.")
    sampled: bool = Field(description="Scaled up from a sample of the calls.")


class SavingsEstimate(BaseModel):
    savings: Saving | None = Field(description="Null without calls, or without a paid model.")


class LatencyReport(BaseModel):
    latency: Latency | None = Field(description="In seconds, of the latest calls that succeeded.")


@routes.get("/usage/savings", response=SavingsEstimate, summary="Estimate what routing saved")
def get_savings(request: HttpRequest, scope: Query[Scope]) -> SavingsEstimate:
    totals = report(scope).totals
    found = estimate_savings(current_catalog(), scope, totals.calls, totals.cost)
    if found is None:
        return SavingsEstimate(savings=None)
    baseline, saved = to_usd(found.baseline), to_usd(found.saved)
    return SavingsEstimate(
        savings=Saving(
            strongest=found.strongest.card.name, baseline=baseline, saved=saved, sampled=found.sampled
        )
    )


@routes.get("/usage/latency", response=LatencyReport, summary="How long calls take")
def get_latency(request: HttpRequest, scope: Query[Scope]) -> LatencyReport:
    return LatencyReport(latency=health(scope).latency)
