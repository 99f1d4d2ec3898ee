"""Running model-written Python: in Monty's worker processes, which have no files, network or shell."""

import ast
import asyncio
import builtins
import collections
import datetime
import decimal
import importlib
import io
import os
import re
import types
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, MontyError

# Processor time, so that a busy machine doesn't fail a right answer. The wall clock is the backstop.
CPU_SECONDS = 5.0
WALL_SECONDS = 30.0
MEMORY_BYTES = 128 << 20
_MOST_PRINTED = 1_000_000
_MOST_WORKERS = 4

_LACKING = re.compile(
    r"^(?:ModuleNotFoundError|ImportError|PermissionError)|monty|not supported in this environment"
    r"|^AttributeError: module |not (?:yet )?(?:supported|implemented) (?:yet|in|by)"
    r"|'list' object is not an iterator",  # a generator expression is a list there
    re.IGNORECASE,
)
_MISSING_NAME = re.compile(r"NameError: name '(\w+)'")
_MISSING_ATTRIBUTE = re.compile(
    r"AttributeError: (?:type object )?'(?:\w+\.)?(\w+)'(?: object)? has no attribute '(\w+)'"
)
_STANDARD_TYPES = {
    member.__name__: member
    for module in (builtins, collections, datetime, decimal, re, types)
    for member in vars(module).values()
    if isinstance(member, type)
}


class Ending(Enum):
    FINISHED = auto()
    RAISED = auto()
    OVER_LIMIT = auto()  # of time or memory
    UNSUPPORTED = auto()  # real Python might have run it
    CRASHED = auto()


@dataclass(frozen=True, slots=True)
class Run:
    ending: Ending
    printed: str = ""
    error: str = ""  # the exception's type and message
    line: str = ""  # of the source, where it was raised


_pool: "AsyncMonty | None" = None


def parse_python(source: str) -> ast.Module:
    """Parse, without running, as real Python does. Whatever is wrong is a SyntaxError."""
    try:
        return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


async def run_python(*snippets: str, variables: Mapping[str, object] | None = None) -> Run:
    """Run snippets in turn in one fresh interpreter. `variables` are set before the last."""
    if _pool is None:  # the first import is slow enough to stall every stream
        await asyncio.to_thread(importlib.import_module, "pydantic_monty")
    from pydantic_monty import MontyError, ResourceLimits

    limits = ResourceLimits(
        max_feed_duration_secs=CPU_SECONDS, max_memory=MEMORY_BYTES, max_total_sleep_secs=2
    )
    printed = io.StringIO()

    def collect(stream: str, text: str) -> None:
        printed.write(text[: _MOST_PRINTED + 1 - printed.tell()])
        if printed.tell() > _MOST_PRINTED and not deadline.expired():
            deadline.reschedule(0)  # an error raised here would not stop the worker; cancelling does

    try:
        pool = await _open_pool()
        # Waiting for a free worker is not the code's doing, so the deadline starts after it.
        async with pool.checkout(limits=limits) as session, asyncio.timeout(WALL_SECONDS) as deadline:
            for number, snippet in enumerate(snippets, 1):
                inputs = dict(variables or {}) if number == len(snippets) else {}
                # The closing None keeps a value, which may be huge, from crossing into this process.
                await session.feed_run(f"{snippet}\nNone", inputs=inputs, print_callback=collect)
    except MontyError as error:
        return _failure(error, printed.getvalue())
    except TimeoutError:
        if printed.tell() <= _MOST_PRINTED:
            return Run(Ending.CRASHED, printed.getvalue(), f"It did not finish in {WALL_SECONDS:g} s.")
    except (OSError, RuntimeError, ValueError) as error:
        return Run(Ending.CRASHED, printed.getvalue(), f"The sandbox failed: {error}")
    if printed.tell() > _MOST_PRINTED:
        return Run(Ending.OVER_LIMIT, printed.getvalue(), f"It printed over {_MOST_PRINTED:,} characters.")
    return Run(Ending.FINISHED, printed.getvalue())


async def close_sandbox() -> None:
    """Stop the workers. The next run starts new ones."""
    global _pool
    pool, _pool = _pool, None
    if pool is not None:
        await pool.__aexit__(None, None, None)


async def _open_pool() -> "AsyncMonty":
    from pydantic_monty import AsyncMonty

    global _pool
    if _pool is None:
        # It starts no worker until one is needed, so losing a race here leaves nothing behind.
        opened = await AsyncMonty(
            min_processes=0,
            max_processes=min(_MOST_WORKERS, os.cpu_count() or 1),
            execution_clock="cpu",
            request_timeout=WALL_SECONDS,
        ).__aenter__()
        _pool = _pool or opened
    return _pool


def _failure(error: "MontyError", printed: str) -> Run:
    from pydantic_monty import MontyRuntimeError, MontySyntaxError

    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return Run(Ending.CRASHED, printed, f"The sandbox stopped: {error}")
    message = error.display("type-msg")[:2000]
    frames = error.traceback()
    line = (frames[-1].source_line or "").strip()[:200] if frames else ""
    if message.startswith(("TimeoutError", "MemoryError")):
        return Run(Ending.OVER_LIMIT, printed, message, line)
    lacking = isinstance(error, MontySyntaxError) or _real_python_has(message)
    return Run(Ending.UNSUPPORTED if lacking else Ending.RAISED, printed, message, line)


def _real_python_has(message: str) -> bool:
    if message.startswith("AssertionError"):
        return False
    if name := _MISSING_NAME.match(message):
        return hasattr(builtins, name[1])
    if attribute := _MISSING_ATTRIBUTE.match(message):
        return hasattr(_STANDARD_TYPES.get(attribute[1]), attribute[2])
    return bool(_LACKING.search(message))
