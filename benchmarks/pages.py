"""Times every page over HTTP, against a data folder that `benchmarks.history` has filled.

    SWARM_HOME=/that/folder python -m benchmarks.pages [--repeats 7] [--only costs]

Exits with 1 if a page fails, or if its median is over the limit.
"""

import argparse
import os
import re
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

LIMIT_MS = 200
_SWARM = str(Path(sys.executable).with_name("swarm"))

# Each page as it opens, and then with the filters that give it the most work.
PAGES = (
    "/",
    "/batches/",
    "/batches/new/",
    "/batches/{batch}/",
    "/models/",
    "/models/model/?name={model}",
    "/costs/model/?model={model}",
    "/rankings/",
    "/costs/",
    "/costs/?period=24h",
    "/costs/?period=all",
    "/costs/?period=all&by=batch",
    "/costs/?period=all&by=key&model={model}",
    "/costs/?batch={batch}",
    "/costs/calls/",
    "/costs/calls/?batch={batch}&only=possibly_billed",
    "/costs/calls/?period=all&model={model}&kind=reasoning&only=possibly_billed",
    "/costs/calls/?period=all&model=no/such-model",
    "/costs/reprice/",
    "/prices/",
    "/flywheel/",
    "/settings/",
    "/api/usage",
    "/api/calls",
    "/api/metrics",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--only", default="", help="a pattern for the paths to time")
    options = parser.parse_args()
    if not os.environ.get("SWARM_HOME"):
        sys.exit("Set SWARM_HOME to a folder that `python -m benchmarks.history` has filled.")

    with _signed_in() as client:
        usage = client.get("/api/usage").raise_for_status().json()
        if not usage["by_batch"]:
            sys.exit("The ledger is empty. Run `python -m benchmarks.history` first.")
        biggest = max(usage["by_batch"], key=lambda batch: batch["calls"])
        names = {"batch": biggest["batch"], "model": usage["by_model"][0]["model"]}
        print(
            f"{usage['totals']['calls']:,} ledger rows; batch {biggest['batch']} has {biggest['calls']:,}.\n"
        )
        print("| Page | First, ms | Median, ms | Slowest, ms | KB | |\n|---|--:|--:|--:|--:|---|")
        paths = [page.format(**names) for page in PAGES if re.search(options.only, page)]
        faults = [_time(client, path, options.repeats) for path in paths]
    sys.exit(int(any(faults)))


def _time(client: httpx.Client, path: str, repeats: int) -> str:
    """Prints the page's row, and returns what is wrong with it."""
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        response = client.get(path)
        times.append(1000 * (time.perf_counter() - started))
    first, *later = times
    median = statistics.median(later)
    fault = f"over {LIMIT_MS} ms" if median > LIMIT_MS else ""
    if response.status_code != 200:
        fault = f"status {response.status_code}"
    size = len(response.content) / 1000
    print(f"| `{path}` | {first:.0f} | {median:.0f} | {max(later):.0f} | {size:.0f} | {fault} |", flush=True)
    return fault


@contextmanager
def _signed_in() -> Iterator[httpx.Client]:
    """A server on a free port, and a client with both a session and a key."""
    key = subprocess.check_output([_SWARM, "keys", "create", f"timing-{time.time_ns()}"], text=True).strip()
    link = subprocess.check_output([_SWARM, "login"], text=True).strip()
    command = [_SWARM, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        assert server.stdout is not None
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line))
            )
            # A server whose output is not read stops when the pipe is full.
            threading.Thread(target=server.stdout.read, daemon=True).start()
            headers = {"Authorization": f"Bearer {key}"}
            with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as client:
                client.get(link)
                yield client
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


if __name__ == "__main__":
    main()
