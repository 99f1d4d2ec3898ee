"""The registry as it stands: the stored rows, with what this process's plugins and built-in models add."""

from collections.abc import Iterator
from dataclasses import dataclass

from router import plugins, preferences
from router.errors import NotFound, Refusal
from router.models import KeyGrant, PriceRow, Provider, ProviderModel
from router.pricing.book import Listing, PriceBook, Scope
from router.pricing.price import Price
from router.registry.builtin import builtin_provider
from router.registry.document import BUILTIN, Document, given_fields, origin_of
from router.registry.grants import PRESET_GRANTS, Grant
from router.registry.layers import Source, Stack
from router.registry.validation import parse_document


@dataclass(frozen=True, slots=True)
class Pause:
    reason: str
    key_mark: str


@dataclass(slots=True)
class Records:
    providers: dict[str, Stack]
    models: dict[str, Stack]  # by provider/id
    pauses: dict[str, Pause]
    grants: set[Grant]
    prices: PriceBook
    preferences: preferences.Preferences

    def provider(self, key: str) -> Stack:
        if key not in self.providers:
            raise NotFound(f"There is no provider {key[:80]!r}. Known: {', '.join(self.providers)}.")
        return self.providers[key]

    def model(self, name: str) -> Stack:
        if name not in self.models:
            raise NotFound(f"There is no model {name[:261]!r}. A model is named provider/id.")
        return self.models[name]


def load_records() -> Records:
    rows = list(Provider.objects.all())
    providers = {row.key: Stack(row.layers) for row in rows}
    models = {name: Stack(layers) for name, layers in ProviderModel.objects.values_list("name", "layers")}
    grants = {Grant(*pair) for pair in KeyGrant.objects.values_list("variable", "origin")} | PRESET_GRANTS
    listings: list[Listing] = []
    for source, document in _unstored_documents(set(providers)):
        listings += [Listing(scope, price, source) for scope, line in timelines(document) for price in line]
        for key, spec in document.providers.items():
            providers[key] = providers.get(key, Stack()).updating(source, given_fields(spec))
            # A plugin is code that the user installed: it could read the variable for itself.
            if spec.api_key_env and spec.base_url:
                grants.add(Grant(spec.api_key_env, origin_of(spec.base_url)))
            for model in spec.models:
                name = f"{key}/{model.id}"
                models[name] = models.get(name, Stack()).replacing(source, given_fields(model))
    stored = [listing_of(row) for row in PriceRow.objects.filter(retired_at=None).order_by("id")]
    # Edits to a plugin's or a built-in model stay stored, out of sight, while it is absent.
    providers = {k: s for k, s in sorted(providers.items()) if k == BUILTIN or s.merged().get("baseURL")}
    models = {
        name: stack
        for name, stack in sorted(models.items())
        if name.partition("/")[0] in providers
        and (stack.origin == "builtin" if name.startswith(f"{BUILTIN}/") else stack.merged().get("name"))
    }
    pauses = {row.key: Pause(row.paused, row.paused_key) for row in rows if row.paused}
    chosen = preferences.load()
    return Records(
        providers, models, pauses, grants, PriceBook(stored + listings, chosen.cny_per_usd), chosen
    )


def listing_of(row: PriceRow) -> Listing:
    source: Source = row.source  # type: ignore[assignment]
    return Listing(Scope(row.provider, row.model, row.tier), Price.model_validate(row.price), source, row.pk)


def timelines(document: Document) -> Iterator[tuple[Scope, tuple[Price, ...]]]:
    """Every price in a document, with what it is for."""
    yield from ((Scope(tier=tier), line) for tier, line in document.tier_prices.items())
    for key, spec in document.providers.items():
        yield from ((Scope(key, tier=tier), line) for tier, line in spec.tier_prices.items())
        yield from ((Scope(key, model.id), model.price) for model in spec.models if model.price is not None)


def _unstored_documents(known_providers: set[str]) -> Iterator[tuple[Source, Document]]:
    yield "builtin", Document(providers={BUILTIN: builtin_provider()})
    for raw in plugins.collect("swarm_models", dict):
        try:
            document, _ = parse_document(raw, known_providers)
        except Refusal as refusal:
            plugins.report_fault("models", refusal)
        else:
            known_providers.update(document.providers)
            yield "plugin", document
