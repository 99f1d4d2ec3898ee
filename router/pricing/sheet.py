"""The price list: what is set at each level, what applies to each model, and what was set before."""

from datetime import date, datetime
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from router.amounts import amount_text
from router.models import PriceRow
from router.policy.cards import Tier
from router.pricing.book import Listing, Scope
from router.pricing.price import Currency, Override, Price
from router.pricing.tariff import Level
from router.registry.catalog import Entry, current_catalog
from router.registry.layers import Source
from router.registry.records import listing_of


class Rates(BaseModel):
    """Per million tokens, in `currency`."""

    input: str
    output: str
    cache_read: str | None
    cache_write: str | None
    currency: Currency
    starts: datetime | None
    as_of: date | None
    overrides: list[Override]

    @classmethod
    def of(cls, price: Price, **more: object) -> Self:
        return cls.model_validate(
            price.model_dump(mode="json", by_alias=False) | {"starts": price.starts} | more
        )


class AppliedPrice(Rates):
    level: Level
    guessed: bool = Field(description="It comes from a generic level, not from this provider's prices.")


class ModelPrice(AppliedPrice):
    model: str
    tier: Tier


class ListedPrice(Rates):
    id: int | None = Field(description="Null for a default or a plugin's price.")
    level: Level
    provider: str | None
    model: str | None = Field(description="provider/id")
    tier: str | None
    source: Source
    removable: bool


class PastPrice(ListedPrice):
    recorded_at: datetime
    retired_at: datetime | None


class PriceSheet(BaseModel):
    cny_per_usd: str
    prices: list[ListedPrice] = Field(description="Every price that applies at some time, at every level.")
    models: list[ModelPrice] = Field(description="The price that applies to each model now.")


class PriceHistory(BaseModel):
    total: int
    prices: list[PastPrice] = Field(description="Latest first, replaced and removed ones too.")


def price_sheet() -> PriceSheet:
    catalog, now = current_catalog(), timezone.now()
    book = catalog.prices
    listings = [each for scope in sorted(book.scopes()) for each in book.timeline(scope)]
    return PriceSheet(
        cny_per_usd=amount_text(catalog.preferences.cny_per_usd),
        prices=[ListedPrice.of(each.price, **_about(each)) for each in listings],
        models=[
            ModelPrice(**dict(applied_price(entry, now)), model=name, tier=entry.card.tier)
            for name, entry in catalog.entries.items()
        ],
    )


def applied_price(entry: Entry, at: datetime) -> AppliedPrice:
    term = entry.tariff.term(at)
    return AppliedPrice.of(term.price, level=term.level, guessed=term.guessed)


def price_history(scope: Scope | None = None, *, limit: int = 100, offset: int = 0) -> PriceHistory:
    rows = price_rows(scope)
    return PriceHistory(total=rows.count(), prices=[past_price(row) for row in rows[offset : offset + limit]])


def past_price(row: PriceRow) -> PastPrice:
    listing = listing_of(row)
    return PastPrice.of(
        listing.price, **_about(listing), recorded_at=row.recorded_at, retired_at=row.retired_at
    )


def price_rows(scope: Scope | None = None) -> QuerySet[PriceRow]:
    return PriceRow.objects.filter(**(scope._asdict() if scope else {})).order_by("-id")


def _about(listing: Listing) -> dict[str, object]:
    scope = listing.scope
    return {
        "id": listing.id,
        "level": scope.level,
        "provider": scope.provider or None,
        "model": str(scope) if scope.model else None,
        "tier": scope.tier or None,
        "source": listing.source,
        "removable": listing.is_users_own,
    }
