"""Setting and removing prices. Calls already made keep their cost until someone reprices them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Self

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, model_validator

from router import preferences
from router.amounts import Amount
from router.errors import BadInput, Conflict, NotFound
from router.models import PriceRow
from router.policy.cards import Tier
from router.pricing.book import Scope
from router.pricing.price import Price, Written
from router.registry.catalog import current_catalog
from router.registry.document import ProviderKey
from router.registry.draft import Draft, drafting
from router.registry.records import listing_of
from router.registry.validation import parse_as


class PriceTarget(Written):
    """A model; or a provider and a tier; or a tier alone, for any provider."""

    model: str | None = Field(default=None, max_length=261, description="provider/id")
    provider: ProviderKey | None = None
    tier: Tier | None = None

    @property
    def names_any(self) -> bool:
        return bool(self.model or self.provider or self.tier)

    def scope(self) -> Scope:
        catalog = current_catalog()
        if self.model and self.tier:
            raise BadInput("a price is for a model or for a tier, not both", field="tier")
        if self.model:
            within_provider = f"{self.provider}/{self.model}"
            name = within_provider if self.provider and within_provider in catalog.entries else self.model
            provider, _, model_id = name.partition("/")
            if name not in catalog.entries or self.provider not in (None, provider):
                raise BadInput(f"there is no model {self.model!r}; it is named provider/id", field="model")
            return Scope(provider, model_id)
        if not self.tier:
            raise BadInput("name a model, or a tier: fast, mid or strong", field="model")
        if self.provider and self.provider not in catalog.providers:
            raise BadInput(f"there is no provider {self.provider!r}", field="provider")
        return Scope(self.provider or "", tier=self.tier)


class PriceEdit(Price, PriceTarget):
    """A whole price. Without `from`, it starts now."""

    # A misspelt rate would otherwise be billed at the input rate without a word.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_listed(cls, given: object) -> object:
        """A row of GET /api/prices can be changed and sent back."""
        if not isinstance(given, dict) or "level" not in given:
            return given
        listed_only = {
            "id",
            "level",
            "source",
            "removable",
            "guessed",
            *(["tier"] if given.get("model") else []),
        }
        return {name: value for name, value in given.items() if name not in listed_only}


class PriceEdits(Written):
    model_config = ConfigDict(extra="forbid")

    prices: list[PriceEdit] = Field(default=[], max_length=1_000)
    cny_per_usd: Amount | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.prices and self.cny_per_usd is None:
            raise ValueError("give `prices`, `cny_per_usd` or both")
        return self


class PricesSet(BaseModel):
    count: int
    backdated_to: datetime | None = Field(
        description="The earliest start in the past, if any. Calls since then can be repriced."
    )


def with_rates(target: PriceTarget, changes: Mapping[str, object]) -> PriceEdit:
    """The price in force at that level, with some of its fields, named as in a file, replaced."""
    current = current_catalog().prices.in_force(target.scope(), timezone.now())
    kept = current.price.model_dump(exclude={"starts", "as_of"}) if current else {}
    # Rates in one currency cannot be carried into another.
    if str(changes.get("currency", kept.get("currency"))).upper() != kept.get("currency"):
        kept = {}
    return parse_as(PriceEdit, {**kept, **changes, **target.stated()})


def set_prices(edits: PriceEdits) -> PricesSet:
    """All or nothing. A price with the start of one of the user's own replaces it."""
    with drafting() as draft:
        seen = set()
        for place, edit in enumerate(edits.prices):
            try:
                scope = edit.scope()
            except BadInput as refusal:
                raise BadInput(refusal.message, field=f"prices.{place}.{refusal.field}") from None
            if (scope, edit.starts) in seen:
                raise BadInput(f"{scope} has two prices with this start", field=f"prices.{place}.from")
            seen.add((scope, edit.starts))
            _put_price(draft, scope, Price(**{name: getattr(edit, name) for name in Price.model_fields}))
        if edits.cny_per_usd is not None:
            preferences.update(cny_per_usd=edits.cny_per_usd)
    past = [edit.starts for edit in edits.prices if edit.starts and edit.starts < draft.now]
    return PricesSet(count=len(edits.prices), backdated_to=min(past, default=None))


def _put_price(draft: Draft, scope: Scope, price: Price) -> None:
    price = price.starting(price.starts or draft.now)
    listings = draft.records.prices.listings(scope)
    replaced = [each for each in listings if each.is_users_own and each.start == price.starts]
    draft.change_prices(scope, "edit", add=[price], retire=replaced)


def remove_price(price_id: int) -> None:
    """Whatever it hid applies again. It stays in the history."""
    with drafting() as draft:
        row = PriceRow.objects.filter(pk=price_id, retired_at=None).first()
        if row is None:
            raise NotFound(f"There is no price {price_id}, or it was removed already.")
        listing = listing_of(row)
        if not listing.is_users_own:
            raise Conflict(f"That price is the {listing.source}'s. Set your own to override it.")
        draft.change_prices(listing.scope, "edit", retire=[listing])
