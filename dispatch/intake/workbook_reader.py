"""A program: reads a workbook from standard input and writes its visible sheets as JSON.

A small file can describe a huge sheet, and the parser aborts its process when memory runs out. So it runs
apart from the server, under a cap. It imports nothing of the project, so that it starts at once.
"""

import datetime
import io
import sys
from contextlib import suppress

import msgspec
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

UNREADABLE = 3
TOO_LARGE = 4

Cell = str | int | float | bool


def _cell(value: object) -> Cell:
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        # A sheet shows fifteen digits: 0.1 + 0.2 is 0.3 there.
        return int(value) if value.is_integer() and abs(value) < 1e18 else float(f"{value:.15g}")
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _read(most_cells: int) -> dict[str, list[list[Cell]]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = {}
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.end is not None:
                most_cells -= (sheet.end[0] + 1) * (sheet.end[1] + 1)
                if most_cells < 0:
                    raise MemoryError
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                sheets[about.name] = [[_cell(value) for value in row] for row in rows]
    return sheets


def _main(most_memory: int, most_cells: int, most_bytes: int) -> int:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower cap is in force, or the system has none
            resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    try:
        sheets = msgspec.json.encode(_read(most_cells))
    except CalamineError as error:
        return TOO_LARGE if "limit exceeded" in str(error) else UNREADABLE
    except MemoryError:
        return TOO_LARGE
    if len(sheets) > most_bytes:
        return TOO_LARGE
    sys.stdout.buffer.write(sheets)
    return 0


if __name__ == "__main__":
    sys.exit(_main(*map(int, sys.argv[1:])))
