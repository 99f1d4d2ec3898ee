"""The one way to change the registry: describe the change, have it checked, then store it whole."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from router.errors import BadInput, TooLarge
from router.models import KeyGrant, PriceRow, Provider, ProviderModel
from router.pricing.book import Listing, Scope, timeline_of
from router.pricing.price import Price
from router.pricing.wording import price_text
from router.registry.document import BUILTIN, ModelFields, ProviderFields, origin_of
from router.registry.grants import Grant, NeedsConfirmation, concern_about, concern_about_many
from router.registry.key_store import StoredKey, store_key, stored_keys
from router.registry.layers import Source, Stack
from router.registry.records import Records, load_records
from router.storage.clock import Transaction, ordered

# Every process reads the whole registry again after each change.
MOST_MODELS = 5_000


@dataclass(frozen=True, slots=True)
class Change:
    subject: str  # a provider, a model or a tier
    field: str
    before: Any
    after: Any

    @property
    def values(self) -> tuple[str, str]:
        return value_text(self.before), value_text(self.after)


def value_text(value: Any) -> str:
    """A field's value, or a price, in words."""
    if isinstance(value, dict):
        return price_text(Price.model_validate(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(slots=True)
class Report:
    added_providers: list[str] = field(default_factory=list)
    added_models: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class Draft:
    def __init__(self, records: Records, now: datetime) -> None:
        self.records = records
        self.now = now
        self.report = Report()
        self._providers: dict[str, Stack] = {}
        self._models: dict[str, Stack] = {}
        self._grants: set[Grant] = set()
        self._keys: dict[str, StoredKey | None] = {}
        self._added_prices: list[Listing] = []
        self._retired_prices: list[Listing] = []

    def put_provider(self, key: str, stack: Stack) -> None:
        if key != BUILTIN and not stack.merged().get("baseURL"):
            raise BadInput(f"{key} needs a URL", field="baseURL")
        before = self.records.providers.get(key)
        if before is None:
            self.report.added_providers.append(key)
        else:
            self._note_changes(key, ProviderFields, before, stack)
        self._providers[key] = stack

    def put_model(self, name: str, stack: Stack) -> None:
        before = self.records.models.get(name)
        if before is None:
            self.report.added_models.append(name)
            if len(self.records.models) + len(self.report.added_models) > MOST_MODELS:
                raise TooLarge(f"The registry holds at most {MOST_MODELS:,} models.")
        else:
            self._note_changes(name, ModelFields, before, stack)
        if stack != before:
            self._models[name] = stack

    def put_key(self, provider: str, key: StoredKey | None) -> None:
        self._keys[provider] = key

    def change_prices(
        self, scope: Scope, source: Source, *, add: Sequence[Price] = (), retire: Sequence[Listing] = ()
    ) -> None:
        before = self.records.prices.listings(scope)
        added = [Listing(scope, price, source) for price in add]
        self._added_prices += added
        self._retired_prices += retire
        old, new = timeline_of(before), timeline_of([*(e for e in before if e not in retire), *added])
        is_new_model = scope.model and str(scope) not in self.records.models
        if [each.price for each in old] != [each.price for each in new] and not is_new_model:
            latest = [line[-1].price.stated() if line else None for line in (old, new)]
            self.report.changes.append(Change(str(scope), "price", *latest))

    def check_keys(self, *, confirmed: bool) -> None:
        """Refuses to send a key to a host that it was not meant for, unless a person has confirmed that."""
        concerns = []
        stored = stored_keys()
        for key, stack in self._providers.items():
            fields = stack.merged()
            origin, variable = origin_of(fields.get("baseURL", "")), fields.get("apiKeyEnv")
            if variable:
                concerns.append(concern_about(key, Grant(variable, origin), self.records.grants))
                self._grant(Grant(variable, origin))
                self.report.notices.append(f"{key}: the key in ${variable} will be sent to {origin}")
            if key in stored and key not in self._keys and stored[key].origin != origin:
                old = stored[key].origin
                concerns.append(f"This would send the stored key of {key} to {origin}, but it is for {old}.")
                self.put_key(key, StoredKey(origin, stored[key].secret))
        concerns.append(concern_about_many(self._grants))
        if any(concerns) and not confirmed:
            raise NeedsConfirmation(list(filter(None, concerns)))

    def store(self, transaction: Transaction) -> None:
        providers = [Provider(key=key, layers=stack.stored()) for key, stack in self._providers.items()]
        Provider.objects.bulk_create(
            providers, update_conflicts=True, unique_fields=["key"], update_fields=["layers"]
        )
        models = [
            ProviderModel(name=name, provider_id=name.partition("/")[0], layers=stack.stored())
            for name, stack in self._models.items()
        ]
        # A plugin's provider, or the built-in one, has no row until something of it is edited.
        owners = [Provider(key=key) for key in {model.provider_id for model in models}]
        Provider.objects.bulk_create(owners, ignore_conflicts=True)
        ProviderModel.objects.bulk_create(
            models, update_conflicts=True, unique_fields=["name"], update_fields=["layers"]
        )
        KeyGrant.objects.bulk_create([KeyGrant(variable=g.variable, origin=g.origin) for g in self._grants])
        PriceRow.objects.filter(pk__in=[e.id for e in self._retired_prices if e.id]).update(
            retired_at=self.now
        )
        PriceRow.objects.bulk_create(
            PriceRow(**e.scope._asdict(), price=e.price.stated(), source=e.source, recorded_at=self.now)
            for e in self._added_prices
        )
        for provider, key in self._keys.items():
            store_key(provider, key)
        transaction.config_changed()

    def _grant(self, grant: Grant) -> None:
        if grant not in self.records.grants:
            self.records.grants.add(grant)
            self._grants.add(grant)

    def _note_changes(
        self, subject: str, kind: type[ProviderFields | ModelFields], before: Stack, after: Stack
    ) -> None:
        old, new = (kind.model_validate(stack.merged()).model_dump(mode="json") for stack in (before, after))
        self.report.changes += [Change(subject, n, old[n], new[n]) for n in new if old[n] != new[n]]


@contextmanager
def drafting(*, confirmed: bool = False, dry_run: bool = False) -> Iterator[Draft]:
    with ordered() as transaction:
        draft = Draft(load_records(), transaction.now)
        yield draft
        draft.check_keys(confirmed=confirmed)
        if not dry_run:
            draft.store(transaction)
