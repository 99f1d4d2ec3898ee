"""An installation with a million rewards behind it, and how soon it is ready."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.processes import ROOT, on_both_cores
from benchmarks.product import Installation, batch_of
from benchmarks.report import Row, Target, require

# A retried call earns no reward of its own, so a million rewards take more than a million calls.
_CALLS, _QUICK_CALLS = 1_050_000, 6_000


def installation(bench: Bench) -> Installation:
    """Made once, and kept."""
    calls = _QUICK_CALLS if bench.quick else _CALLS
    kept, partial = bench.history / str(calls), Installation(bench.history / f"{calls}.partial")
    if not kept.exists():
        print(f"Filling {kept} with {calls:,} calls.", file=sys.stderr)
        shutil.rmtree(partial.home, ignore_errors=True)
        days = ["--days", "5"] if bench.quick else []
        command = on_both_cores([sys.executable, "-m", "benchmarks.history", "--calls", str(calls), *days])
        subprocess.run(command, env=partial.env, cwd=ROOT, stdout=sys.stderr, check=True)
        partial.home.rename(kept)
    return Installation(kept)


def start_up(bench: Bench) -> Iterator[Row]:
    """The providers of a made-up history cannot be called, so the first answer here is a preview's."""
    used = installation(bench).with_new_key()
    file = bench.folder() / "batch.json"
    file.write_bytes(batch_of(bench.writer.prompts(1), policy="learned"))
    used.swarm("preview", file)  # leaves the learner's snapshot, as any use would have
    rewards = json.loads(used.swarm("flywheel", "--json"))["learner"]["finished"]
    peaks = []

    def first_preview() -> float:
        with used.serving() as server:
            plan = server.post("/api/preview", file.read_bytes()).json()
            seconds = time.perf_counter() - server.process.started
            require(plan["policy"] == "learned" and plan["tasks"][0]["model"], f"No learned choice: {plan}")
            peaks.append(server.process.peak_megabytes())
            return seconds

    yield Row(f"Start to first preview, {rewards:,} rewards", bench.median(first_preview), "s", Target(3))
    yield Row("Memory at that point", max(peaks), "MB", Target(200))
    yield Row(
        "`swarm preview` of one task", bench.timed(lambda: used.swarm("preview", file))[0], "s", Target(3)
    )
