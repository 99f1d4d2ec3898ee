"""Prices at each level, edited in place, and their history."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from router.access import admin_page
from router.amounts import amount_text
from router.pages.registry_forms import filled, form_values, go_to
from router.policy.cards import TIERS
from router.pricing import editing
from router.pricing.book import Listing, Scope
from router.pricing.editing import PriceEdit, PriceEdits, PriceTarget
from router.pricing.price import DAYS, Price
from router.pricing.sheet import past_price, price_rows
from router.pricing.tariff import GUESSED_LEVELS, Level
from router.pricing.wording import LEVEL_NAMES
from router.registry.browse import ModelFilter, find_entries
from router.registry.catalog import Catalog, current_catalog
from router.registry.validation import parse_as

_PAGE_SIZE = 50
_RATES = ("input", "output", "cacheRead", "cacheWrite")


@dataclass(frozen=True, slots=True)
class Row:
    scope: Scope
    title: str
    own: Listing | None  # what is set at this very level
    price: Price | None  # what applies, from this level or a lower one
    level: Level
    upcoming: list[Listing]
    users: int = 0  # how many models a tier's price applies to

    @property
    def guessed(self) -> bool:
        return self.level in GUESSED_LEVELS

    @property
    def query(self) -> str:
        scope = self.scope
        named = {"model": str(scope)} if scope.model else {"provider": scope.provider, "tier": scope.tier}
        return urlencode({name: value for name, value in named.items() if value})


@require_safe
def prices(request: HttpRequest) -> HttpResponse:
    catalog, now = current_catalog(), timezone.now()
    wanted = parse_as(ModelFilter, filled(form_values(request.GET, texts=("q", "provider", "sort"))))
    entries = [entry for entry in find_entries(catalog, wanted) if not entry.provider.builtin]
    guesses = sum(entry.tariff.term(now).guessed and not entry.card.unavailable for entry in entries)
    if level := request.GET.get("level"):
        entries = [entry for entry in entries if entry.tariff.term(now).level == level]
    page = Paginator(entries, _PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [_row(catalog, Scope(entry.provider.key, entry.model_id), now) for entry in page],
        "providers": [each for each in catalog.providers.values() if not each.builtin],
        "levels": LEVEL_NAMES,
        "guesses": guesses,
    }
    return render(request, "prices/models.html", context)


@require_safe
def tiers(request: HttpRequest) -> HttpResponse:
    catalog, now = current_catalog(), timezone.now()
    keys = [key for key, provider in catalog.providers.items() if not provider.builtin]
    context = {
        "generic": [_row(catalog, Scope(tier=tier), now) for tier in TIERS],
        "by_provider": [_row(catalog, Scope(key, tier=tier), now) for key in keys for tier in TIERS],
        "cny_per_usd": amount_text(catalog.preferences.cny_per_usd),
    }
    return render(request, "prices/tiers.html", context)


@require_safe
def history(request: HttpRequest) -> HttpResponse:
    target = _target(request)
    scope = target.scope() if target.names_any else None
    page = Paginator(price_rows(scope), _PAGE_SIZE).get_page(request.GET.get("page"))
    return render(
        request, "prices/history.html", {"page": page, "scope": scope, "prices": map(past_price, page)}
    )


@require_http_methods(["GET", "POST"])
@admin_page
def edit(request: HttpRequest) -> HttpResponse:
    """Answers with one row: open for editing, closed again, or as it was saved."""
    target = _target(request)
    scope = target.scope()
    if request.method == "GET":
        row = _row(current_catalog(), scope, timezone.now())
        written = row.own.price.model_dump(mode="json") if row.own else {}
        editor = {"written": written, "overrides": [*written.get("overrides", ()), {}], "days": DAYS}
        return render(
            request, "prices/row.html", {"row": row, "editor": "close" not in request.GET and editor}
        )
    price = parse_as(PriceEdit, _typed_price(request.POST) | target.stated())
    done = editing.set_prices(PriceEdits(prices=[price]))
    context = {"row": _row(current_catalog(), scope, timezone.now()), "backdated_to": done.backdated_to}
    return trigger_client_event(
        render(request, "prices/row.html", context), "toast", {"value": "Price saved."}
    )


@require_POST
@admin_page
def remove(request: HttpRequest, price_id: int) -> HttpResponse:
    editing.remove_price(price_id)
    return HttpResponseClientRefresh()


@require_POST
@admin_page
def exchange_rate(request: HttpRequest) -> HttpResponse:
    editing.set_prices(parse_as(PriceEdits, {"cnyPerUsd": request.POST.get("cnyPerUsd", "")}))
    return go_to(request, "The exchange rate is saved.", "price-tiers")


def _target(request: HttpRequest) -> PriceTarget:
    return parse_as(PriceTarget, form_values(request.GET, texts=("model", "provider", "tier")))


def _row(catalog: Catalog, scope: Scope, now: datetime) -> Row:
    own = catalog.prices.in_force(scope, now)
    upcoming = [each for each in catalog.prices.timeline(scope) if each.start > now]
    if scope.model:
        entry = catalog.entry(str(scope))
        term = entry.tariff.term(now)
        return Row(scope, entry.display_name, own, term.price, term.level, upcoming)
    users = sum(
        entry.tariff.term(now).level == scope.level
        for entry in catalog.entries.values()
        if entry.card.tier == scope.tier and scope.provider in ("", entry.card.provider)
    )
    owner = catalog.provider(scope.provider).display_name if scope.provider else "Any provider"
    return Row(scope, f"{owner}, {scope.tier}", own, own.price if own else None, scope.level, upcoming, users)


def _typed_price(form: QueryDict) -> dict[str, Any]:
    prefixes = dict.fromkeys(name.rpartition(".")[0] for name in form if name.startswith("overrides."))
    overrides = [rule for prefix in prefixes if (rule := _typed_override(form, f"{prefix}."))]
    return filled(form_values(form, texts=("currency", *_RATES, "from"))) | {"overrides": overrides}


def _typed_override(form: QueryDict, prefix: str) -> dict[str, Any]:
    rule: dict[str, Any] = {
        name: form.get(prefix + name, "").strip() for name in ("abovePromptTokens", *_RATES)
    }
    for name in ("utcHours", "exceptDates"):
        rule[name] = form.get(prefix + name, "").replace("–", "-").replace(",", " ").split()
    rule["utcDays"] = form.getlist(prefix + "utcDays")
    return {name: value for name, value in rule.items() if value}
