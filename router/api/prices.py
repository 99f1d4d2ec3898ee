"""Prices."""

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from router.access import require_admin_key
from router.pricing import editing
from router.pricing.editing import PriceEdits, PricesSet, PriceTarget
from router.pricing.sheet import PriceHistory, PriceSheet, price_history, price_sheet

routes = Router(tags=["Prices"])


class HistoryQuery(PriceTarget):
    limit: int = Field(default=100, ge=1, le=1_000)
    offset: int = Field(default=0, ge=0, le=10**9)


@routes.get("/prices", response=PriceSheet)
def get_prices(request: HttpRequest) -> PriceSheet:
    return price_sheet()


@routes.put("/prices", response=PricesSet)
def set_prices(request: HttpRequest, edits: PriceEdits) -> PricesSet:
    """Sets the prices given and leaves the others. Calls already made keep their cost until repriced."""
    require_admin_key(request)
    return editing.set_prices(edits)


@routes.get("/prices/history", response=PriceHistory)
def history(request: HttpRequest, query: Query[HistoryQuery]) -> PriceHistory:
    return price_history(query.scope() if query.names_any else None, limit=query.limit, offset=query.offset)


@routes.delete("/prices/{int:price_id}", response={204: None})
def remove_price(request: HttpRequest, price_id: int) -> Status[None]:
    require_admin_key(request)
    editing.remove_price(price_id)
    return Status(204, None)
