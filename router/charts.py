"""Charts as data. `{% chart %}` puts one on a page, and static/js/charts.js draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Unit = Literal[
    "number", "tokens", "percent", "seconds", "USD", "CNY"
]  # percent takes shares; money whole units


@dataclass(frozen=True)
class Axis:
    title: str = ""
    unit: Unit = "number"
    log: bool = False
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str = ""
    low: float | None = None  # with `high`, an interval around y
    high: float | None = None


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None] = ()  # one for each of the chart's labels; or else
    points: Sequence[Point] = ()  # where x is a number
    joined: bool = False  # in a scatter: draw a line through the points


@dataclass(frozen=True)
class Chart:
    kind: Literal["bars", "lines", "scatter"]  # bars are stacked
    title: str  # for screen readers
    series: Sequence[Series]
    labels: Sequence[str] = ()
    x: Axis = Axis()
    y: Axis = Axis()
