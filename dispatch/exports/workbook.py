"""Rows as an xlsx workbook in which text is always text."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from dispatch.exports.sheets import CHUNK_SIZE

XLSX_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_CELL_UNITS = 32_767  # of UTF-16
_CUT_NOTE = "… [cut: a cell cannot hold all {:,} characters; the CSV and JSON Lines exports do]"
_LARGEST_EXACT = 10**15 - 1


def xlsx_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """A zip file cannot be sent before it is whole, so it is built on disk, one row in memory at a time."""
    with tempfile.TemporaryDirectory(prefix="swarm-export-") as folder:
        path = Path(folder) / "results.xlsx"
        _write(path, header, rows)
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_SIZE):
                yield chunk


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    settings = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    with xlsxwriter.Workbook(path, settings) as workbook:
        sheet = workbook.add_worksheet("Results")
        bold = workbook.add_format({"bold": True})
        cut = workbook.add_format({"bg_color": "#FFF2CC"})
        decimals = workbook.add_format({"num_format": "0.0########"})
        for column, name in enumerate(header):
            sheet.set_column(
                column, column, 60 if name in ("prompt", "answer") else min(40, max(12, len(name) + 4))
            )
            sheet.write_string(0, column, _fit(name), bold)
        number = 0
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row):
                if value is None or value == "":
                    continue
                if isinstance(value, bool):
                    sheet.write_boolean(number, column, value)
                elif isinstance(value, int | float | Decimal) and -_LARGEST_EXACT <= value <= _LARGEST_EXACT:
                    # The general format would show a task's cost as 1.2E-05.
                    small = isinstance(value, Decimal) and 0 < abs(value) < 1
                    sheet.write_number(number, column, float(value), decimals if small else None)
                else:
                    whole = str(value)
                    fitted = _fit(whole)
                    sheet.write_string(number, column, fitted, None if fitted is whole else cut)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(header) - 1)


def _fit(text: str) -> str:
    if len(text) <= _CELL_UNITS // 2:
        return text
    units = text[: _CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _CELL_UNITS:
        return text
    note = _CUT_NOTE.format(len(text))
    return units[: 2 * (_CELL_UNITS - len(note))].decode("utf-16-le", errors="ignore") + note
