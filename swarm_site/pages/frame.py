"""What surrounds every page: navigation and notices."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_POST

from router import preferences
from router.access import admin_page
from router.notices import clear_notice, open_notices
from router.registry.catalog import current_catalog
from router.registry.document import BUILTIN


class Section(NamedTuple):
    label: str
    path: str
    icon: str


SECTIONS = (
    Section("Overview", "/", "home"),
    Section("Batches", "/batches/", "grid"),
    Section("Models", "/models/", "cube"),
    Section("Rankings", "/rankings/", "podium"),
    Section("Costs", "/costs/", "chart"),
    Section("Prices", "/prices/", "tag"),
    Section("Flywheel", "/flywheel/", "wheel"),
    Section("Settings", "/settings/", "sliders"),
)


def frame(request: HttpRequest) -> dict[str, object]:
    """A context processor. Its queries run only if a template asks, so fragments pay nothing."""
    return {
        "sections": SECTIONS,
        "section": [each for each in SECTIONS if request.path.startswith(each.path)][-1],
        "notices": SimpleLazyObject(open_notices),
        "preferences": SimpleLazyObject(preferences.load),
        "only_builtin": _only_builtin,
    }


def _only_builtin() -> bool:
    return {card.provider for card in current_catalog().cards if not card.unavailable} == {BUILTIN}


@require_POST
@admin_page
def dismiss_notice(request: HttpRequest) -> HttpResponse:
    clear_notice(request.POST.get("key", ""))
    return HttpResponse()
