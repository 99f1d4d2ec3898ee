"""Reads the rollups. However long the ledger grows, a report never touches it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from django.utils import timezone

from dispatch.costs.scope import COLUMNS, Dimension, Scope, Window, hour_of
from dispatch.models import DailySpend, Spend
from router.money import Nanos
from router.storage.rows import select

Step = Literal["hour", "day", "week"]

STEP_HOURS: dict[Step, int] = {"hour": 1, "day": 24, "week": 7 * 24}
MOST_BATCHES = 50

_MOST_HOURS = 72
_MOST_DAYS = 186
_FIRST_MONDAY = 4 * 24  # 1970 began on a Thursday


class Sums(NamedTuple):
    """The rollups' columns. The first four token counts do not overlap."""

    calls: int = 0
    errors: int = 0
    duration_ms: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost: Nanos = 0
    estimated_cost: Nanos = 0
    guessed_cost: Nanos = 0
    held: Nanos = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens

    @property
    def cached_share(self) -> float | None:
        return self.cache_read_tokens / self.prompt_tokens if self.prompt_tokens else None

    @property
    def reasoning_share(self) -> float | None:
        return self.reasoning_tokens / self.output_tokens if self.output_tokens else None

    @property
    def error_share(self) -> float | None:
        return self.errors / self.calls if self.calls else None

    @property
    def cost_per_call(self) -> Nanos | None:
        return -(-self.cost // self.calls) if self.calls else None

    @property
    def approximate(self) -> bool:
        return bool(self.estimated_cost or self.guessed_cost)


class Cell(NamedTuple):
    key: int
    provider: str
    model: str
    kind: str
    sums: Sums


def total(parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))


def group(cells: Iterable[Cell], dimension: Dimension) -> dict[str | int, Sums]:
    """Dearest first."""
    parts: defaultdict[str | int, list[Sums]] = defaultdict(list)
    for cell in cells:
        parts[getattr(cell, dimension)].append(cell.sums)
    return _dearest_first((name, total(each)) for name, each in parts.items())


@dataclass(frozen=True, slots=True)
class Timeline:
    step: Step
    periods: dict[int, Sums]  # by first hour, in order and without gaps
    split: dict[int, dict[str | int, Nanos]]  # first hour → cost by the dimension that was asked for


@dataclass(frozen=True, slots=True)
class Summary:
    cells: list[Cell]
    batches: dict[str | int, Sums]  # the dearest
    timeline: Timeline


_SUMS = ", ".join(f"CAST(SUM({name}) AS BIGINT) AS sum_{name}" for name in Sums._fields)
_COST_ALONE = ", ".join("CAST(SUM(cost) AS BIGINT)" if name == "cost" else "0" for name in Sums._fields)
_DEAREST = "SUM(cost) DESC, SUM(calls) DESC"
_CELL = "api_key_id, provider, model, kind"


def read_cells(scope: Scope) -> list[Cell]:
    source, parameters = _source(scope, scope.window())
    rows = select(f"SELECT {_CELL}, {_SUMS} {source} GROUP BY {_CELL}", parameters)
    return [Cell._make((*row[:4], Sums(*row[4:]))) for row in rows]


def read_days(scope: Scope) -> list[tuple[int, int, Cell]]:
    """Each day's first hour, a batch, and a cell of theirs; in that order."""
    source, parameters = _source(scope, scope.window())
    groups = f"hour / 24 * 24, batch_id, {_CELL}"
    rows = select(f"SELECT {groups}, {_SUMS} {source} GROUP BY {groups} ORDER BY {groups}", parameters)
    return [(row[0], row[1], Cell._make((*row[2:6], Sums(*row[6:])))) for row in rows]


def read_summary(scope: Scope, split: Dimension | None = None) -> Summary:
    """One statement, so that its parts agree with each other while calls are being written."""
    window = scope.window()
    source, parameters = _source(scope, window)
    by_batch = f"SELECT 'batch', batch_id, '' AS a, '' AS b, '' AS c, {_SUMS} {source} GROUP BY batch_id"
    parts = [
        f"SELECT 'cell', {_CELL}, {_SUMS} {source} GROUP BY {_CELL}",
        f"SELECT 'hour', hour, '', '', '', {_SUMS} {source} GROUP BY hour",
        f"SELECT * FROM ({by_batch} ORDER BY {_DEAREST}, batch_id LIMIT {MOST_BATCHES}) AS dearest",
    ]
    if split:
        column = COLUMNS[split]
        labels = f"'split', hour, CAST({column} AS TEXT), '', ''"
        parts.append(f"SELECT {labels}, {_COST_ALONE} {source} GROUP BY hour, {column}")
    cells, batches, hours, splits = [], [], {}, []
    for part, number, name, model, kind, *values in select(
        " UNION ALL ".join(parts), parameters * len(parts)
    ):
        sums = Sums(*values)
        if part == "cell":
            cells.append(Cell(number, name, model, kind, sums))
        elif part == "batch":
            batches.append((number, sums))
        elif part == "hour":
            hours[number] = sums
        else:
            splits.append((number, int(name) if split in ("batch", "key") else name, sums.cost))
    return Summary(cells, _dearest_first(batches), _timeline(window, _hourly(scope, window), hours, splits))


def _dearest_first(groups: Iterable[tuple[str | int, Sums]]) -> dict[str | int, Sums]:
    return dict(sorted(groups, key=lambda each: (-each[1].cost, -each[1].calls, each[0])))


def _hourly(scope: Scope, window: Window) -> bool:
    """Whether the hourly rollup has few enough rows in scope. Any other window is made of whole days."""
    end = window.end or hour_of(timezone.now())
    return scope.batch is not None or (window.start is not None and end - window.start <= _MOST_HOURS)


def _source(scope: Scope, window: Window) -> tuple[str, list[str | int]]:
    conditions = {f"{column} = %s": value for column, value in scope.equalities().items()}
    if window.start is not None:
        conditions["hour >= %s"] = window.start
    if window.end is not None:
        conditions["hour < %s"] = window.end
    table = (Spend if _hourly(scope, window) else DailySpend)._meta.db_table
    return f"FROM {table} WHERE {' AND '.join(conditions) or 'TRUE'}", list(conditions.values())


def _timeline(
    window: Window, hourly: bool, hours: dict[int, Sums], splits: Sequence[tuple[int, str | int, Nanos]]
) -> Timeline:
    if not hours:
        return Timeline("day", {}, {})
    first = min(hours) if window.start is None else window.start
    # A window may reach centuries ahead, and the chart has no use for them.
    last = max(hours) if window.end is None else max(*hours, min(window.end - 1, hour_of(timezone.now())))
    step: Step = "hour" if hourly and last - first < _MOST_HOURS else "day"
    if last - first >= _MOST_DAYS * 24:
        step = "week"
    length = STEP_HOURS[step]

    def start_of(hour: int) -> int:
        return hour - (hour - _FIRST_MONDAY) % length

    parts: dict[int, list[Sums]] = {start: [] for start in range(start_of(first), last + 1, length)}
    for hour, sums in hours.items():
        parts[start_of(hour)].append(sums)
    split: dict[int, dict[str | int, Nanos]] = {start: {} for start in parts}
    for hour, name, cost in splits:
        costs = split[start_of(hour)]
        costs[name] = costs.get(name, 0) + cost
    return Timeline(step, {start: total(each) for start, each in parts.items()}, split)
