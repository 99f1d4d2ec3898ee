"""The sample batch that ships with the product."""

import re
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from dispatch.batches.quote import Quote, make_quote
from dispatch.batches.status import UNFINISHED
from dispatch.batches.submit import earlier_batch, needs_confirmation, submit
from dispatch.intake.reader import read_batch
from dispatch.intake.spec import BatchSpec
from dispatch.models import Batch
from router.learning.routing import current_router

_FILE = "sample-batch.json"


def sample_text() -> str:
    """A task does not ask for its kind where no model here is tagged for it, as with a plain Ollama."""
    text = _shipped()
    choices = [line.choice for line in make_quote(_read(text)).lines]
    if any(choice.model for choice in choices):
        for kind in {choice.kind for choice in choices if choice.model is None}:
            text = re.sub(rf' *"kind": "{kind}",\n', "", text)
    return text


def start_sample(by: str) -> Batch | None:
    """The sample, new or still unfinished. None where its plan should be seen before it runs."""
    quote = make_quote(_read(sample_text()))
    earlier = earlier_batch(quote)
    if earlier is not None and earlier.status in UNFINISHED:
        return earlier
    if not quote.distinct_models or needs_confirmation(quote) or (earlier is not None and quote.max_cost):
        return None
    # Both halves of a double click count the same runs before them, and so make one batch.
    runs = Batch.objects.filter(fingerprint=quote.fingerprint).exclude(status__in=UNFINISHED).count()
    return submit(quote, by=by, idempotency_key=f"sample {quote.fingerprint} {runs}")


def quote_if_connected() -> Quote:
    """The sample's plan if every provider could be called. The built-in models would then stand by."""
    router = current_router()
    entries = {
        name: replace(entry, card=replace(entry.card, unavailable=""))
        for name, entry in router.catalog.entries.items()
        if entry.enabled and not entry.provider.builtin
    }
    catalog = replace(router.catalog, entries=entries, cards=tuple(entry.card for entry in entries.values()))
    return make_quote(_read(_shipped()), router=replace(router, catalog=catalog))


def _shipped() -> str:
    return Path(settings.FIXTURES, _FILE).read_text(encoding="utf-8")


def _read(text: str) -> BatchSpec:
    return read_batch(text.encode(), _FILE)
