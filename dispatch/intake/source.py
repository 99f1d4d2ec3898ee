"""Tells what kind of file a batch came in, and opens it."""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

from dispatch.intake import limits
from dispatch.intake.delimited import NO_DELIMITER, sniff_delimiter, split_rows
from dispatch.intake.json_text import looks_like_json, read_values
from dispatch.intake.names import by_folded, fold, listed, quoted
from dispatch.intake.problems import SheetNeeded
from dispatch.intake.rows import FIELDS
from dispatch.intake.table import HEAD_ROWS, Row, Table, filled_rows, find_header, named_header, read_table
from dispatch.intake.text import decode, lines_of
from dispatch.intake.workbook import Cell, is_workbook, read_sheets
from router.errors import BadInput

_JSON_LINES = (".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".tab")
# Read line by line, these would be run as nonsense.
_OTHER_FORMATS = (".yaml", ".yml", ".toml", ".ini", ".xml", ".html", ".htm", ".rtf")
_FENCE = re.compile(r"(\s*+)```\w*+ *+(?=\n)")
_HEADING = re.compile(r"(?:[^\s?!.。？！，]{1,30}+(?: |$)){0,4}")


@dataclass(frozen=True, slots=True)
class Document:
    value: Any


@dataclass(frozen=True, slots=True)
class Lines:
    tasks: list[Any]
    numbers: list[int]


def open_source(
    content: bytes, filename: str, wanted: Set[str], sheet: str | None
) -> Document | Lines | Table:
    """`wanted` holds the folded headings by which a header is known."""
    limits.limit_file(len(content))
    if is_workbook(content):
        return read_table(filled_rows(_choose_sheet(read_sheets(content), wanted, sheet)), wanted)
    suffix = PureWindowsPath(filename).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise BadInput(f"A {suffix} file is not read. Use JSON, JSON Lines, CSV, TSV or xlsx.", field="file")
    text = _unfenced(decode(content))
    if suffix in (".json", *_JSON_LINES) or (suffix not in _TABLES and looks_like_json(text)):
        return _json(text, suffix, wanted)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput("It holds a NUL byte, which text does not. Remove it.", field=f"line {line}")
    delimiter = sniff_delimiter(text)
    if suffix in _TABLES or _is_table(text, delimiter, wanted):
        return _table(text, delimiter, wanted)
    return _lines(text)


def _unfenced(text: str) -> str:
    """What is copied from a chat comes in a Markdown code block. Lines keep their numbers."""
    opening = _FENCE.match(text)
    if opening and (trimmed := text.rstrip()).endswith("\n```"):
        return opening[1] + trimmed[opening.end() : -3]
    return text


def _choose_sheet(
    sheets: dict[str, list[list[Cell]]], wanted: Set[str], name: str | None
) -> list[list[Cell]]:
    if name is not None:
        if found := by_folded(sheets).get(fold(name)):
            return sheets[name if name in sheets else found]
        raise SheetNeeded(f"There is no sheet {quoted(name)}, only {listed(sheets)}.", list(sheets))
    heads = {name: list(islice(filled_rows(grid), HEAD_ROWS)) for name, grid in sheets.items()}
    fitting = [name for name, head in heads.items() if named_header(head, wanted)]
    if len(fitting) > 1:
        raise SheetNeeded(f"The sheets {listed(fitting)} all hold tasks.", fitting)
    return sheets[fitting[0]] if fitting else max(sheets.values(), key=len, default=[])


def _json(text: str, suffix: str, wanted: Set[str]) -> Document | Lines:
    lines = Lines([], [])
    for number, value in read_values(text):
        lines.tasks.append(value)
        lines.numbers.append(number)
        limits.limit_tasks(len(lines.tasks))
    if len(lines.tasks) != 1:
        return lines
    only = lines.tasks[0]
    if isinstance(only, dict) and suffix != ".json":
        keys = {fold(key) for key in only}
        if not keys & {"tasks", "rows"} and (suffix in _JSON_LINES or keys & {*wanted, "body"}):
            return lines
    return Document(only)


def _lines(text: str) -> Lines:
    limits.limit_cells(text.count("\n"))
    lines = Lines([], [])
    for number, line in enumerate(lines_of(text), 1):
        if prompt := line.strip():
            lines.tasks.append(prompt)
            lines.numbers.append(number)
            limits.limit_tasks(len(lines.tasks))
    return lines


def _head(text: str, delimiter: str) -> list[Row]:
    """The first rows, as far as they can be read: the text may not be a table at all."""
    head: list[Row] = []
    with suppress(BadInput):
        head.extend(islice(filled_rows(split_rows(text, delimiter)), HEAD_ROWS))
    return head


def _is_table(text: str, delimiter: str, wanted: Set[str]) -> bool:
    """Whether text with no telling file name has a header, or is one prompt a line."""
    head = _head(text, delimiter)
    if header := named_header(head, wanted):
        below = head[head.index(header) + 1 :]
        known = FIELDS.keys() & {fold(str(cell)) for cell in header.cells}
        ragged = len(known) > 1 and len(below) > 0 and all(len(row.cells) > 1 for row in below)
        return header is head[0] or ragged or _is_even([header, *below])
    if not head or not _is_even(head) or f"{delimiter} " in text[:200].partition("\n")[0]:
        return False
    return all(_HEADING.fullmatch(str(cell)) for cell in head[0].cells)


def _is_even(rows: Sequence[Row]) -> bool:
    return len(rows) > 1 and rows[0].width > 1 and all(row.width == rows[0].width for row in rows)


def _table(text: str, delimiter: str, wanted: Set[str]) -> Table:
    head = _head(text, delimiter)
    if head and find_header(head, wanted).width == 1:
        delimiter = NO_DELIMITER  # with one column, a comma is the prompt's own
    return read_table(filled_rows(split_rows(text, delimiter)), wanted)
