"""How soon each command answers, and the MCP server."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from benchmarks.bench import Bench
from benchmarks.features import SMALL, check_export
from benchmarks.processes import LONGEST_WAIT_SECONDS, ROOT, pinned, stop
from benchmarks.product import SWARM, Installation, batch_of, is_right
from benchmarks.report import Row, WrongResult, require

# Commands that only read are run in earnest. The others are timed as far as their help.
_READERS = {
    "batches": "batches list",
    "flywheel": "flywheel",
    "keys": "keys list",
    "login": "login",
    "models": "models list",
    "prices": "prices",
    "ranking": "ranking",
    "stats": "stats",
}


def start_ups(bench: Bench) -> Iterator[Row]:
    with bench.provider() as provider:
        installation, folder = bench.installation(provider.port), bench.folder()
        for tasks in (1, bench.size(2_000)):
            (folder / "batch.json").write_bytes(batch_of(bench.writer.prompts(tasks)))
            started = time.perf_counter()
            installation.swarm("run", folder / "batch.json", "--yes", "--out", folder / f"{tasks}.jsonl")
            seconds = time.perf_counter() - started
            check_export((folder / f"{tasks}.jsonl").read_bytes(), "jsonl", tasks)
            yield Row(f"`swarm run` of {tasks:,}", seconds, "s")
        _check_ledger(installation, 1 + tasks)
    names = sorted(file.stem for file in (ROOT / "swarm_site/management/commands").glob("[a-z]*.py"))
    for line in ("--version", "--help", *(_READERS.get(name, f"{name} --help") for name in names)):
        seconds, printed = bench.timed(partial(installation.swarm, *line.split()))
        require(printed.strip(), f"`swarm {line}` printed nothing.")
        yield Row(f"`swarm {line}`", seconds, "s")


def mcp(bench: Bench) -> Iterator[Row]:
    with bench.provider() as provider:
        installation, started = bench.installation(provider.port), time.perf_counter()
        with _connected(installation) as client:
            require(client.request("tools/list")["tools"], "The MCP server lists no tools.")
            yield Row("`swarm mcp`, from its start to the list of tools", time.perf_counter() - started, "s")
            seconds, listed = bench.timed(partial(client.call, "swarm_models"))
            require(listed["models"], "swarm_models lists none.")
            yield Row("swarm_models", seconds, "s")
            for tasks in (SMALL, bench.size(10_000)):
                prompts = bench.writer.prompts(tasks)
                seconds, plan = bench.timed(partial(client.call, "swarm_route_preview", tasks=prompts))
                require(plan["total"] == tasks and not plan["unroutable"], "Some tasks were not planned.")
                yield Row(f"swarm_route_preview of {tasks:,} tasks", seconds, "s")
            sizes = (1, SMALL, bench.size(2_000))
            for tasks in sizes:
                prompts, started = bench.writer.prompts(tasks), time.perf_counter()
                reply = client.call("swarm_dispatch", tasks=prompts, confirm=True, wait_seconds=600)
                seconds = time.perf_counter() - started
                right = reply["results"] and all(map(is_right, reply["results"]))
                require(right and reply["batch"]["counts"]["done"] == tasks, f"Not done: {reply['batch']}")
                yield Row(f"swarm_dispatch of {tasks:,}{', the first' if tasks == 1 else ''}", seconds, "s")
        _check_ledger(installation, sum(sizes))


class _Client:
    """Just enough of the protocol, so that no client library's time is counted."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._input, self._output, self._id = process.stdin, process.stdout, 0

    def send(self, **message: object) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def request(self, method: str, **params: object) -> Any:
        self._id += 1
        self.send(id=self._id, method=method, params=params)
        replies = (reply for reply in map(json.loads, self._output) if reply.get("id") == self._id)
        reply: dict[str, Any] = next(replies, {})
        if "result" not in reply or reply["result"].get("isError"):
            raise WrongResult(f"{method} gave {reply or 'no reply'}.")
        return reply["result"]

    def call(self, tool: str, **arguments: object) -> Any:
        return self.request("tools/call", name=tool, arguments=arguments)["structuredContent"]


@contextmanager
def _connected(installation: Installation) -> Iterator[_Client]:
    command, pipe = pinned([SWARM, "mcp"]), subprocess.PIPE
    with subprocess.Popen(command, env=installation.env, stdin=pipe, stdout=pipe) as process:
        watchdog = threading.Timer(LONGEST_WAIT_SECONDS, process.kill)
        watchdog.start()
        try:
            client, about = _Client(process), {"name": "benchmarks", "version": "1"}
            client.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
            client.send(method="notifications/initialized")
            yield client
        finally:
            watchdog.cancel()
            stop(process)


def _check_ledger(installation: Installation, calls: int) -> None:
    found = json.loads(installation.swarm("stats", "--json"))["totals"]["calls"]
    require(found == calls, f"The ledger has {found} calls, not {calls}.")
