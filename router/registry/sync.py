"""Brings a provider's models up to date with its own list, keeping whatever the user has set."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from router.errors import BadInput
from router.pricing.book import Scope
from router.pricing.price import Price
from router.registry.catalog import current_catalog
from router.registry.discovery import fetch_offers
from router.registry.document import Label, ModelSpec, given_fields
from router.registry.draft import Change, Draft, drafting, value_text
from router.registry.layers import Stack

# A provider knows its limits and prices. What a model is called and is good at is the catalogue's judgement.
_JUDGEMENTS = ("name", "reasoning", "longContext")


class SyncRequest(BaseModel):
    add: list[Label] = Field(
        default=[], max_length=10_000, description="Ids to add from the provider's list."
    )
    add_all: bool = False
    dry_run: bool = Field(default=False, description="Only say what would change.")


@dataclass(frozen=True, slots=True)
class Kept:
    subject: str
    field: str
    yours: Any
    theirs: Any

    @property
    def values(self) -> tuple[str, str]:
        return value_text(self.yours), value_text(self.theirs)


class SyncReport(BaseModel):
    applied: bool
    added: list[str]
    changes: list[Change]
    kept: list[Kept] = Field(description="Where the provider says otherwise, but your own value stays.")
    missing: list[str] = Field(description="Models that it no longer lists. They are left as they are.")
    offered: list[ModelSpec] = Field(description="On its list, and not in the registry.")
    notices: list[str]


def sync_provider(key: str, request: SyncRequest) -> SyncReport:
    offers = fetch_offers(key)  # before the transaction, which must not wait on the network
    if unknown := [model_id for model_id in request.add if model_id not in offers]:
        raise BadInput(f"{key} does not list {unknown[0]!r}", field="add")
    wanted = set(offers if request.add_all else request.add)
    with drafting(dry_run=request.dry_run) as draft:
        draft.records.provider(key)
        held = [name for name in draft.records.models if name.partition("/")[0] == key]
        kept, offered = [], []
        for model_id, offer in offers.items():
            if f"{key}/{model_id}" in draft.records.models or model_id in wanted:
                kept += _sync_fields(draft, f"{key}/{model_id}", offer)
                kept += _sync_price(draft, Scope(key, model_id), offer.price[0]) if offer.price else []
            else:
                offered.append(offer)
    return SyncReport(
        applied=not request.dry_run,
        added=draft.report.added_models,
        changes=draft.report.changes,
        kept=kept,
        missing=[name for name in held if name.partition("/")[2] not in offers],
        offered=offered,
        notices=_missing_tags() if draft.report.added_models and not request.dry_run else [],
    )


def _missing_tags() -> list[str]:
    """A plain list of models says nothing of what they are good at."""
    available = [card for card in current_catalog().cards if not card.unavailable]
    return [
        f"No available model is tagged {tag}, so a task that asks for that kind will fail. "
        f"Tag one on its page, or with `swarm models edit MODEL {tag}=yes`."
        for tag in ("reasoning", "coding")
        if not any(getattr(card, tag) for card in available)
    ]


def _sync_fields(draft: Draft, name: str, offer: ModelSpec) -> list[Kept]:
    stack = draft.records.models.get(name, Stack())
    theirs = given_fields(offer)
    if stack.layers and stack.origin != "provider":
        theirs = {field: value for field, value in theirs.items() if field not in _JUDGEMENTS}
    draft.put_model(name, stack.replacing("provider", theirs))
    yours = stack.merged()
    differing = sorted(field for field in stack.users_own() & set(theirs) if yours[field] != theirs[field])
    return [Kept(name, field, yours[field], theirs[field]) for field in differing]


def _sync_price(draft: Draft, scope: Scope, theirs: Price) -> list[Kept]:
    current = draft.records.prices.in_force(scope, draft.now)
    if current and current.price.same_rates(theirs):
        return []
    if current and current.is_users_own:
        return [Kept(str(scope), "price", current.price.stated(), theirs.stated())]
    # A changed price starts now. When it really changed is not known, so the past keeps the old one.
    dates = {"starts": draft.now if current else None, "as_of": draft.now.date()}
    draft.change_prices(scope, "provider", add=[theirs.model_copy(update=dates)])
    return []
