"""What the scenarios of one run share: its options, a scratch folder, and fresh installations."""

import json
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from benchmarks.processes import LOAD_CORE, Listener, environment, listening, stop
from benchmarks.product import Installation, Server
from benchmarks.workload import Writer, registry

PY_SPY = shutil.which("py-spy", path=Path(sys.executable).parent) or shutil.which("py-spy")
_PROFILE_FORMATS = {".svg": "flamegraph", ".json": "speedscope"}
_QUICK_DIVISOR = 20

Outcome = TypeVar("Outcome")


@dataclass
class Bench:
    scratch: Path
    history: Path
    quick: bool
    product_only: bool
    profile: Path | None
    writer: Writer = field(default_factory=Writer)

    @property
    def repeats(self) -> int:
        return 1 if self.quick else 3

    def size(self, full: int) -> int:
        return max(full // _QUICK_DIVISOR, min(full, 10)) if self.quick else full

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.repeats))

    def timed(self, work: Callable[[], Outcome]) -> tuple[float, Outcome]:
        """The median of its times, and what it gave last."""
        times = []
        for _ in range(self.repeats):
            started = time.perf_counter()
            outcome = work()
            times.append(time.perf_counter() - started)
        return statistics.median(times), outcome

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def provider(self, delay: float = 0) -> AbstractContextManager[Listener]:
        command = [sys.executable, "-m", "tests.support.provider", "--delay", str(delay)]
        return listening(command, environment(), self.folder() / "provider.log", LOAD_CORE)

    def installation(self, provider_port: int) -> Installation:
        """With default settings, one key, and the registry's models served on that port."""
        folder = self.folder()
        fresh = Installation(shutil.copytree(self._empty.home, folder / "home"), self._empty.key)
        (folder / "registry.json").write_text(json.dumps(registry(provider_port)))
        fresh.swarm("models", "import", folder / "registry.json")
        return fresh

    @cached_property
    def _empty(self) -> Installation:
        return Installation(self.folder()).with_new_key()

    @contextmanager
    def profiling(self, server: Server, label: str) -> Iterator[None]:
        if not (self.profile and PY_SPY):
            yield
            return
        file = self.profile.with_stem(f"{self.profile.stem}-{label}")
        form = _PROFILE_FORMATS.get(file.suffix, "raw")
        command = [
            PY_SPY,
            "record",
            "--nonblocking",
            f"--pid={server.process.pid}",
            "-f",
            form,
            "-o",
            str(file),
        ]
        spy = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        try:
            yield
        finally:
            stop(spy, signal.SIGINT)
            print(f"Wrote {file}" if spy.returncode == 0 else f"py-spy failed on {label}.", file=sys.stderr)
