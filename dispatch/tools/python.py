"""The `python` tool."""

import ast
from types import MappingProxyType

from dispatch.sandbox import Ending, parse_python, run_python
from dispatch.tools.tool import Files, ToolError

_MOST_CHARACTERS = 50_000
_SUBSET = (
    "This is a subset of Python without files, network or packages. Its modules include math, statistics, "
    "decimal, re, json, csv, datetime, collections, itertools and functools. Try another way."
)


async def python(code: str, files: Files = MappingProxyType({})) -> str:
    if len(code) > _MOST_CHARACTERS:
        raise ToolError(f"The code is longer than {_MOST_CHARACTERS:,} characters.")
    try:
        source = _printing_last_value(code)
    except SyntaxError as error:
        raise ToolError(f"SyntaxError: {error.msg} (line {error.lineno or 1})") from None
    run = await run_python(source, variables={"files": dict(files)} if "files" in code else None)
    if run.ending is Ending.FINISHED:
        return run.printed.rstrip("\n") or "No output. Print a value, or end with an expression."
    parts = (
        run.printed.rstrip("\n"),
        f"At: {run.line.removeprefix('_ = ')}" if run.line else "",
        run.error,
        _SUBSET if run.ending is Ending.UNSUPPORTED else "",
    )
    raise ToolError("\n".join(filter(None, parts)))


def _printing_last_value(code: str) -> str:
    """The code, made to show its last expression as a notebook would."""
    body = parse_python(code).body
    if not body or not isinstance(last := body[-1], ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)  # columns count bytes
    before = b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]
    return f"{before.decode()}_ = {ast.get_source_segment(code, last)}\nif _ is not None: print(repr(_))"
