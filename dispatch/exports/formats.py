"""A batch's results as a file, made while it is sent."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

import msgspec

from dispatch.exports.layout import lay_out
from dispatch.exports.result import PAGE_SIZE, results
from dispatch.exports.sheets import CSV_CONTENT_TYPE, csv_chunks
from dispatch.exports.workbook import XLSX_CONTENT_TYPE, xlsx_chunks
from dispatch.models import Batch

Format = Literal["jsonl", "csv", "xlsx"]

CONTENT_TYPES: dict[Format, str] = {
    "jsonl": "application/x-ndjson",
    "csv": CSV_CONTENT_TYPE,
    "xlsx": XLSX_CONTENT_TYPE,
}

# JSON may hold these as they are, but terminals obey control codes and some readers split at line separators.
_UNSAFE = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


def export(batch: Batch, format: Format) -> Iterator[bytes]:
    if format == "jsonl":
        return _json_lines(batch)
    sheet = lay_out(batch)
    return (csv_chunks if format == "csv" else xlsx_chunks)(sheet.header, sheet.rows)


def _json_lines(batch: Batch) -> Iterator[bytes]:
    encoder, remaining = msgspec.json.Encoder(), results(batch)
    while page := list(islice(remaining, PAGE_SIZE)):
        yield _UNSAFE.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), encoder.encode_lines(page))
