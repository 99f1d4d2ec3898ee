"""Settings: API keys."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from dispatch.keys import KeySpec, NewKey, create_key, list_keys, revoke_key
from router.access import admin_page
from router.registry.catalog import current_catalog
from router.validation import validated
from swarm_site.pages.replies import done


@require_safe
@admin_page
def keys(request: HttpRequest) -> HttpResponse:
    return render(request, "site/keys.html", _context())


@require_POST
@admin_page
def create(request: HttpRequest) -> HttpResponse:
    typed = {name: value for name in KeySpec.model_fields if (value := request.POST.get(name, "").strip())}
    spec = validated(KeySpec, {**typed, "providers": request.POST.getlist("providers") or None})
    return render(request, "site/key_list.html", _context(create_key(spec)))


@require_POST
@admin_page
def revoke(request: HttpRequest, key_id: int) -> HttpResponse:
    return done(request, f"Revoked {revoke_key(key_id).name}.")


def _context(new: NewKey | None = None) -> dict[str, object]:
    return {
        "tab": "keys",
        "keys": list_keys(),
        "new": new,
        "providers": list(current_catalog().providers.values()),
    }
