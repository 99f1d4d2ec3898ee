"""Standard input and output for commands. Results go to standard output, all else to standard error.

Text is printed as text: control codes are dropped and rich's markup is never read.
"""

import re
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dispatch.intake.limits import MAX_FILE_BYTES, megabytes
from router.errors import BadInput, TooLarge

if TYPE_CHECKING:
    from rich.console import Console

# C0 and C1 controls but for tab and newline, the overrides that reorder a line, and lone surrogates.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: object) -> str:
    return _CONTROLS.sub("", str(text))


def say(text: object = "") -> None:
    print(clean(text), flush=True)


def warn(text: object) -> None:
    print(clean(text), file=sys.stderr, flush=True)


def print_json(body: object) -> None:
    """Takes pydantic models, dataclasses and plain values, and prints what the API would answer."""
    from pydantic_core import to_json

    text = to_json(body, indent=2, by_alias=False, inf_nan_mode="null").decode()
    print(_CONTROLS.sub(_spelled, text))


def print_file(chunks: Iterable[bytes]) -> None:
    """CSV or JSON Lines, in whole rows. A control code is spelled out: dropping it could bare a formula."""
    for chunk in chunks:
        rows = (_CONTROLS.sub(_spelled, row) for row in chunk.decode().split("\r\n"))
        sys.stdout.buffer.write("\r\n".join(rows).encode())


def _spelled(control: re.Match[str]) -> str:
    return f"\\u{ord(control[0]):04x}"


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Collection[str] = (),
    title: str = "",
    empty: str = "Nothing to show.",
) -> None:
    """Columns named in `right` are aligned as numbers. `None` shows as a dash."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(Text(clean(column)), justify="right" if column in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text("–" if cell is None else clean(cell)) for cell in row))
    if title:
        say(title)
    if table.row_count:
        console().print(table)
    else:
        say(empty)


def console(*, stderr: bool = False) -> "Console":
    """For progress bars and the like. Pass users' text through `clean` first."""
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    # In a pipe a row stays on one line, for grep's sake.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=10_000 if piped else None)


def read_input(path: str | Path) -> bytes:
    """The bytes of a file, or of standard input for `-`."""
    try:
        with sys.stdin.buffer if str(path) == "-" else Path(path).open("rb") as source:
            content = source.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read it: {error.strerror}.", field=str(path)) from None
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(f"larger than {megabytes(MAX_FILE_BYTES)}. Split it.", field=str(path))
    return content


def pairs(arguments: Iterable[str], field: str) -> dict[str, str]:
    """Reads arguments of the form NAME=VALUE."""
    read = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals:
            raise BadInput(f"Write it as {name}=VALUE.", field=field)
        read[name] = value
    return read


def confirm(question: str) -> bool:
    """No, when nobody is there to ask."""
    if sys.stdin.closed or not sys.stdin.isatty():
        return False
    print(f"{clean(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in {"y", "yes"}
