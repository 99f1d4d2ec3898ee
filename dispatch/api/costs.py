"""Usage, the ledger, repricing and metrics."""

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, ConfigDict, Field

from dispatch.costs import repricing
from dispatch.costs.calls import CallQuery, LedgerPage, ledger_page
from dispatch.costs.repricing_bodies import RepricingPreview, RepricingRecord, preview_body, record_body
from dispatch.costs.scope import Scope
from dispatch.costs.sheets import calls_csv, usage_csv
from dispatch.costs.usage import Usage, usage
from dispatch.exports.sheets import CSV_CONTENT_TYPE
from router.access import require_admin_key
from router.downloads import Download

router = Router(tags=["Costs"])


class RepricingScope(Scope):
    # A misspelt filter would widen the repricing to calls that were not meant.
    model_config = ConfigDict(extra="forbid")


class Confirmation(RepricingScope):
    confirmation: str = Field(description="From the preview of the same filters.")


class Repricings(BaseModel):
    repricings: list[RepricingRecord]


def _text(media_type: str) -> dict[str, object]:
    return {
        "responses": {200: {"description": "OK", "content": {media_type: {"schema": {"type": "string"}}}}}
    }


@router.get("/usage", response=Usage, summary="Spend and tokens")
def get_usage(request: HttpRequest, scope: Query[Scope]) -> Usage:
    """Closed calls of all time, unless filters narrow them."""
    return usage(scope)


@router.get("/usage.csv", summary="Usage by day, batch, model and kind", openapi_extra=_text("text/csv"))
def export_usage(request: HttpRequest, scope: Query[Scope]) -> Download:
    return Download(usage_csv(scope), CSV_CONTENT_TYPE, "usage.csv")


@router.get("/calls", response=LedgerPage, summary="The ledger, newest first")
def list_calls(request: HttpRequest, query: Query[CallQuery]) -> LedgerPage:
    return ledger_page(query)


@router.get("/calls.csv", summary="Every matching call", openapi_extra=_text("text/csv"))
def export_calls(request: HttpRequest, query: Query[CallQuery]) -> Download:
    return Download(calls_csv(query), CSV_CONTENT_TYPE, "calls.csv")


@router.post("/repricings/preview", response=RepricingPreview, summary="What repricing would change")
def preview_repricing(request: HttpRequest, scope: RepricingScope) -> RepricingPreview:
    """Changes nothing. Needs an admin key."""
    require_admin_key(request)
    return preview_body(repricing.propose(scope))


@router.post("/repricings", response=RepricingRecord, summary="Apply a previewed repricing")
def confirm_repricing(request: HttpRequest, body: Confirmation) -> RepricingRecord:
    """Answers 409 if the prices or the filters are not those of the preview. Needs an admin key."""
    require_admin_key(request)
    by = f"API key {request.auth.name}"  # type: ignore[attr-defined]
    return record_body(repricing.confirm(body, body.confirmation, by))


@router.get("/repricings", response=Repricings, summary="The latest repricings")
def list_repricings(request: HttpRequest) -> Repricings:
    return Repricings(repricings=[record_body(record) for record in repricing.past_repricings()])


@router.get("/metrics", summary="Prometheus metrics", openapi_extra=_text("text/plain"))
def get_metrics(request: HttpRequest) -> HttpResponse:
    from dispatch.costs import metrics  # the Prometheus client is slow to import

    return HttpResponse(metrics.exposition(), content_type=metrics.CONTENT_TYPE)
