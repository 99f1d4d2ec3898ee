"""Downloads under way, kept in small files so that every process can show them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import msgspec
from django.conf import settings

_SECONDS_BETWEEN_REPORTS = 0.3
_SECONDS_UNTIL_STALE = 10  # the process that wrote it must have been killed


@dataclass(frozen=True, slots=True)
class Progress:
    model: str
    done: int  # bytes
    total: int  # 0 until known

    @property
    def percent(self) -> int:
        return min(100, 100 * self.done // self.total) if self.total else 0

    def __str__(self) -> str:
        amount = f": {self.done / 1e6:,.0f} of {self.total / 1e6:,.0f} MB" if self.total > 1e6 else ""
        return f"Downloading {self.model}{amount}"


def state_folder() -> Path:
    return Path(settings.SWARM_HOME) / "builtin"


def download_progress() -> list[Progress]:
    found = []
    for path in state_folder().glob("*.progress"):
        with suppress(OSError):  # it has just finished
            if time.time() - path.stat().st_mtime < _SECONDS_UNTIL_STALE:
                found.append(msgspec.json.decode(path.read_bytes(), type=Progress))
            else:
                path.unlink()
    # Of two processes that want one model, one only waits.
    furthest = {each.model: each for each in sorted(found, key=lambda each: (each.model, each.done))}
    return list(furthest.values())


@contextmanager
def reporting(folder: Path, measure: Callable[[], Progress]) -> Iterator[None]:
    path = folder / f"{uuid4().hex}.progress"
    finished = threading.Event()

    def report() -> None:
        while not finished.is_set():
            with suppress(OSError):  # Windows cannot replace a file while it is being read
                draft = path.with_suffix(".draft")
                draft.write_bytes(msgspec.json.encode(measure()))
                draft.replace(path)
            finished.wait(_SECONDS_BETWEEN_REPORTS)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        finished.set()
        reporter.join()
        with suppress(OSError):
            path.unlink()
