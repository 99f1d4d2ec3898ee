"""Usage and calls as CSV. Money is exact, and in USD."""

import json
from collections.abc import Iterator

from dispatch.costs.calls import CallQuery, LedgerRow, every_call, row_of
from dispatch.costs.rollups import read_days
from dispatch.costs.scope import Scope, time_of
from dispatch.costs.usage import Figures, batch_names, key_names
from dispatch.exports.sheets import csv_chunks

_MONEY = {"cost", "estimated_cost", "guessed_cost", "possibly_billed", "reserved"}


def usage_csv(scope: Scope) -> Iterator[bytes]:
    """A row for each day, batch, model and kind, from which a pivot table can make any other grouping."""
    days = read_days(scope)
    batches, keys = batch_names({batch for _, batch, _ in days}), key_names()
    header = ["day", "batch", "batch_name", "key", "key_name", "provider", "model", "kind"]
    rows = (
        [
            *(time_of(hour).date(), batch, batches[batch], cell.key, keys.get(cell.key)),
            *(cell.provider, cell.model, cell.kind, *Figures.of(cell.sums).model_dump().values()),
        ]
        for hour, batch, cell in days
    )
    return csv_chunks([*header, *map(_heading, Figures.model_fields)], rows)


def calls_csv(query: CallQuery) -> Iterator[bytes]:
    query.window()  # a bad one is refused now, before the download has begun
    rows = (row_of(call).model_dump(mode="json") for call in every_call(query))
    cells = ([*(row | {"rates": json.dumps(row["rates"])}).values()] for row in rows)
    return csv_chunks([*map(_heading, LedgerRow.model_fields)], cells)


def _heading(field: str) -> str:
    return f"{field}_usd" if field in _MONEY else field
