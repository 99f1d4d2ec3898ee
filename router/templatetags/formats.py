"""Values as people read them. `None` means unknown, and shows as a dash, never as 0."""

from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from router.money import Nanos, show, to_nanos
from router.preferences import Preferences

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

register = template.Library()

UNKNOWN = "–"
# Some texts take a parser seconds; longer ones than this are shown plain.
_MARKDOWN_CHARACTERS = 100_000


@register.filter
def money(amount: Nanos | Decimal | str | None, preferences: Preferences | None = None) -> str:
    """An int is nanodollars; a string or a Decimal is USD. Given the preferences, in their currency."""
    if amount is None or amount == "":
        return UNKNOWN
    nanos = round(amount) if isinstance(amount, int | float) else to_nanos(Decimal(amount))
    if preferences and preferences.currency == "CNY":
        return show(round(nanos * preferences.cny_per_usd), "¥")
    return show(nanos)


@register.filter
def number(value: float | None, places: int = 0) -> str:
    return f"{value:,.{places}f}" if isinstance(value, int | float | Decimal) else UNKNOWN


@register.filter
def tokens(count: float | None) -> str:
    """Three figures: 950, 12.3K, 1.05M."""
    if not isinstance(count, int | float):
        return UNKNOWN
    rounded = float(f"{count:.3g}")
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "K")):
        if rounded >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{count:.0f}"


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return UNKNOWN
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours < 48 else f"{hours // 24} d {hours % 24} h"


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    """Of a share between 0 and 1. Only nothing shows as 0%, and only everything as 100%."""
    if not isinstance(share, int | float | Decimal):
        return UNKNOWN
    step = 10.0 ** -(places + 2)
    if 0 < share < step:
        return f"<{step:.{places}%}"
    if 1 - step < share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}"


@register.filter
def ago(moment: datetime | None) -> str:
    """How long ago, with the exact time on hover."""
    if not isinstance(moment, datetime):
        return UNKNOWN
    seconds = (timezone.now() - moment).total_seconds()
    if not -60 < seconds < 7 * 86_400:
        text = f"{moment.day} {moment:%b %Y}"
    elif seconds < 60:
        text = "just now"
    else:
        size, unit = next(each for each in ((86_400, "d"), (3_600, "h"), (60, "min")) if seconds >= each[0])
        text = f"{seconds // size:.0f} {unit} ago"
    exact = f"{moment:%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.filter
def markdown(text: str | None) -> SafeString:
    """HTML in the text is shown, not obeyed, and an image becomes a link, so that nothing is fetched."""
    import nh3

    text = text or ""
    if len(text) > _MARKDOWN_CHARACTERS:
        return format_html('<pre class="wrap">{}</pre>', text)
    html = nh3.clean(
        _parser().render(text),
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        link_rel="noopener noreferrer nofollow",
        set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}},
    )
    return mark_safe(f'<div class="prose">{html}</div>')


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"breaks": True}).disable("image")
