"""CSV and TSV text as rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from dispatch.intake import limits
from dispatch.intake.text import lines_of
from router.errors import BadInput, TooLarge

# Text holds no NUL, so splitting at it keeps each line whole.
NO_DELIMITER = "\0"

_SAMPLE_ROWS = 30
_SAMPLE_PIECES = 4_000
_PIECE = re.compile(r'((?<![^,;\t|\n ])"(?:[^"]++|"")*+"(?![^,;\t|\n]))|[^,;\t|\n"]++|.', re.DOTALL)
_OPENING_QUOTE = {
    "\t": re.compile(r'(?<![^\t\n])(?:"(?:[^"]++|"")*+"(?![^\t\n])|("[^\t\n]*))'),
    NO_DELIMITER: re.compile(r'(?<![^\n])(?:"(?:[^"]++|"")*+"(?![^\n])|("[^\n]*))'),
}

csv.field_size_limit(limits.MAX_TASK_CHARACTERS)


def sniff_delimiter(text: str) -> str:
    import clevercsv

    dialect = clevercsv.Detector().detect(_sample(text), delimiters=",;\t|")
    return (dialect and dialect.delimiter) or NO_DELIMITER


def _sample(text: str) -> str:
    """The first rows with their cells shortened. A plain slice would often end inside the first prompt."""
    pieces = islice(_PIECE.finditer(text), _SAMPLE_PIECES)
    rows = "".join('"text"' if piece[1] else piece[0][:20] for piece in pieces).split("\n")
    return "\n".join(rows[:_SAMPLE_ROWS])


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # Counted first, because one row of nothing but delimiters would be built whole. Some may be in quotes.
    limits.limit_cells(max(text.count("\n"), text.count(delimiter) // 3))
    if delimiter in _OPENING_QUOTE and '"' in text:
        text = _OPENING_QUOTE[delimiter].sub(_quoted_properly, text)
    number = 0
    try:
        for cells in csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            yield cells
    except csv.Error as error:
        place = f"row {number + 1}"
        if "limit" in str(error):
            message = f"A cell may hold {limits.MAX_TASK_CHARACTERS:,} characters. Is a quote left open?"
            raise TooLarge(message, field=place) from None
        raise BadInput(
            'A cell starts with a quote and does not end with one. Close it, and double any inside: "".',
            field=place,
        ) from None


def _quoted_properly(cell: re.Match[str]) -> str:
    """Many programs write tabbed text with no quoting, so a cell may start with a quote of its own."""
    return cell[0] if cell[1] is None else '"{}"'.format(cell[1].replace('"', '""'))
