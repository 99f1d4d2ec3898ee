"""Settings: limits, money and models."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dispatch.ledger.meters import day_meter, read_meters
from router.access import admin_page
from router.registry.catalog import current_catalog
from router.validation import validated
from swarm_site.installation import SettingsChange, change_settings, current_settings
from swarm_site.pages.replies import done

_SWITCHES = {"use_builtin", "store_gateway_text"}


@require_safe
def general(request: HttpRequest) -> HttpResponse:
    if not request.user.is_staff:
        return redirect("account")
    today = day_meter(timezone.now().date())
    context = {
        "tab": "general",
        "settings": current_settings().model_dump(mode="json"),
        "providers": list(current_catalog().providers.values()),
        "spent_today": read_meters([today])[today].committed,
    }
    return render(request, "site/general.html", context)


@require_POST
@admin_page
def save(request: HttpRequest) -> HttpResponse:
    values = {
        name: name in request.POST if name in _SWITCHES else request.POST.get(name, "").strip() or None
        for name in SettingsChange.model_fields
    }
    change_settings(validated(SettingsChange, values))
    return done(request, "Settings saved.")
