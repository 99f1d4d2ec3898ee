"""Times the matrix: a token's way to an open page while 500 tasks stream, and the pages of a big batch.

    python -m benchmarks.live [--streams 500] [--rate 20] [--seconds 20] [--tasks 50000]

Each token is the time at which the test provider sent it. It has arrived when Chromium has put it in a cell.
The server has one core; the provider and the browser share the other. A size of 0 leaves that part out.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.processes import take_load_core
from benchmarks.product import Installation, Server, batch_of
from benchmarks.report import HEADING, Row, Target, require
from tests.support.provider import Answer, Provider, Raw, Request

_MODELS = [{"id": f"m{number}", "name": f"Model {number}"} for number in range(12)]
_ROWS_ON_A_PAGE = 50

_RECORD_DELAYS = """() => {
  const seen = new Map();
  window.delays = [];
  new MutationObserver((changes) => {
    const now = Date.now();
    for (const { target } of changes) {
      const attempt = target.closest("[data-stream]")?.parentElement.dataset.attempt;
      if (!attempt) continue;
      const stamps = (target.textContent.match(/\\b\\d{13}\\b/g) ?? []).map(Number);
      const last = seen.get(attempt) ?? Infinity;  // what it had before this began is not counted
      delays.push(...stamps.filter((stamp) => stamp > last).map((stamp) => now - stamp));
      if (stamps.length) seen.set(attempt, stamps.at(-1));
    }
  }).observe(document.getElementById("matrix"), { subtree: true, childList: true });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--streams", type=int, default=500)
    parser.add_argument("--rate", type=float, default=20, help="tokens a second in each stream")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--tasks", type=int, default=50_000, help="in the big batch")
    options = parser.parse_args()
    take_load_core()
    print(HEADING, flush=True)
    with tempfile.TemporaryDirectory(prefix="swarm-bench-") as scratch, Provider(record=False) as provider:
        installation = Installation(Path(scratch)).with_new_key()
        registry = Path(scratch) / "registry.json"
        registry.write_text(
            json.dumps(provider.registry(models=_MODELS, maxConcurrency=max(options.streams, 200)))
        )
        installation.swarm("models", "import", registry)
        with _signed_in(installation) as server:
            if options.streams:
                provider.script = lambda _: Raw(_stamps(), pause=1 / options.rate)
                print(*_token_delays(server, provider, options), sep="\n", flush=True)
            if options.tasks:
                provider.script = _short_but_for_one
                print(*_page_times(server, options.tasks), sep="\n")


@contextmanager
def _signed_in(installation: Installation) -> Iterator[Server]:
    link = installation.swarm("login").strip()
    with installation.serving() as server:
        server.client.get(link)
        yield server


def _stamps() -> Iterator[bytes]:
    while True:
        yield b'data: {"choices":[{"index":0,"delta":{"content":"%d "}}]}\n\n' % (time.time() * 1000)


def _token_delays(server: Server, provider: Provider, options: argparse.Namespace) -> list[Row]:
    # Each open call reserves its worst case, so the budget must have room for all of them at once.
    tasks = batch_of([f"Stream {number}" for number in range(options.streams)], budget=str(options.streams))
    batch = server.post("/api/batches", tasks).json()["id"]
    provider.wait_for(lambda: provider.in_flight == options.streams, 120)
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(
            viewport={"width": 1360, "height": 900}
        )
        session = {
            "name": "sessionid",
            "value": server.client.cookies["sessionid"],
            "url": server.process.url,
        }
        page.context.add_cookies([session])
        page.goto(f"{server.process.url}/batches/{batch}/")
        page.wait_for_selector("[data-stream][data-part]")
        page.evaluate(_RECORD_DELAYS)
        page.wait_for_timeout(options.seconds * 1000)
        delays = page.evaluate("delays")
        require(provider.in_flight == options.streams, "Some streams ended early.")
    server.client.post(f"/api/batches/{batch}/cancel")

    cells = min(options.streams, _ROWS_ON_A_PAGE)
    require(len(delays) > cells, f"Only {len(delays)} tokens arrived.")
    work = f"A token's way to the page, with {options.streams} streams"
    percentiles = statistics.quantiles(delays, n=100)
    return [
        Row(f"{work}: median", percentiles[49], "ms", Target(150)),
        Row(f"{work}: 99th percentile", percentiles[98], "ms", Target(150)),
        Row(
            f"Tokens shown in each cell, of {options.rate:g} asked for",
            len(delays) / cells / options.seconds,
            "a second",
        ),
    ]


def _short_but_for_one(request: Request) -> Answer:
    return Answer(["word " * (200_000 if request.prompt == "Question 0" else 50)])


def _page_times(server: Server, count: int) -> Iterator[Row]:
    tasks = [
        {"prompt": f"Question {number}", "model": f"acme/{_MODELS[number % len(_MODELS)]['id']}"}
        for number in range(count)
    ]
    batch = server.run_batch(json.dumps({"mode": "direct", "confirm": True, "tasks": tasks}).encode()).id
    longest = server.results(batch)[0]["task_id"]
    for name, query in {
        "first page": {},
        "last page": {"page": count},
        "a 1 MB answer open": {"task": longest},
        "one model": {"model": "acme/m3"},
        "unrated": {"unrated": 1},
        "most useful to rate": {"useful": 1},
        "a search that finds nothing": {"q": "walrus"},
    }.items():
        times = []
        for _ in range(7):
            started = time.perf_counter()
            server.get(f"/batches/{batch}/", **query)
            times.append(1000 * (time.perf_counter() - started))
        yield Row(
            f"Matrix of {count:,} tasks × 12 models: {name}", statistics.median(times), "ms", Target(200)
        )


if __name__ == "__main__":
    main()
