"""The registry as people and programs read it: searched, filtered and sorted. No key is ever in it."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, get_args

from django.utils import timezone
from pydantic import BaseModel, Field

from router.amounts import Amount
from router.policy.cards import TIERS, Tier
from router.pricing.sheet import AppliedPrice, applied_price
from router.registry.catalog import STANDING_BY, Catalog, Entry, KeySource, ProviderEntry, current_catalog
from router.registry.document import Dialect
from router.registry.layers import Source

State = Literal["available", "disabled", "needs_key", "standing_by", "paused"]
Tag = Literal["reasoning", "coding", "long_context", "fast", "unstable", "tools", "images"]
TAGS: tuple[Tag, ...] = get_args(Tag)

_ORDERS: dict[str, Callable[[Entry, datetime], Any]] = {
    "name": lambda entry, now: (entry.display_name.casefold(), entry.card.name),
    "provider": lambda entry, now: entry.card.name,
    "tier": lambda entry, now: TIERS.index(entry.card.tier),
    "strength": lambda entry, now: entry.card.strength,
    "speed": lambda entry, now: entry.card.speed,
    "cost": lambda entry, now: entry.card.cost,
    "context": lambda entry, now: entry.card.context_window,
    "input": lambda entry, now: entry.tariff.term(now).usd_per_token()[0],
    "output": lambda entry, now: entry.tariff.term(now).usd_per_token()[1],
}


class ModelFilter(BaseModel):
    q: str = Field(default="", max_length=200, description="Words that the name or id must all hold.")
    provider: str = ""
    tag: list[Tag] = Field(default=[], description="It must have all of these.")
    tier: Tier | None = None
    available: bool | None = None
    min_context: int = Field(default=0, ge=0)
    max_price: Amount | None = Field(default=None, description="USD per million input tokens.")
    sort: str = Field(
        default="",
        pattern=rf"^(-?({'|'.join(_ORDERS)}))?$",
        description="A minus reverses it. By default the available come first, strongest first.",
    )


class ModelInfo(BaseModel):
    name: str = Field(description="provider/id")
    id: str
    provider: str
    display_name: str
    available: bool
    state: State
    reason: str | None = Field(description="Why it is not available.")
    enabled: bool
    tier: Tier
    reasoning: bool
    coding: bool
    long_context: bool
    fast: bool
    unstable: bool
    tools: bool
    images: bool
    structured_output: bool
    strength: int
    speed: int
    cost: int = Field(description="Higher is cheaper.")
    guessed: list[str] = Field(description="Which of the ranks and the tier were derived.")
    context_window: int
    max_tokens: int
    price: AppliedPrice
    origin: Source
    removable: bool
    edited: list[str] = Field(description="Fields changed by hand, which upgrades and syncs keep.")


class ProviderInfo(BaseModel):
    key: str
    display_name: str
    base_url: str | None
    api_key_env: str | None
    key_source: KeySource | None
    dialect: Dialect
    enabled: bool
    available: bool
    state: State
    reason: str | None = Field(description="Why it is not available, and how to connect it.")
    paused: str | None
    origin: Source
    removable: bool
    model_count: int


class ProviderList(BaseModel):
    providers: list[ProviderInfo]


class ModelList(ProviderList):
    total: int = Field(description="How many match, on all pages.")
    models: list[ModelInfo]


def list_models(wanted: ModelFilter | None = None, *, limit: int | None = None, offset: int = 0) -> ModelList:
    catalog, now = current_catalog(), timezone.now()
    found = find_entries(catalog, wanted or ModelFilter())
    models = [model_info(entry, now) for entry in found[offset:][:limit]]
    return ModelList(total=len(found), models=models, providers=provider_infos(catalog))


def find_entries(catalog: Catalog, wanted: ModelFilter) -> list[Entry]:
    now = timezone.now()
    found = [entry for entry in catalog.entries.values() if _matches(entry, wanted, now)]
    found.sort(key=lambda entry: (bool(entry.card.unavailable), -entry.card.strength, -entry.card.cost))
    if wanted.sort:
        order = _ORDERS[wanted.sort.removeprefix("-")]
        found.sort(key=lambda entry: order(entry, now), reverse=wanted.sort.startswith("-"))
    return found


def describe_model(name: str) -> ModelInfo:
    return model_info(current_catalog().entry(name), timezone.now())


def describe_provider(key: str) -> ProviderInfo:
    catalog = current_catalog()
    return _provider_info(catalog.provider(key), sum(card.provider == key for card in catalog.cards))


def model_info(entry: Entry, now: datetime) -> ModelInfo:
    card = entry.card
    copied = ("name", "provider", "tier", *TAGS, "strength", "speed", "cost", "context_window", "max_tokens")
    return ModelInfo(
        **{field: getattr(card, field) for field in copied},
        id=entry.model_id,
        display_name=entry.display_name,
        available=not card.unavailable,
        state=_state(entry.provider) if entry.enabled else "disabled",
        reason=card.unavailable or None,
        enabled=entry.enabled,
        structured_output=entry.structured_output,
        guessed=sorted(entry.guessed),
        price=applied_price(entry, now),
        origin=entry.stack.origin,
        removable=entry.stack.removable,
        edited=entry.stack.edited,
    )


def provider_infos(catalog: Catalog) -> list[ProviderInfo]:
    counts = Counter(card.provider for card in catalog.cards)
    providers = sorted(catalog.providers.values(), key=lambda each: (not each.connected, each.builtin))
    return [_provider_info(provider, counts[provider.key]) for provider in providers]


def _provider_info(provider: ProviderEntry, model_count: int) -> ProviderInfo:
    fields = provider.fields
    return ProviderInfo(
        key=provider.key,
        display_name=provider.display_name,
        base_url=provider.base_url or None,
        api_key_env=fields.api_key_env,
        key_source=provider.key_source,
        dialect=provider.dialect,
        enabled=fields.enabled,
        available=not provider.unavailable,
        state=_state(provider),
        reason=provider.unavailable or None,
        paused=provider.paused or None,
        origin=provider.stack.origin,
        removable=provider.stack.removable,
        model_count=model_count,
    )


def _state(provider: ProviderEntry) -> State:
    if not provider.unavailable:
        return "available"
    if not provider.connected:
        return "needs_key" if provider.fields.enabled else "disabled"
    return "standing_by" if provider.unavailable == STANDING_BY else "paused"


def _matches(entry: Entry, wanted: ModelFilter, now: datetime) -> bool:
    card = entry.card
    text = f"{card.name} {entry.display_name} {entry.provider.display_name}".casefold()
    return (
        all(word in text for word in wanted.q.casefold().split())
        and wanted.provider in ("", card.provider)
        and all(getattr(card, tag) for tag in wanted.tag)
        and wanted.tier in (None, card.tier)
        and wanted.available in (None, not card.unavailable)
        and card.context_window >= wanted.min_context
        and (
            wanted.max_price is None
            or round(_ORDERS["input"](entry, now) * 1e6, 9) <= float(wanted.max_price)
        )
    )
