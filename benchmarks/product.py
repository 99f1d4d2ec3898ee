"""The product, driven from outside as a user drives it."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks.load import Endpoint
from benchmarks.processes import LONGEST_WAIT_SECONDS, Listener, environment, listening, output_of
from benchmarks.report import WrongResult, require
from benchmarks.workload import ANSWER

SWARM = Path(sys.executable).with_name("swarm")
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Finished:
    id: int
    seconds: float  # from sending the batch to its being done
    accepted_after: float
    cost: float


@dataclass(frozen=True)
class Server:
    process: Listener
    gateway: Endpoint
    client: httpx.Client

    def sign_in(self, link: str) -> None:
        self.client.get(link.strip())
        self.client.headers["X-CSRFToken"] = self.client.cookies["csrftoken"]

    def get(self, path: str, **query: str | int) -> httpx.Response:
        return _succeeded(self.client.get(path, params=query))

    def post(self, path: str, content: bytes, filename: str = "batch.json", **options: str) -> httpx.Response:
        return _succeeded(self.client.post(path, files={"file": (filename, content)}, data=options))

    def run_batch(self, content: bytes, filename: str = "batch.json", **options: str) -> Finished:
        sent = last_seen_running = time.time()
        batch = self.post("/api/batches", content, filename, **options).json()
        accepted = time.time()
        while batch["status"] == "running":
            require(time.time() - sent < LONGEST_WAIT_SECONDS, f"The batch does not end: {batch}")
            time.sleep(_POLL_SECONDS)
            asked, batch = time.time(), self.get(f"/api/batches/{batch['id']}").json()
            last_seen_running = asked if batch["status"] == "running" else last_seen_running
        require(batch["counts"]["done"] == batch["counts"]["total"], f"Not every task is done: {batch}")
        # Asking more often would take time from the work, so the server's own note of the end is used.
        ended = max(datetime.fromisoformat(batch["finished_at"]).timestamp(), accepted, last_seen_running)
        return Finished(batch["id"], ended - sent, accepted - sent, float(batch["cost"]))

    def results(self, batch: int) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.get(f"/api/batches/{batch}/results").content.splitlines()]

    def check_answers(self, batch: int, tasks: int) -> None:
        results = self.results(batch)
        right = sum(is_right(result) and float(result["cost"]) > 0 for result in results)
        require(right == len(results) == tasks, f"{right} of {tasks} tasks have their answer and a cost.")
        self.check_ledger(tasks, batch=batch)

    def check_ledger(self, calls: int, **scope: int) -> None:
        deadline = time.monotonic() + 10  # a gateway turn is settled just after its reply
        while (totals := self.get("/api/usage", **scope).json()["totals"])["calls"] < calls:
            if time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
        sound = totals["calls"] == calls and not totals["errors"] and float(totals["cost"]) > 0
        require(sound, f"The ledger should hold {calls} good calls, but has {totals}.")


@dataclass(frozen=True)
class Installation:
    home: Path
    key: str = ""

    @property
    def env(self) -> dict[str, str]:
        return environment({"SWARM_HOME": str(self.home)})

    def swarm(self, *arguments: str | Path) -> str:
        return output_of([SWARM, *arguments], self.env)

    def with_new_key(self) -> "Installation":
        return Installation(self.home, self.swarm("keys", "create", f"timing-{time.time_ns()}").strip())

    @contextmanager
    def serving(self) -> Iterator[Server]:
        headers = {"Authorization": f"Bearer {self.key}"}
        with (
            httpx.Client(headers=headers, timeout=LONGEST_WAIT_SECONDS, trust_env=False) as client,
            listening([SWARM, "serve", "--no-browser"], self.env, self.home / "server.log") as process,
        ):
            client.base_url = httpx.URL(process.url)
            yield Server(process, Endpoint(process.port, self.key), client)


def batch_of(prompts: Sequence[str], **options: object) -> bytes:
    return json.dumps({"mode": "direct", "confirm": True, **options, "tasks": prompts}).encode()


def is_right(result: dict[str, Any]) -> bool:
    return str(result["answer"]).strip() == ANSWER.strip()


def _succeeded(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise WrongResult(f"{response.url.path} gave {response.status_code}: {response.text[:500]}")
    return response
