"""Connecting a provider, testing it, and syncing its models."""

from typing import Any, get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from router import preferences
from router.access import admin_page
from router.errors import BadInput
from router.pages.registry_forms import differences, filled, form_values, go_to
from router.registry import providers
from router.registry.browse import ModelFilter, describe_provider, list_models
from router.registry.catalog import current_catalog
from router.registry.discovery import ProviderFailed, check_connection
from router.registry.document import Dialect, is_on_this_machine
from router.registry.grants import NeedsConfirmation
from router.registry.presets import PRESETS
from router.registry.providers import NewProvider, ProviderEdit
from router.registry.sync import SyncRequest, sync_provider
from router.registry.validation import parse_as

_SHOWN_MODELS = 8
_CONNECTION = ("displayName", "baseURL", "apiKeyEnv")
_LIMITS = ("dialect", "maxConcurrency", "requestsPerMinute", "tokensPerMinute")
_DEFAULTS = ("defaultContextWindow", "defaultMaxTokens")


@require_safe
def provider(request: HttpRequest) -> HttpResponse:
    key = request.GET.get("key", "")
    entry = current_catalog().provider(key)
    context = {
        "provider": describe_provider(key),
        "entry": entry,
        "fields": entry.fields,
        "dialects": get_args(Dialect),
        "models": list_models(ModelFilter(provider=key), limit=_SHOWN_MODELS).models,
    }
    return render(request, "models/provider.html", context)


@require_http_methods(["GET", "POST"])
@admin_page
def connect(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        known = current_catalog().providers
        preset = next((each for each in PRESETS if each.key == request.GET.get("preset")), None)
        context = {
            "presets": [(each, known.get(each.key)) for each in PRESETS],
            "preset": preset,
            "local": preset and is_on_this_machine(preset.base_url),
        }
        return render(request, "models/connect.html", context)
    values = filled(
        form_values(request.POST, texts=("key", *_CONNECTION, "apiKey"), switches=("free", "confirm"))
    )
    new = parse_as(NewProvider, values)
    try:
        providers.add_provider(new)
    except NeedsConfirmation as refusal:
        return _ask(request, refusal)
    return go_to(request, f"Added {new.display_name or new.key}.", "provider", key=new.key)


@require_POST
@admin_page
def edit(request: HttpRequest) -> HttpResponse:
    key = request.GET.get("key", "")
    current = current_catalog().provider(key).fields
    values = form_values(request.POST, texts=(*_CONNECTION, *_LIMITS))
    submitted = parse_as(ProviderEdit, values | filled(form_values(request.POST, texts=_DEFAULTS)))
    try:
        changes = ProviderEdit(**differences(submitted, current), confirm="confirm" in request.POST)
        providers.edit_provider(key, changes)
    except NeedsConfirmation as refusal:
        return _ask(request, refusal)
    return go_to(request, "Saved.", "provider", key=key)


@require_POST
@admin_page
def act(request: HttpRequest) -> HttpResponse:
    key, action = request.GET.get("key", ""), request.POST.get("action")

    def change(message: str, **fields: Any) -> HttpResponse:
        providers.edit_provider(key, parse_as(ProviderEdit, fields))
        return go_to(request, message, "provider", key=key)

    match action:
        case "store-key":
            return change("The key is stored.", apiKey=request.POST.get("apiKey", ""))
        case "forget-key":
            return change("The key is forgotten.", apiKey=None)
        case "enable" | "disable":
            return change(f"{key} is {action}d.", enabled=action == "enable")
        case "use-builtin" | "rest-builtin":
            preferences.update(use_builtin=action == "use-builtin")
            return go_to(request, "Saved.", "provider", key=key)
        case "resume":
            providers.resume_provider(key)
            return go_to(request, f"{key} is resumed.", "provider", key=key)
        case "remove":
            providers.remove_provider(key)
            return go_to(request, f"Removed {key}.", "models")
        case "test":
            return render(request, "models/tested.html", {"result": check_connection(key)})
    raise BadInput("is not something that can be done to a provider", field="action")


@require_POST
@admin_page
def sync(request: HttpRequest) -> HttpResponse:
    key, applying = request.GET.get("key", ""), "apply" in request.POST
    wanted = parse_as(SyncRequest, {"add": request.POST.getlist("add"), "dry_run": not applying})
    try:
        report = sync_provider(key, wanted)
    except ProviderFailed as failure:
        if applying:
            raise
        return render(request, "models/tested.html", {"result": {"ok": False, "message": failure.message}})
    if applying:
        done = f"Synced: {len(report.added)} added, {len(report.changes)} changed."
        return go_to(request, " ".join([done, *report.notices]), "models", provider=key)
    return render(request, "models/sync.html", {"report": report, "key": key})


def _ask(request: HttpRequest, refusal: NeedsConfirmation) -> HttpResponse:
    return render(request, "models/confirm_key.html", {"concerns": refusal.concerns})
