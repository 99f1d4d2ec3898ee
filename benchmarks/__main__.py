"""Runs benchmarks, and prints their figures as Markdown.

What is measured runs on one core; the test provider and the load share another. Every run checks its own
results. The exit code is 1 if a check failed, or if pages, live or routing exits with 1.
"""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import batches, commands, features, gateway, long_history
from benchmarks.bench import PY_SPY, Bench
from benchmarks.peers.environment import install
from benchmarks.processes import (
    LOAD_CORE,
    MEASURED_CORE,
    ROOT,
    compile_bytecode,
    environment,
    on_both_cores,
    take_load_core,
)
from benchmarks.report import HEADING, Row, describe_machine

SCENARIOS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "batch": batches.against_scripts,
    "gateway": gateway.under_load,
    "start": gateway.from_a_cold_start,
    "slow": batches.slow_answers,
    "scale": batches.ten_times_the_size,
    "preview": features.previews,
    "files": features.files,
    "agents": features.agents,
    "table": features.table,
    "commands": commands.start_ups,
    "mcp": commands.mcp,
    "million": long_history.start_up,
}
# These are programs of their own, and print their own tables. Each has its arguments for a quick run.
PROGRAMS = {
    "pages": "--repeats 1",
    "live": "--streams 25 --seconds 3 --tasks 500",
    "routing": "speed",
}
GROUPS = {
    "peers": ("batch", "gateway", "start", "slow", "scale"),
    "features": ("preview", "files", "agents", "table", "commands", "mcp"),
}
_WITH_PEERS = {"batch", "gateway", "start"}


def main() -> None:
    options = _parse()
    asked = options.names or [*SCENARIOS, *PROGRAMS]
    names = list(dict.fromkeys(name for each in asked for name in GROUPS.get(each, (each,))))
    with_peers = not options.product_only and _WITH_PEERS.intersection(names)
    print(describe_machine(), f"Peers: {install()}." if with_peers else "", flush=True)
    if options.quick:
        print("\nA quick run: it shows that the benchmarks work, and is too small to judge targets by.")
    if MEASURED_CORE == LOAD_CORE:
        print("\nThere is only one core, so what is measured shares it with the load.")
    sources = [ROOT / package for package in ("swarm_site", "dispatch", "router")]
    compile_bytecode(sys.executable, Path(sysconfig.get_path("purelib")), *sources)
    take_load_core()
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        started = time.monotonic()
        try:
            _run(name, options)
        except Exception as error:
            if not isinstance(error, subprocess.CalledProcessError):  # which has said why itself
                traceback.print_exc()
            print(f"\n**{name} failed.**", flush=True)
            failed.append(name)
        print(f"({name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def _run(name: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="swarm-bench-") as scratch:
        bench = Bench(
            Path(scratch), options.history.resolve(), options.quick, options.product_only, options.profile
        )
        if name in SCENARIOS:
            print(HEADING, flush=True)
            for row in SCENARIOS[name](bench):
                print(row, flush=True)
        else:
            env = long_history.installation(bench).env if name == "pages" else environment()
            arguments = PROGRAMS[name].split() if options.quick else []
            command = on_both_cores([sys.executable, "-m", f"benchmarks.{name}", *arguments])
            subprocess.run(command, env=env, cwd=ROOT, check=True)


def _parse() -> argparse.Namespace:
    known = [*GROUPS, *SCENARIOS, *PROGRAMS]
    groups = "\n".join(f"{group}: {' '.join(members)}" for group, members in GROUPS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=groups,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(known)}; default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, once each")
    parser.add_argument("--product-only", action="store_true", help="leave the peers out")
    parser.add_argument(
        "--profile",
        type=Path,
        metavar="FILE",
        help="record the server with py-spy, in one file for each part: p.svg gives p-batch.svg\n"
        ".svg is a flame graph, .json is for speedscope, and anything else gets folded stacks",
    )
    parser.add_argument(
        "--history",
        type=Path,
        default=ROOT / "build" / "history",
        metavar="FOLDER",
        help="where million and pages keep their data, which takes minutes to make",
    )
    options = parser.parse_args()
    if unknown := set(options.names).difference(known):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    if options.profile and not PY_SPY:
        parser.error("--profile needs py-spy, which is not installed")
    return options


if __name__ == "__main__":
    main()
