"""An immutable snapshot of the registry, with keys looked up, ranks completed and prices resolved."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from django.utils import timezone

from router.errors import NotFound
from router.policy.cards import ModelCard
from router.policy.ranks import complete_ranks
from router.preferences import Preferences
from router.pricing.book import PriceBook, Scope
from router.pricing.tariff import Tariff
from router.registry.document import BUILTIN, Dialect, ModelFields, ProviderFields, origin_of
from router.registry.grants import Grant
from router.registry.key_store import StoredKey, is_sendable, stored_keys
from router.registry.layers import Stack
from router.registry.presets import dialect_of
from router.registry.records import Records, load_records
from router.storage.clock import read_clock

KeySource = Literal["environment", "stored"]

STANDING_BY = "another provider is connected, and built-in models are not turned on"


@dataclass(frozen=True, slots=True, kw_only=True)
class ProviderEntry:
    key: str
    display_name: str
    base_url: str
    api_key: str | None = field(default=None, repr=False)
    dialect: Dialect = "generic"
    builtin: bool = False
    connected: bool = True  # enabled, and has whatever key it needs in this process
    paused: str = ""
    max_concurrency: int | None = None
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    key_source: KeySource | None = None
    unavailable: str = ""  # why it cannot be called now
    stack: Stack = field(default_factory=Stack, repr=False, compare=False)

    @property
    def fields(self) -> ProviderFields:
        return ProviderFields.model_validate(self.stack.merged())


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    card: ModelCard
    provider: ProviderEntry
    model_id: str
    display_name: str
    structured_output: bool = True
    least_effort: str | None = None  # the lowest reasoning_effort that it takes
    tools_need_no_reasoning: bool = False
    tariff: Tariff
    enabled: bool = True
    guessed: frozenset[str] = frozenset()  # of strength, speed, cost and tier
    stack: Stack = field(default_factory=Stack, repr=False, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Catalog:
    revision: int
    preferences: Preferences
    providers: dict[str, ProviderEntry]
    entries: dict[str, Entry]  # by provider/id
    cards: tuple[ModelCard, ...]
    prices: PriceBook
    # Cards carry today's rates, so they go stale when a price starts or the hour's rate changes.
    expires: datetime | None

    def provider(self, key: str) -> ProviderEntry:
        if key not in self.providers:
            raise NotFound(f"There is no provider {key[:80]!r}. Known: {', '.join(self.providers)}.")
        return self.providers[key]

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise NotFound(f"There is no model {name[:261]!r}. A model is named provider/id.")
        return self.entries[name]


_latest: Catalog | None = None


def current_catalog() -> Catalog:
    """One query while nothing has changed, and then the very same object."""
    global _latest
    # The revision is read first: a change that lands during the load then causes another load.
    _, revision = read_clock()
    known, now = _latest, timezone.now()
    if known is None or known.revision != revision or (known.expires is not None and known.expires <= now):
        known = _latest = build_catalog(load_records(), revision, now)
    return known


def build_catalog(records: Records, revision: int, now: datetime) -> Catalog:
    keys = stored_keys()
    providers = {key: _provider(key, records, keys) for key in records.providers if key != BUILTIN}
    # A provider with no models yet leaves the built-in ones at work. A paused one does not.
    serving = {name.partition("/")[0] for name in records.models}
    displaced = any(each.connected and each.key in serving for each in providers.values())
    standing_by = displaced and not records.preferences.use_builtin
    providers[BUILTIN] = _provider(BUILTIN, records, {}, standing_by=standing_by)
    defaults = {key: provider.fields for key, provider in providers.items()}
    entries = {}
    for name, stack in records.models.items():
        key = name.partition("/")[0]
        entries[name] = _entry(name, stack, providers[key], defaults[key], records.prices, now)
    return Catalog(
        revision=revision,
        preferences=records.preferences,
        providers=providers,
        entries=entries,
        cards=tuple(entry.card for entry in entries.values()),
        prices=records.prices,
        expires=min(
            filter(None, (entry.tariff.next_change(now) for entry in entries.values())), default=None
        ),
    )


def key_mark(secret: str | None) -> str:
    """Enough to tell that a key has changed, and too little to tell anything else."""
    return hashlib.sha256(secret.encode()).hexdigest()[:8] if secret else ""


def _provider(
    key: str, records: Records, keys: Mapping[str, StoredKey], *, standing_by: bool = False
) -> ProviderEntry:
    stack = records.providers[key]
    fields = ProviderFields.model_validate(stack.merged())
    secret, key_source, lack = _find_key(fields, keys.get(key), records)
    obstacle = lack if fields.enabled else "the provider is disabled"
    pause = records.pauses.get(key)
    has_new_key = pause is not None and secret is not None and key_mark(secret) != pause.key_mark
    paused = pause.reason if pause and not has_new_key else ""
    return ProviderEntry(
        key=key,
        display_name=fields.display_name or key,
        base_url=fields.base_url or "",
        api_key=secret,
        dialect=fields.dialect or dialect_of(fields.base_url or ""),
        builtin=key == BUILTIN,
        connected=not obstacle,
        paused=paused,
        max_concurrency=fields.max_concurrency,
        requests_per_minute=fields.requests_per_minute,
        tokens_per_minute=fields.tokens_per_minute,
        key_source=key_source,
        unavailable=obstacle
        or (STANDING_BY if standing_by else paused and f"the provider is paused: {paused}"),
        stack=stack,
    )


def _find_key(
    fields: ProviderFields, stored: StoredKey | None, records: Records
) -> tuple[str | None, KeySource | None, str]:
    """The key and where it came from, or else what is lacking."""
    origin, variable = origin_of(fields.base_url or ""), fields.api_key_env
    if stored and stored.origin == origin:
        return stored.secret, "stored", ""
    if variable is None:
        return None, None, ""
    if Grant(variable, origin) not in records.grants:
        return None, None, f"{variable} is not approved for {origin}: confirm it in the provider's settings"
    secret = os.environ.get(variable, "").strip()
    if not secret:
        return None, None, f"no key: set {variable}, or paste one on its page"
    if not is_sendable(secret):
        return None, None, f"{variable} holds spaces or other characters that a key cannot have"
    return secret, "environment", ""


def _entry(
    name: str, stack: Stack, provider: ProviderEntry, defaults: ProviderFields, book: PriceBook, now: datetime
) -> Entry:
    model_id = name.partition("/")[2]
    fields = ModelFields.model_validate(stack.merged())
    own_terms = book.terms(Scope(provider.key, model_id))
    own_input, own_output = Tariff(own_terms).term(now).usd_per_token() if own_terms else (None, None)
    ranks = complete_ranks(
        own_input,
        own_output,
        strength=fields.strength,
        speed=fields.speed,
        cost=fields.cost,
        tier=fields.tier,
        fast=fields.fast,
    )
    tier_known = bool(own_terms or fields.tier or fields.strength or fields.fast)
    tariff = book.tariff(provider.key, model_id, ranks.tier, tier_known=tier_known)
    input_price, output_price = tariff.term(now).usd_per_token(now)
    context_window = fields.context_window or defaults.default_context_window
    card = ModelCard(
        name=name,
        provider=provider.key,
        tier=ranks.tier,
        reasoning=fields.reasoning,
        coding=fields.coding,
        long_context=fields.long_context,
        fast=fields.fast,
        unstable=fields.unstable,
        strength=ranks.strength,
        speed=ranks.speed,
        cost=ranks.cost,
        ranks_guessed="strength" in ranks.guessed,
        context_window=context_window,
        max_tokens=min(fields.max_tokens or defaults.default_max_tokens, context_window),
        tools=fields.tools,
        images=fields.images,
        input_price=input_price,
        output_price=output_price,
        unavailable=provider.unavailable if fields.enabled else "the model is disabled",
    )
    return Entry(
        card=card,
        provider=provider,
        model_id=model_id,
        display_name=fields.name or model_id,
        structured_output=fields.structured_output,
        least_effort=fields.least_effort,
        tools_need_no_reasoning=fields.tools_need_no_reasoning,
        tariff=tariff,
        enabled=fields.enabled,
        guessed=ranks.guessed,
        stack=stack,
    )
