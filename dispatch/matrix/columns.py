"""Which models a page of the matrix has columns for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dispatch.matrix.census import Census, Share
from dispatch.matrix.rows import Row
from router.registry.catalog import Catalog

MOST_COLUMNS = 12
_MOST_WIDE_COLUMNS = 4
# How many narrow columns fit beside so many wide ones on a laptop, at the widths in matrix.css.
_ROOM_BESIDE = {1: 6, 2: 3, 3: 1, 4: 0}


@dataclass(frozen=True, slots=True)
class Column:
    model: str
    name: str
    provider: str
    used: bool  # by a task on this page
    share: Share | None


def choose_columns(rows: Sequence[Row], census: Census, catalog: Catalog) -> list[Column]:
    """Every model with a cell on the page; then, while there is room, the batch's others and the runners-up.

    Those in use run from cheap to dear, so that an escalation mostly reads from left to right.
    """

    def by_price(model: str) -> tuple[float, str]:
        entry = catalog.entries.get(model)
        return entry.card.output_price if entry else 0.0, model

    used = {cell.model for row in rows for cell in row.cells}
    available = {card.name for card in catalog.cards if not card.unavailable}
    shortlisted = Counter(model for row in rows for model in row.candidates if model in available)
    others = sorted(
        (census.shares.keys() | shortlisted.keys()) - used,
        key=lambda model: (model not in census.shares, -shortlisted[model], model),
    )
    room = _ROOM_BESIDE.get(len(used), max(0, MOST_COLUMNS - len(used)))
    return [
        Column(model, *names_of(model, catalog), model in used, census.shares.get(model))
        for model in [*sorted(used, key=by_price), *sorted(others[:room], key=by_price)]
    ]


def is_compact(columns: Sequence[Column]) -> bool:
    """Answers spread over many columns would be out of sight, so they then get one column of their own."""
    return sum(column.used for column in columns) > _MOST_WIDE_COLUMNS


def names_of(model: str, catalog: Catalog) -> tuple[str, str]:
    """The model's and its provider's. History outlives the registry, so it may have no entry."""
    if entry := catalog.entries.get(model):
        return entry.display_name, entry.provider.display_name
    provider, _, name = model.partition("/")
    return name, provider
