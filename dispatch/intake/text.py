"""Bytes to text, and text to lines."""

import io
import re
from collections.abc import Iterator

from router.errors import BadInput

# What Excel and Notepad save as. Each one added makes short files in the others harder to tell.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "gb18030", "big5", "cp932", "cp949"),
)
_LONG_ASCII = re.compile(rb"([\t-~]{8})(?:[\t-~]{8}(?=[\t-~]{4}))++")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def decode(content: bytes) -> str:
    """Line ends of every kind become \\n."""
    import chardet

    # Long stretches of ASCII would outvote the rest. They are cut by eights, which keeps UTF-16 in step.
    sample = _LONG_ASCII.sub(rb"\1", content)
    found = chardet.detect(
        sample, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    unreadable = BadInput(
        "This is not plain text: it is binary, or full of control codes. Save it as UTF-8 or as xlsx.",
        field="file",
    )
    if found["encoding"] is None:
        raise unreadable
    try:
        return io.TextIOWrapper(io.BytesIO(content), found["encoding"]).read()
    except UnicodeError:
        raise unreadable from None


def lines_of(text: str) -> Iterator[str]:
    """With their ends, one at a time: `splitlines` would copy the file, and also split at form feeds."""
    return (line[0] for line in _LINE.finditer(text))
