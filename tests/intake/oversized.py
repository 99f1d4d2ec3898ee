"""A program: reads files built to be too much, under a cap on memory and time, and prints each refusal."""

import io
import json
import resource
import zipfile

from dispatch.intake import limits
from dispatch.intake.reader import read_batch
from router.errors import Refusal
from tests.intake.files import workbook

MEMORY = 1024 * limits.MEGABYTE
CPU_SECONDS = 60


def workbook_with(rows):
    """`rows` are pieces of the sheet's XML."""
    original, content = zipfile.ZipFile(io.BytesIO(workbook(Sheet=[["prompt"]]))), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as changed:
        for name in original.namelist():
            before, end, after = original.read(name).partition(b"</sheetData>")
            with changed.open(name, "w") as part:
                part.writelines([before, *(rows if end else ()), end, after])
    return content.getvalue()


def stray_cell(column, row):
    return workbook_with([f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'.encode()])


FILES = {
    "bytes": lambda: (bytes(limits.MAX_FILE_BYTES + 1), "a.csv"),
    "lines": lambda: (b"Hello\n" * 5_000_000, ""),
    "blank lines": lambda: (b"\n" * 30_000_000, "a.csv"),
    "rows": lambda: (b"id,prompt\n" + b",Hello\n" * 5_000_000, "a.csv"),
    "one wide row": lambda: (b"id,prompt\n1,a\n" + b"," * 100_000_000, "a.csv"),
    "columns": lambda: (b"prompt" + b",a" * 5_000, "a.csv"),
    "open quote": lambda: (b'id,prompt\n1,a\n2,"' + b"words " * 4_000_000, "a.csv"),
    "json tasks": lambda: (json.dumps(["p"] * 200_001).encode(), ""),
    "json values": lambda: (b"[" + b"{}," * 20_000_000 + b"{}]", ""),
    "json depth": lambda: (b"[" * 1_000_000, "a.json"),
    "json number": lambda: (b'[{"prompt": "p", "id": ' + b"9" * 1_000_000 + b"}]", ""),
    "template": lambda: (json.dumps({"template": "{a}" + "x" * 900_000, "rows": ["a"] * 5_000}).encode(), ""),
    "unpacked": lambda: (workbook_with([b" " * limits.MEGABYTE] * 501), ""),
    "last cell": lambda: (stray_cell("XFD", 1_048_576), ""),
    "distant cell": lambda: (stray_cell("CA", 1_000_000), ""),
    "far cell": lambda: (stray_cell("L", 1_000_000), ""),
}

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    outcomes = {}
    for name, make in FILES.items():
        try:
            outcomes[name] = f"read {len(read_batch(*make()).tasks)} tasks"
        except Refusal as refusal:
            outcomes[name] = f"{refusal.status} {refusal}"
    print(json.dumps(outcomes))
