"""The tools that read and search a task's attached files. They never touch the disk."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dispatch.checks.patterns import compile_pattern, literal_pattern
from dispatch.tools.tool import MAX_RESULT_BYTES, Files, ToolError

_ROOM = MAX_RESULT_BYTES - 200  # the rest is for saying how to go on
_MOST_MATCHES = 30
_AROUND_A_MATCH = 100
_MOST_LISTED = 40


def read_file(name: str, files: Files, line: int = 1, column: int = 1) -> str:
    lines = _lines(_text(name, files))
    first, skipped = max(line, 1), max(column, 1) - 1
    if first > len(lines):
        raise ToolError(f"{name} has {len(lines)} lines.")
    page: list[str] = []
    room = _ROOM
    for number in range(first, len(lines) + 1):
        start = skipped if number == first else 0
        label, rest = f"{number}: ", lines[number - 1][start : start + _ROOM]
        room -= len(label) + len(rest.encode()) + 1
        if room < 0 and page:
            return "\n".join([*page, f"[{len(lines)} lines in all; go on with line={number}]"])
        if room < 0:  # one line longer than a page, as in minified JSON
            part = rest.encode()[: _ROOM - 100].decode(errors="ignore")
            return f"{label}{part}\n[go on with line={number}, column={start + len(part) + 1}]"
        page.append(label + rest)
    return "\n".join(page)


def search_files(pattern: str, files: Files, name: str = "") -> str:
    if not 0 < len(pattern) <= 1000:
        raise ToolError("The pattern must be 1 to 1,000 characters long.")
    searched = {name: _text(name, files)} if name else files
    # Models give "price (USD)" and "C++" as often as a real pattern, so the plain text always matches too.
    literal = literal_pattern(pattern)
    try:
        compile_pattern(pattern)
        compiled = compile_pattern(f"{literal}|(?:{pattern})", ignore_case=True)
    except ValueError:
        compiled = compile_pattern(literal, ignore_case=True)
    found = list(islice(_matching_lines(compiled, searched), _MOST_MATCHES + 1))
    if len(found) > _MOST_MATCHES:
        found[-1] = "[more lines match; narrow the pattern]"
    return "\n".join(found) or "No line matches."


def list_files(files: Files) -> str:
    more = f" and {len(files) - _MOST_LISTED} more" if len(files) > _MOST_LISTED else ""
    return f"Files: {', '.join(islice(files, _MOST_LISTED))}{more}"


def _matching_lines(pattern: Any, files: Files) -> Iterator[str]:
    for name, text in files.items():
        for number, line in enumerate(_lines(text), 1):
            if match := pattern.search(line):
                start = max(0, match.start() - _AROUND_A_MATCH)
                end = match.start() + 2 * _AROUND_A_MATCH
                place = f"{name}:{number}:{start + 1}: …" if start else f"{name}:{number}: "
                yield f"{place}{line[start:end]}{'…' if end < len(line) else ''}"


def _lines(text: str) -> list[str]:
    return text.splitlines() or [""]


def _text(name: str, files: Files) -> str:
    for candidate in (name, name.removeprefix("./")):
        if candidate in files:
            return files[candidate]
    raise ToolError(f"There is no file named {name[:100]!r}. {list_files(files)}")
