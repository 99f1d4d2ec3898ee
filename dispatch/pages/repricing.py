"""Repricing past calls: choose them, see what would change, confirm."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from dispatch.costs import repricing
from dispatch.costs.repricing import Changes
from dispatch.costs.scope import Scope
from router import preferences
from router.access import admin_page
from router.registry.catalog import current_catalog
from router.templatetags.formats import money


@require_http_methods(["GET", "HEAD", "POST"])
@admin_page
def reprice(request: HttpRequest) -> HttpResponse:
    """Only a POST reads the ledger, so following a link here is quick."""
    if request.method != "POST":
        catalog = current_catalog()
        context = {
            "scope": Scope.parse(request.GET.dict()),
            "providers": catalog.providers.values(),
            "models": sorted(catalog.entries),
            "records": [(record, Changes.of(record).total()) for record in repricing.past_repricings()],
        }
        return render(request, "costs/reprice.html", context)

    scope = Scope.parse(request.POST.dict())
    if "confirmation" not in request.POST:
        proposal = repricing.propose(scope)
        preview = {"scope": scope, "proposal": proposal, "lines": proposal.changes.lines()}
        return render(request, "costs/reprice_preview.html", preview | {"total": proposal.changes.total()})

    record = repricing.confirm(scope, request.POST["confirmation"], request.user.get_username())
    change = Changes.of(record).total()
    before, after = (money(amount, preferences.load()) for amount in (change.before, change.after))
    messages.success(request, f"Repriced {change.calls:,} calls from {before} to {after}.")
    return HttpResponseClientRedirect(request.path)
