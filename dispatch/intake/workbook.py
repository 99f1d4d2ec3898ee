"""Excel workbooks as rows of cells."""

import io
import subprocess
import sys
import zipfile

import msgspec

from dispatch.intake import limits
from router.errors import BadInput, TooLarge

Cell = str | int | float | bool | None

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # xls, and any workbook that has a password
_UNREADABLE = "This is not a workbook that can be read. Save it as xlsx, with no password, or as CSV."


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND_FILE))


def read_sheets(content: bytes) -> dict[str, list[list[Cell]]]:
    """The sheets that are visible and not empty, by name. A formula gives the value saved with it."""
    from dispatch.intake import workbook_reader

    if content.startswith(_ZIP):
        _limit_unpacked(content)
    caps = (limits.WORKBOOK_MEMORY, limits.MAX_CELLS, limits.MAX_FILE_BYTES)
    try:
        reader = subprocess.run(
            [sys.executable, "-P", workbook_reader.__file__, *map(str, caps)],
            input=content,
            capture_output=True,
            timeout=limits.WORKBOOK_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = f"The workbook was not read in {limits.WORKBOOK_SECONDS} seconds. Save the sheet as CSV."
        raise TooLarge(message, field="file") from None
    if reader.returncode == 0:
        return msgspec.json.decode(reader.stdout, type=dict[str, list[list[Cell]]])
    # Python's own exit for a fault in the parser is 1. Running out of memory ends it in other ways.
    if reader.returncode in (workbook_reader.UNREADABLE, 1):
        raise BadInput(_UNREADABLE, field="file")
    raise TooLarge(
        f"A workbook may span {limits.MAX_CELLS:,} cells and hold {limits.megabytes(limits.MAX_FILE_BYTES)} "
        "of text. Delete stray cells far from the table (Ctrl+End finds the last), or split it.",
        field="file",
    )


def _limit_unpacked(content: bytes) -> None:
    # Listing an archive takes far more memory than its entries take bytes.
    if content.count(b"PK\x01\x02") > limits.MAX_WORKBOOK_PARTS:
        raise TooLarge(f"A workbook may have {limits.MAX_WORKBOOK_PARTS:,} parts.", field="file")
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
        raise BadInput(_UNREADABLE, field="file") from None
    if size > limits.MAX_UNPACKED_BYTES:
        most = limits.megabytes(limits.MAX_UNPACKED_BYTES)
        message = f"The workbook unpacks to {limits.megabytes(size)}, and may unpack to {most}. Split it."
        raise TooLarge(message, field="file")
