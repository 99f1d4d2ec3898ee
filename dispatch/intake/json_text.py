"""JSON and JSON Lines: one value, or several in a row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dispatch.intake import limits
from dispatch.intake.names import quoted
from router.errors import BadInput

_START = re.compile(r"""\s*+(?:(?://|#).*+\s*+)*+(?:\{|\[\s*(?:[\[\]{"'“]|/[/*]|\Z)|\[[-\d\s,.]*+\]\s*\Z)""")
_BETWEEN = re.compile(r"[\s\ufeff]*")
_CHUNK = 1_000_000


def looks_like_json(text: str) -> bool:
    """Broken JSON must be refused, not run line by line. But a prompt may start with `[urgent]`."""
    return bool(_START.match(text))


def read_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value, with the line on which it starts."""
    _limit_values(text)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BadInput(f"This is not valid JSON. {_advice(error)}", field=place) from None
        except RecursionError:
            message = f"This is nested more than {limits.MAX_DEPTH} levels deep. Flatten it."
            raise BadInput(message, field=f"line {line}") from None
        except KeyError as error:
            message = f"An object has the key {quoted(error.args[0])} twice. Keep one."
            raise BadInput(message, field=f"line {line} or below") from None
        except ValueError:
            raise BadInput(
                "A number is too large. Write it as text.", field=f"line {line} or below"
            ) from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if members[key] != value:
                raise KeyError(key)
    return members


def _advice(error: json.JSONDecodeError) -> str:
    here = error.doc[error.pos : error.pos + 1]
    if not here:
        return "It ends early: a bracket is not closed, or the file was cut short."
    if here in "]}" and error.doc[max(0, error.pos - 200) : error.pos].rstrip().endswith(","):
        return f"Remove the comma before {here}."
    if here in "/#":
        return "Remove the comment."
    if here in "'“”":
        return 'Use straight double quotes: ".'
    if here == "\n":
        return r"Close the quote, or write a line break inside text as \n."
    return f"{error.msg.removesuffix(' at').removesuffix(' starting')}."


def _limit_values(text: str) -> None:
    """Counts before parsing, since `{}` takes three bytes in a file and seventy in memory."""
    if _weight(text) <= limits.MAX_CELLS:
        return
    plain = text.replace("\\\\", "").replace('\\"', "")
    weight, in_string = 0, False
    for start in range(0, len(plain), _CHUNK):
        pieces = plain[start : start + _CHUNK].split('"')
        weight += _weight("".join(pieces[in_string::2]))
        limits.limit_cells(weight)
        in_string ^= len(pieces) % 2 == 0


def _weight(text: str) -> int:
    return text.count(",") + 2 * (text.count("{") + text.count("["))
