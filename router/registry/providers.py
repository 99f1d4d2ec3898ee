"""Connecting, editing, pausing and removing providers."""

from collections.abc import Mapping
from urllib.parse import urlencode

from pydantic import ConfigDict, Field, SecretStr

from router.errors import BadInput, Conflict
from router.models import PriceRow, Provider
from router.notices import clear_notice, raise_notice
from router.policy.cards import TIERS
from router.pricing.book import Scope
from router.pricing.price import FREE
from router.registry.catalog import ProviderEntry, current_catalog, key_mark
from router.registry.document import BUILTIN, BaseUrl, ProviderFields, ProviderKey, given_fields, origin_of
from router.registry.draft import Draft, Report, drafting
from router.registry.key_store import StoredKey, clean_secret
from router.registry.layers import Stack
from router.registry.validation import parse_as
from router.storage.clock import ordered


class ProviderEdit(ProviderFields):
    """Only the fields that are given change."""

    model_config = ConfigDict(extra="forbid")

    api_key: SecretStr | None = Field(default=None, description="Stored, never shown. Null forgets it.")
    confirm: bool = Field(default=False, description="Send the key to a host that it was not approved for.")


class NewProvider(ProviderEdit):
    key: ProviderKey
    base_url: BaseUrl = Field(alias="baseURL")
    free: bool = Field(default=False, description="Its models cost nothing, as on one's own server.")


def connect_provider(key: str, fields: Mapping[str, object], *, free: bool = False) -> Report:
    """Adds the provider, or changes the one that has this name."""
    if key in current_catalog().providers:
        if free:
            raise BadInput(f"{key} exists already; set its prices instead", field="free")
        return edit_provider(key, parse_as(ProviderEdit, fields))
    return add_provider(parse_as(NewProvider, {**fields, "key": key, "free": free}))


def add_provider(new: NewProvider) -> Report:
    with drafting(confirmed=new.confirm) as draft:
        if new.key in draft.records.providers:
            raise Conflict(f"there is already a provider named {new.key}", field="key")
        _apply(draft, new.key, Stack(), new)
        for tier in TIERS if new.free else ():
            draft.change_prices(Scope(new.key, tier=tier), "edit", add=[FREE])
    return draft.report


def edit_provider(key: str, edit: ProviderEdit) -> Report:
    with drafting(confirmed=edit.confirm) as draft:
        if key == BUILTIN and (edit.base_url or edit.api_key_env or edit.api_key):
            raise BadInput("The built-in models have no URL and no key.")
        _apply(draft, key, draft.records.provider(key), edit)
    resume_rekeyed_providers()
    return draft.report


def _apply(draft: Draft, key: str, stack: Stack, edit: ProviderEdit) -> None:
    stack = stack.updating("edit", given_fields(edit))
    draft.put_provider(key, stack)
    if edit.api_key is not None:
        secret = clean_secret(edit.api_key.get_secret_value())
        draft.put_key(key, StoredKey(origin_of(stack.merged()["baseURL"]), secret))
    elif "api_key" in edit.model_fields_set:
        draft.put_key(key, None)


def remove_provider(key: str) -> None:
    """Its calls stay in the ledger, and its prices in the history."""
    with drafting() as draft:
        if not draft.records.provider(key).removable:
            raise Conflict(f"{key} would come back at the next start. Disable it instead.")
        Provider.objects.filter(key=key).delete()
        PriceRow.objects.filter(provider=key, retired_at=None).update(retired_at=draft.now)
        draft.put_key(key, None)
        clear_notice(_notice_key(key))


def pause_provider(key: str, reason: str, called: ProviderEntry | None = None) -> None:
    """The first reason stands, however many calls in flight fail the same way.

    `called` is the provider as the failed call knew it. A key or a URL replaced since then pauses nothing.
    """
    with ordered() as transaction:
        provider = current_catalog().providers.get(key)
        if provider is None or provider.paused:
            return
        if called and (called.api_key, called.base_url) != (provider.api_key, provider.base_url):
            return
        reason = reason.replace(provider.api_key, "[key]") if provider.api_key else reason
        reason = " ".join(reason.replace("\0", "").split())[:500] or "no reason was given"
        paused = {"paused": reason, "paused_key": key_mark(provider.api_key)}
        Provider.objects.update_or_create(key=key, defaults=paused)
        text = f"{provider.display_name} is paused: {reason.rstrip('.')}. Put that right, then resume it."
        raise_notice(_notice_key(key), text, f"/models/provider/?{urlencode({'key': key})}")
        transaction.config_changed()


def resume_provider(key: str) -> None:
    with ordered() as transaction:
        current_catalog().provider(key)
        if Provider.objects.filter(key=key).exclude(paused="").update(paused="", paused_key=""):
            clear_notice(_notice_key(key))
            transaction.config_changed()


def resume_rekeyed_providers() -> None:
    """The catalog already treats a provider with a new key as resumed; this takes its notice down."""
    providers = current_catalog().providers
    for key in Provider.objects.exclude(paused="").values_list("key", flat=True):
        if key in providers and not providers[key].paused:
            resume_provider(key)


def _notice_key(key: str) -> str:
    return f"provider:{key}"
