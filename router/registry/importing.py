"""Registry files, in and out."""

from collections.abc import Sequence
from typing import Any

from router.policy.cards import TIERS
from router.pricing.book import PriceBook, Scope, timeline_of
from router.pricing.price import Price
from router.registry.document import BUILTIN, ProviderSpec, given_fields, origin_of
from router.registry.draft import Draft, Report, drafting
from router.registry.layers import UNSTORED, Stack
from router.registry.records import load_records, timelines
from router.registry.validation import Findings, examine, parse_document


def import_registry(document: object, *, confirm: bool = False, dry_run: bool = False) -> Report:
    """Adds and updates, all or nothing. What the file does not mention is left alone."""
    with drafting(confirmed=confirm, dry_run=dry_run) as draft:
        parsed, ignored = parse_document(document, draft.records.providers)
        draft.report.notices += map(str, ignored)
        for key, spec in parsed.providers.items():
            draft.put_provider(key, _imported_provider(draft.records.providers.get(key, Stack()), spec))
            for model in spec.models:
                name, fields = f"{key}/{model.id}", given_fields(model)
                stack = draft.records.models.get(name, Stack())
                draft.put_model(name, stack.without_edits(fields).replacing("file", fields))
        for scope, prices in timelines(parsed):
            _import_prices(draft, scope, prices)
    return draft.report


def validate_registry(document: object) -> Findings:
    return examine(document, load_records().providers)


def export_registry() -> dict[str, Any]:
    """Everything but keys, and but what plugins and the built-in provider bring for themselves."""
    records = load_records()
    providers: dict[str, dict[str, Any]] = {
        key: stack.merged() | _tier_prices(records.prices, key) | {"models": []}
        for key, stack in records.providers.items()
        if key != BUILTIN and stack.origin not in UNSTORED
    }
    for name, stack in records.models.items():
        key, _, model_id = name.partition("/")
        if key in providers and stack.origin not in UNSTORED:
            fields = stack.merged()
            price = _written(records.prices, Scope(key, model_id))
            model = {"id": model_id, "name": fields["name"], **dict(sorted(fields.items()))}
            providers[key]["models"].append(model | ({"price": price} if price else {}))
    in_order = {
        key: dict(sorted(provider.items(), key=lambda item: (item[0] == "models", item[0])))
        for key, provider in providers.items()
    }
    return {"providers": in_order, **_tier_prices(records.prices, "")}


def _imported_provider(stack: Stack, spec: ProviderSpec) -> Stack:
    fields = {name: value for name, value in given_fields(spec).items() if value or name != "baseURL"}
    if spec.base_url is None:
        return stack.without_edits(fields).updating("file", fields)
    # A whole description. One that moves the provider and names no variable does not inherit the old one.
    for before in (stack.merged(), stack.merged(below="file")):
        if before.get("apiKeyEnv") and origin_of(before.get("baseURL", "")) != origin_of(spec.base_url):
            fields.setdefault("apiKeyEnv", None)
    return stack.without_edits(fields).replacing("file", fields)


def _import_prices(draft: Draft, scope: Scope, prices: Sequence[Price]) -> None:
    """The file's prices replace the user's own. Those that only repeat the catalogue's go on following it."""
    listings = draft.records.prices.listings(scope)
    own = [each for each in listings if each.is_users_own]
    inherited = [each.price for each in timeline_of(e for e in listings if not e.is_users_own)]
    wanted = sorted(prices, key=lambda price: price.starts.timestamp() if price.starts else 0)
    while wanted and inherited and wanted[0] == inherited[0]:
        wanted, inherited = wanted[1:], inherited[1:]
    kept = [each.price for each in own]
    draft.change_prices(
        scope,
        "file",
        add=[price for price in wanted if price not in kept],
        retire=[each for each in own if each.price not in wanted],
    )


def _tier_prices(book: PriceBook, provider: str) -> dict[str, Any]:
    prices = {tier: price for tier in TIERS if (price := _written(book, Scope(provider, tier=tier)))}
    return {"tierPrices": prices} if prices else {}


def _written(book: PriceBook, scope: Scope) -> Any:
    prices = [each.price.stated() for each in book.timeline(scope)]
    return prices[0] if len(prices) == 1 else prices
