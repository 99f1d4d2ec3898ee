"""Files for the reader, written by other libraries than those that read them."""

import csv
import io

import openpyxl
import pytest

from dispatch.intake.reader import parse_batch, read_batch
from router.errors import Refusal


def delimited(rows, delimiter=",", **settings):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **settings).writerows(rows)
    return text.getvalue()


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def read(content, filename="", **options):
    return read_batch(content.encode() if isinstance(content, str) else content, filename, options)


def prompts(content, filename="", **options):
    return [task.prompt for task in read(content, filename, **options).tasks]


def refusal(given, filename="", **options):
    with pytest.raises(Refusal) as refused:
        read(given, filename, **options) if isinstance(given, str | bytes) else parse_batch(given)
    return refused.value
