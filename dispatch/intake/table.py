"""Finds the table in rows of cells: its header, which may stand under a title, and the rows below."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice
from statistics import multimode
from typing import NamedTuple

from dispatch.intake import limits
from dispatch.intake.names import fold, quoted
from dispatch.intake.rows import FIELDS
from dispatch.intake.values import as_text
from dispatch.intake.workbook import Cell
from router.errors import BadInput

HEAD_ROWS = 30


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[Cell]  # without the empty ones at the end
    width: int  # with them


@dataclass(frozen=True, slots=True)
class Table:
    columns: dict[str, int]  # a distinct name for each, and its place in a row
    repeated: list[str]  # headings that stand over more than one column
    header_number: int
    rows: list[Row]

    def records(self) -> Iterator[dict[str, Cell]]:
        columns = list(self.columns.items())
        for _, cells, _ in self.rows:
            count = len(cells)
            yield {name: cells[place] if place < count else "" for name, place in columns}


def filled_rows(grid: Iterable[Sequence[Cell]]) -> Iterator[Row]:
    seen = 0
    for number, given in enumerate(grid, 1):
        seen += len(given)
        limits.limit_cells(seen)
        if not any(given) and all(cell == "" for cell in given):
            continue
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in given]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            limits.limit_columns(len(cells))
            yield Row(number, cells, len(given))


def named_header(head: Sequence[Row], wanted: Set[str]) -> Row | None:
    """The row that has the wanted headings (folded), unless the rows above it are plainly the table."""
    best, best_score = None, (0, 0)
    for place, row in enumerate(head):
        names = {fold(as_text(cell)) for cell in row.cells}
        score = (len(names & wanted), len(row.cells))
        under_title = (
            all(len(above.cells) < len(row.cells) or len(above.cells) == 1 for above in head[:place])
            or head[place - 1].number < row.number - 1
            or len(names & (FIELDS.keys() | wanted)) > 1
        )
        if score[0] and score > best_score and under_title:
            best, best_score = row, score
    return best


def find_header(head: Sequence[Row], wanted: Set[str]) -> Row:
    if not head:
        raise BadInput("There are no tasks. Give at least one prompt.", field="file")
    # A title is narrower than the table under it.
    usual = max(multimode(len(row.cells) for row in head))
    return named_header(head, wanted) or next(row for row in head if len(row.cells) >= usual)


def read_table(rows: Iterator[Row], wanted: Set[str]) -> Table:
    head = list(islice(rows, HEAD_ROWS))
    header = find_header(head, wanted)
    body: list[Row] = []
    for row in chain(head, rows):
        # Files that were joined repeat their header.
        if row.number > header.number and (row.cells != header.cells or len(row.cells) == 1):
            if len(row.cells) > header.width:
                raise BadInput(
                    f"It has {len(row.cells)} cells and the header has {header.width}, so "
                    f"{quoted(row.cells[-1])} is in no column. Put text that holds the separator in quotes.",
                    field=f"row {row.number}",
                )
            body.append(row)
            limits.limit_tasks(len(body))
    width = max(len(row.cells) for row in (header, *body))
    limits.limit_cells(width * len(body))
    return Table(*_name_columns(header, body, width, wanted), header.number, body)


def _name_columns(
    header: Row, body: list[Row], width: int, wanted: Set[str]
) -> tuple[dict[str, int], list[str]]:
    columns: dict[str, int] = {}
    repeated, taken = [], set()
    for place in range(width):
        heading = as_text(header.cells[place]) if place < len(header.cells) else ""
        if not heading and all(place >= len(row.cells) or row.cells[place] == "" for row in body):
            continue
        name = heading = heading or f"column {place + 1}"
        copies = 1
        while name in columns or fold(name) in taken:
            copies += 1
            name = f"{heading} ({copies})"
        if copies > 1:
            repeated.append(heading)
        if fold(name) in wanted or fold(name) in FIELDS:
            taken.add(fold(name))
        columns[name] = place
    return columns, repeated
