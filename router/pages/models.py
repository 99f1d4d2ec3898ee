"""Browsing, comparing and editing models."""

import json
import math
from typing import get_args

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from router.access import admin_page
from router.downloads import Download
from router.errors import BadInput
from router.learning.rankings import RankingFilter, rankings
from router.pages.registry_forms import differences, filled, form_values, go_to
from router.policy.cards import TIERS
from router.registry import editing
from router.registry.browse import ModelFilter, describe_model, find_entries, model_info, provider_infos
from router.registry.catalog import current_catalog
from router.registry.document import Effort, ModelFields
from router.registry.editing import ModelEdit, NewModel
from router.registry.grants import NeedsConfirmation
from router.registry.importing import export_registry, import_registry
from router.registry.validation import LARGEST_FILE, parse_as, read_json

_PAGE_SIZE = 50
_MOST_COMPARED = 6
_TAGS = {
    "reasoning": "Reasoning",
    "coding": "Coding",
    "long_context": "Long context",
    "fast": "Fast",
    "tools": "Tools",
    "images": "Images",
}
_TEXTS = ("name", "strength", "speed", "cost", "tier", "contextWindow", "maxTokens", "leastEffort")
_SWITCHES = (*_TAGS, "unstable", "structured_output", "tools_need_no_reasoning")
_CHOICES = {"tiers": TIERS, "efforts": get_args(Effort)}


@require_safe
def models(request: HttpRequest) -> HttpResponse:
    given = {name: value for name, value in request.GET.items() if value}
    # The registry knows nothing of ratings, so that one order is made here.
    by_success = given.pop("sort") if given.get("sort") in ("success", "-success") else ""
    wanted = parse_as(ModelFilter, given | {"tag": request.GET.getlist("tag")})
    catalog, now = current_catalog(), timezone.now()
    found = find_entries(catalog, wanted)
    quality = {row.model: row for row in rankings().models}
    if by_success:
        sign = -1 if by_success == "-success" else 1
        rates = {name: sign * rate for name, row in quality.items() if (rate := row.success_rate) is not None}
        found.sort(key=lambda entry: rates.get(entry.card.name, math.inf))
    page = Paginator(found, _PAGE_SIZE).get_page(request.GET.get("page"))
    providers = provider_infos(catalog)
    context = {
        "page": page,
        "rows": [(model_info(entry, now), quality.get(entry.card.name)) for entry in page],
        "total": len(catalog.entries),
        "wanted": wanted,
        "tags": _TAGS,
        "windows": (32_000, 128_000, 400_000, 1_000_000),
        "price_steps": ("0", "0.25", "1", "3"),
        "providers": providers,
        "unranked": sum(card.ranks_guessed and not card.unavailable for card in catalog.cards),
    }
    return render(request, "models/list.html", context)


@require_safe
def model(request: HttpRequest) -> HttpResponse:
    info = describe_model(request.GET.get("name", ""))
    catalog, now = current_catalog(), timezone.now()
    measured = rankings(RankingFilter(model=info.name))
    twins = [e for e in catalog.entries.values() if e.display_name == info.display_name]
    context = {
        "model": info,
        "provider": catalog.provider(info.provider),
        "measured": measured,
        "elsewhere": [model_info(entry, now) for entry in twins if entry.card.name != info.name],
    }
    return render(request, "models/model.html", context)


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    catalog = current_catalog()
    names = [name for name in dict.fromkeys(request.GET.getlist("name")) if name in catalog.entries]
    compared = [describe_model(name) for name in names[:_MOST_COMPARED]]
    quality = {row.model: row for row in rankings().models}
    shown = [each.name for each in compared]
    context = {
        "models": compared,
        "measured": [quality.get(name) for name in shown],
        "headings": [(each, [name for name in shown if name != each.name]) for each in compared],
        "others": [name for name in catalog.entries if name not in shown]
        if len(shown) < _MOST_COMPARED
        else [],
        "left_out": len(names) - len(shown),
    }
    return render(request, "models/compare.html", context)


@require_http_methods(["GET", "POST"])
@admin_page
def add(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        providers = [each for each in current_catalog().providers.values() if not each.builtin]
        return render(
            request, "models/form.html", {"fields": ModelFields(), "providers": providers, **_CHOICES}
        )
    values = filled(form_values(request.POST, texts=("provider", "id", *_TEXTS), switches=_SWITCHES))
    if rates := filled(form_values(request.POST, texts=("input", "output"))):
        values["price"] = rates | {"currency": request.POST.get("currency", "USD")}
    name = editing.add_model(parse_as(NewModel, {"name": values.get("id")} | values))
    return go_to(request, f"Added {name}.", "model", name=name)


@require_http_methods(["GET", "POST"])
@admin_page
def edit(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("name", "")
    current = ModelFields.model_validate(current_catalog().entry(name).stack.merged())
    if request.method == "GET":
        return render(
            request, "models/form.html", {"fields": current, "model": describe_model(name), **_CHOICES}
        )
    submitted = parse_as(ModelEdit, form_values(request.POST, texts=_TEXTS, switches=_SWITCHES))
    editing.edit_model(name, ModelEdit(**differences(submitted, current)))
    return go_to(request, "Saved.", "model", name=name)


@require_POST
@admin_page
def act(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("name", "")
    match action := request.POST.get("action"):
        case "enable" | "disable":
            editing.edit_model(name, ModelEdit(enabled=action == "enable"))
            return go_to(request, f"{name} is {action}d.", "model", name=name)
        case "revert":
            editing.revert_model(name)
            return go_to(request, "Your edits were taken back.", "model", name=name)
        case "remove":
            editing.remove_model(name)
            return go_to(request, f"Removed {name}.", "models")
    raise BadInput("must be enable, disable, revert or remove", field="action")


@require_POST
@admin_page
def import_file(request: HttpRequest) -> HttpResponse:
    if "file" not in request.FILES:
        raise BadInput("choose a registry file", field="file")
    document = read_json(request.FILES.getlist("file")[0].read(LARGEST_FILE + 1))
    dry_run = request.POST.get("action") != "import"
    try:
        report = import_registry(document, confirm="confirm" in request.POST, dry_run=dry_run)
    except NeedsConfirmation as refusal:
        return render(request, "models/confirm_key.html", {"concerns": refusal.concerns})
    return render(request, "models/imported.html", {"report": report, "dry_run": dry_run})


@require_safe
def export(request: HttpRequest) -> Download:
    content = json.dumps(export_registry(), indent=2, ensure_ascii=False).encode()
    return Download(iter([content]), "application/json", "registry.json")
