"""The components that need logic. The rest are plain HTML with a class; see docs/design-system.md."""

import json
from dataclasses import asdict
from typing import Any

from django import template
from django.core.paginator import Page
from django.template import Context
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from router.charts import Chart

register = template.Library()

_SPRITE = static("icons.svg")
# Each state has an icon as well as a tone, so that colour is never the only sign.
_STATES = {
    "waiting": ("", "clock"),
    "running": ("info", "spinner"),
    "streaming": ("info", "spinner"),
    "paused": ("warn", "pause"),
    "done": ("good", "check"),
    "failed": ("bad", "x"),
    "cancelled": ("", "ban"),
}


@register.simple_tag
def icon(name: str, label: str = "") -> SafeString:
    """Decoration, unless it has a label."""
    role = format_html('role="img" aria-label="{}"', label) if label else SafeString('aria-hidden="true"')
    return format_html('<svg class="icon icon-{0}" {1}><use href="{2}#{0}"/></svg>', name, role, _SPRITE)


@register.simple_tag
def status(state: str, label: str = "") -> SafeString:
    tone, symbol = _STATES.get(state, ("", "dot"))
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(symbol), label or state.capitalize())


@register.simple_tag
def stat(label: str, value: object, note: str = "") -> SafeString:
    """A tile, inside `<dl class="stats">`."""
    footnote = format_html('<dd class="note">{}</dd>', note) if note else ""
    return format_html('<div class="stat"><dt>{}</dt><dd>{}</dd>{}</div>', label, value, footnote)


@register.simple_tag
def bar(total: float, label: str, **parts: float) -> SafeString:
    """A bar in parts, each named for its tone: `{% bar 10 "8 done, 1 failed" good=8 bad=1 %}`."""
    start, shapes = 0.0, []
    for tone, size in parts.items():
        width = 100 * float(size or 0) / float(total) if total else 0
        shapes.append((tone, f"{start:.2f}", f"{width:.2f}"))
        start += width
    rectangles = format_html_join("", '<rect class="{}" x="{}%" width="{}%" height="100%"/>', shapes)
    return format_html('<svg class="bar" role="img" aria-label="{}">{}</svg>', label, rectangles)


@register.simple_tag(takes_context=True)
def sort_header(
    context: Context, key: str, label: str, *, numeric: bool = False, default: str = "", first: str = ""
) -> SafeString:
    """A `<th>` that sets `?sort=key` or `?sort=-key`. Numbers start descending; `first` overrides."""
    query = context["request"].GET.copy()
    order = {key: "ascending", f"-{key}": "descending"}.get(query.get("sort") or default, "")
    descend = order == "ascending" if order else first == "descending" or (numeric and not first)
    query["sort"] = f"-{key}" if descend else key
    query.pop("page", None)
    return format_html(
        '<th scope="col" class="{}" aria-sort="{}"><a href="?{}">{}{}</a></th>',
        "num" if numeric else "",
        order or "none",
        query.urlencode(),
        label,
        icon({"ascending": "arrow-up", "descending": "arrow-down"}.get(order, "sort")),
    )


@register.inclusion_tag("components/pager.html", takes_context=True)
def pager(context: Context, page: "Page[Any]") -> dict[str, object]:
    return {"request": context["request"], "page": page}


@register.simple_block_tag
def empty(content: str, title: str, icon: str = "inbox") -> SafeString:
    """Its content says what to do next."""
    return render_to_string("components/empty.html", {"title": title, "symbol": icon, "content": content})


@register.simple_block_tag
def dialog(content: str, id: str, title: str, drawer: bool = False) -> SafeString:
    values = {"id": id, "title": title, "drawer": drawer, "content": content}
    return render_to_string("components/dialog.html", values)


@register.simple_tag
def chart(spec: Chart, size: str = "") -> SafeString:
    return format_html(
        '<swarm-chart class="{}" data-spec="{}"></swarm-chart>', size, json.dumps(asdict(spec))
    )
