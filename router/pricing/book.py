"""Every price on record, and which of them applies to a model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from router.policy.cards import TIERS, Tier
from router.pricing.price import Price
from router.pricing.tariff import Level, Tariff, Term
from router.registry.layers import USERS_OWN, Source

_ALWAYS = datetime.min.replace(tzinfo=UTC)
GENERIC_PRICES: dict[Tier, Price] = {
    "fast": Price(currency="CNY", input=Decimal(1), output=Decimal(4)),
    "mid": Price(currency="CNY", input=Decimal(2), output=Decimal(8)),
    "strong": Price(currency="CNY", input=Decimal(3), output=Decimal(16)),
}


class Scope(NamedTuple):
    """What a price is for: a provider's model, a provider's tier, or a tier alone."""

    provider: str = ""
    model: str = ""
    tier: str = ""

    @property
    def level(self) -> Level:
        return "model" if self.model else "provider_tier" if self.provider else "tier"

    def __str__(self) -> str:
        if self.model:
            return f"{self.provider}/{self.model}"
        return f"{self.provider or 'any provider'}, {self.tier} tier"


@dataclass(frozen=True, slots=True)
class Listing:
    scope: Scope
    price: Price
    source: Source
    id: int | None = None  # None for one that is not stored

    @property
    def start(self) -> datetime:
        return self.price.starts or _ALWAYS

    @property
    def is_users_own(self) -> bool:
        return self.source in USERS_OWN


def timeline_of(listings: Iterable[Listing]) -> list[Listing]:
    """Those that apply at some time, earliest first. From the user's first price on, only theirs do."""
    listings = list(listings)
    own = [each for each in listings if each.is_users_own]
    takeover = min((each.start for each in own), default=None)
    others = [each for each in listings if takeover is None or each.start < takeover]
    by_start = {each.start: each for each in [*others, *own]}
    return [by_start[start] for start in sorted(by_start)]


class PriceBook:
    def __init__(self, listings: Iterable[Listing], cny_per_usd: Decimal) -> None:
        """Of two listings with one scope and start, the later in `listings` counts."""
        self._cny_per_usd = cny_per_usd
        self._listings: dict[Scope, list[Listing]] = defaultdict(list)
        for tier, price in GENERIC_PRICES.items():
            self._listings[Scope(tier=tier)].append(Listing(Scope(tier=tier), price, "builtin"))
        for listing in listings:
            self._listings[listing.scope].append(listing)
        self._terms: dict[Scope, tuple[Term, ...]] = {}
        self._fallback = self._dearest_tier()

    def scopes(self) -> list[Scope]:
        return list(self._listings)

    def listings(self, scope: Scope) -> list[Listing]:
        return self._listings.get(scope, [])

    def timeline(self, scope: Scope) -> list[Listing]:
        return timeline_of(self.listings(scope))

    def in_force(self, scope: Scope, at: datetime) -> Listing | None:
        return next((each for each in reversed(self.timeline(scope)) if each.start <= at), None)

    def terms(self, scope: Scope) -> tuple[Term, ...]:
        """Latest first."""
        if scope not in self._terms:
            latest_first = reversed(self.timeline(scope))
            self._terms[scope] = tuple(Term(e.price, scope.level, self._cny_per_usd) for e in latest_first)
        return self._terms[scope]

    def tariff(self, provider: str, model: str, tier: Tier, *, tier_known: bool) -> Tariff:
        """Where the tier is unknown, a generic price could be far too low, so the dearest applies."""
        generic = self.terms(Scope(tier=tier)) if tier_known else self._fallback
        return Tariff(
            (*self.terms(Scope(provider, model)), *self.terms(Scope(provider, tier=tier)), *generic)
        )

    def _dearest_tier(self) -> tuple[Term, ...]:
        tiers = [Tariff(self.terms(Scope(tier=tier))) for tier in TIERS]
        starts = {term.starts or _ALWAYS for tariff in tiers for term in tariff.terms}
        terms = []
        for start in sorted(starts, reverse=True):
            dearest = max((tariff.term(start) for tariff in tiers), key=lambda t: sum(t.usd_per_token()))
            price = dearest.price.starting(None if start == _ALWAYS else start)
            terms.append(Term(price, "fallback", self._cny_per_usd))
        return tuple(terms)
