"""Loads the shipped catalogue, at the first start and after each upgrade."""

import hashlib
from pathlib import Path

from django.conf import settings

from router.models import Provider, Seed
from router.registry.document import Document, given_fields, origin_of
from router.registry.draft import Draft
from router.registry.layers import Stack
from router.registry.providers import resume_rekeyed_providers
from router.registry.records import load_records, timelines
from router.registry.validation import parse_document, read_json
from router.storage.clock import ordered


def seed_registry(catalogue: Path | None = None) -> None:
    """Replaces only the catalogue's own layer, so whatever the user changed stays."""
    content = (catalogue or settings.FIXTURES / "registry.json").read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    if not Seed.objects.filter(digest=digest).exists():
        with ordered() as transaction:
            draft = Draft(load_records(), transaction.now)
            _describe(draft, parse_document(read_json(content))[0])
            draft.store(transaction)
            Seed.objects.update_or_create(pk=1, defaults={"digest": digest})
    if Provider.objects.exclude(paused="").exists():
        resume_rekeyed_providers()


def _describe(draft: Draft, document: Document) -> None:
    records = draft.records
    listed = set()
    for key, spec in document.providers.items():
        stack = records.providers.get(key, Stack())
        # The user has a provider of their own under this name: it must not get another's models.
        if stack.layers and "catalogue" not in stack.layers and not _same_host(stack, spec.base_url):
            continue
        draft.put_provider(key, stack.replacing("catalogue", given_fields(spec)))
        listed.add(key)
        for model in spec.models:
            listed.add(name := f"{key}/{model.id}")
            draft.put_model(
                name, records.models.get(name, Stack()).replacing("catalogue", given_fields(model))
            )
    for name, stack in records.models.items():
        # Retired, not deleted: the ledger still names it, and the user can turn it on again.
        if name not in listed and set(stack.layers) == {"catalogue"}:
            draft.put_model(name, stack.updating("catalogue", {"enabled": False}))
    for scope, prices in timelines(document):
        if scope.provider in listed or not scope.provider:
            shipped = [each for each in records.prices.listings(scope) if each.source == "catalogue"]
            new = [price for price in prices if price not in [each.price for each in shipped]]
            corrected = [each for each in shipped if each.price.starts in [price.starts for price in new]]
            draft.change_prices(scope, "catalogue", add=new, retire=corrected)


def _same_host(stack: Stack, base_url: str | None) -> bool:
    return origin_of(stack.merged()["baseURL"]) == origin_of(base_url or "")
