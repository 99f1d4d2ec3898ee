"""Cost against quality, as a self-contained SVG with one panel for each report."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from router.replay.protocol import WHOLE_ROUTER, Point
from router.replay.report import Report, Result

_WIDTH, _HEIGHT = 820, 430
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 796, 72, 380
_LONGEST_LABEL = 28
_CHARACTER_WIDTH, _LINE_HEIGHT = 6.0, 12.0
_STYLE = """
svg { font: 11px system-ui, sans-serif; --paper: #fff; --ink: #1f2430; --faint: #646b7a; --grid: #e6e8ec;
  --first: #1f62d0; --second: #c2570c; --part: #0f7f6c }
@media (prefers-color-scheme: dark) {
  svg { --paper: #14171d; --ink: #e7e9ee; --faint: #9aa2b1; --grid: #2a2f39;
    --first: #6ea4ff; --second: #f59a53; --part: #45c4ae } }
.paper { fill: var(--paper) } .grid { stroke: var(--grid) }
text { fill: var(--faint) } .title { fill: var(--ink); font-size: 14px; font-weight: 600 }
circle { fill: currentColor } polyline { fill: none; stroke: currentColor; stroke-width: 2 }
.first { color: var(--first) } .second { color: var(--second) } .part { color: var(--part) }
.model, .yardstick { color: var(--faint) } .yardstick polyline { stroke-dasharray: 4 4; stroke-width: 1.2 }
.part text { fill: currentColor }
"""


@dataclass(frozen=True, slots=True)
class _Axes:
    decades: tuple[float, float]  # of the cost of 1,000 tasks
    scores: tuple[float, float]

    def x(self, decade: float) -> float:
        low, high = self.decades
        return _LEFT + (_RIGHT - _LEFT) * (max(decade, low) - low) / (high - low)

    def y(self, score: float) -> float:
        low, high = self.scores
        return _BOTTOM - (_BOTTOM - _TOP) * (score - low) / (high - low)

    def place(self, point: Point) -> tuple[float, float]:
        """A free model sits on the left edge."""
        return self.x(math.log10(point.cost * 1000) if point.cost else -math.inf), self.y(point.score)


def plot(reports: Sequence[Report]) -> str:
    height = _HEIGHT * len(reports)
    panels = [
        f'<g transform="translate(0 {_HEIGHT * number})">\n' + "\n".join(_panel(report)) + "\n</g>"
        for number, report in enumerate(reports)
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img">',
            "<title>Mean score against cost, for the router and for single models</title>",
            f'<style>{_STYLE}</style><rect class="paper" width="{_WIDTH}" height="{height}"/>',
            *panels,
            "</svg>\n",
        ]
    )


def _panel(report: Report) -> Iterator[str]:
    curves = [result for result in report.routers if result.name == WHOLE_ROUTER]
    parts = [
        result
        for result in report.routers
        if result.rated_share == report.routers[0].rated_share
        and len(set(result.points)) == 1
        and result not in curves
    ]
    yardstick = report.hindsight[0]
    axes = _fit([point for result in (*curves, *parts, yardstick, *report.models) for point in result.points])
    yield f'<text class="title" x="{_LEFT}" y="28">{_text(report.name)}: {report.tasks:,} tasks</text>'
    yield from _grid(axes)

    lines = [(yardstick, "yardstick", "best model per source, in hindsight")]
    for number, curve in enumerate(curves):
        label = f"router, {curve.rated_share or 0:.0%} rated: loss {curve.loss:.2f}"
        lines.append((curve, ("first", "second")[number % 2], label))
    x = float(_LEFT)
    for result, style, label in lines:
        key = f'<polyline points="{x},48 {x + 18},48"/><text x="{x + 24}" y="52">{label}</text>'
        yield f'<g class="{style}">{key}{_curve(axes, result)}</g>'
        x += 44 + _CHARACTER_WIDTH * len(label)

    taken = [(x - 4, x + 4, y) for result, _, _ in lines for x, y in map(axes.place, result.points)]
    taken += [(x - 4, x + 4, y) for x, y in (axes.place(each.points[0]) for each in (*report.models, *parts))]
    for style, results in (("model", report.models), ("part", parts)):
        for result in results:
            name = result.name if style == "model" else f"{result.name} alone"
            yield f'<g class="{style}">{_marker(*axes.place(result.points[0]), name, taken)}</g>'


def _fit(points: list[Point]) -> _Axes:
    decades = [math.log10(point.cost * 1000) for point in points if point.cost] or [0.0]
    scores = [point.score for point in points]
    return _Axes(
        (min(decades) - 0.25, max(decades) + 0.25),
        (math.floor(min(scores) * 20 - 0.1) / 20, math.ceil(max(scores) * 20 + 0.1) / 20),
    )


def _grid(axes: _Axes) -> Iterator[str]:
    for decade in range(math.floor(axes.decades[0]), math.ceil(axes.decades[1])):
        for cost in (10.0**decade, 3 * 10.0**decade):
            if axes.decades[0] <= math.log10(cost) <= axes.decades[1]:
                x = round(axes.x(math.log10(cost)), 1)
                yield f'<line class="grid" x1="{x}" x2="{x}" y1="{_TOP}" y2="{_BOTTOM}"/>'
                yield f'<text x="{x}" y="{_BOTTOM + 16}" text-anchor="middle">${cost:g}</text>'
    for step in range(max(round(axes.scores[0] * 20), 0), min(round(axes.scores[1] * 20), 20) + 1):
        y = round(axes.y(step / 20), 1)
        yield f'<line class="grid" x1="{_LEFT}" x2="{_RIGHT}" y1="{y}" y2="{y}"/>'
        yield f'<text x="{_LEFT - 8}" y="{y + 4:.1f}" text-anchor="end">{step / 20:.2f}</text>'
    across, up = (_LEFT + _RIGHT) / 2, (_TOP + _BOTTOM) / 2
    yield f'<text x="{across}" y="{_BOTTOM + 36}" text-anchor="middle">Cost of 1,000 tasks</text>'
    yield f'<text transform="translate(14 {up}) rotate(-90)" text-anchor="middle">Mean score</text>'


def _curve(axes: _Axes, result: Result) -> str:
    places = [axes.place(point) for point in result.points]
    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"/>' for x, y in places)
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in places)}"/>{dots}'


def _marker(x: float, y: float, name: str, taken: list[tuple[float, float, float]]) -> str:
    """The label goes to the first free spot beside its dot. `taken` holds the left, right and y of others."""
    label = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
    width = _CHARACTER_WIDTH * len(label)
    spots = [
        (left, left + width, y + shift * _LINE_HEIGHT)
        for shift in (0, 1, -1, 2, -2)
        for left in (x + 7, x - 7 - width)
        if left > _LEFT and left + width < _WIDTH
    ]
    spot = min(
        spots,
        key=lambda it: sum(
            it[0] < right and left < it[1] and abs(it[2] - at) < _LINE_HEIGHT for left, right, at in taken
        ),
    )
    taken.append(spot)
    anchor = f'x="{spot[0]:.1f}"' if spot[0] > x else f'x="{spot[1]:.1f}" text-anchor="end"'
    dot = f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5"/>'
    return f'{dot}<text {anchor} y="{spot[2] + 4:.1f}">{_text(label)}</text>'


def _text(name: str) -> str:
    return escape("".join(filter(str.isprintable, name)))
