"""A server and the test provider, driven through the API as a user's script would.

The `rig` fixture shares one server in a file. Each test gets providers of its own, and its batches are
confined to them, so tests neither see nor teach each other.
"""

import json
import time
from decimal import Decimal
from itertools import count

import pytest

_numbers = count(1)
# 3,000 output tokens at the test price: a call that reserves and spends three cents, to the nanodollar.
THREE_CENTS = {"id": "flat", "name": "Flat", "price": {"input": "0", "output": "10", "currency": "USD"}}


def numbered(how_many, prefix="Task", **fields):
    return [{"id": f"t{number}", "prompt": f"{prefix} {number}", **fields} for number in range(how_many)]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.03)
    return found


class Rig:
    def __init__(self, site, provider):
        self.site, self.provider, self.providers = site, provider, []

    def call(self, method, path, body=None, status=200, **options):
        response = self.site.api.request(method, f"/api{path}", json=body, **options)
        assert response.status_code == status, response.text[:500]
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, params=query)

    def connect(self, models=("small", "coder", "big"), **fields):
        """Adds a provider, and gives its key."""
        key = f"p{next(_numbers)}"
        self.call("POST", "/registry", self.provider.registry(key, models=models, **fields))
        self.providers.append(key)
        return key

    def spec(self, tasks, **options):
        defaults = {"mode": "direct", "policy": "rules", "max_tokens": 100, "providers": self.providers}
        return defaults | options | {"tasks": tasks}

    def submit(self, tasks, **options):
        return self.call("POST", "/batches", self.spec(tasks, **options), status=202)["id"]

    def batch(self, batch_id):
        return self.get(f"/batches/{batch_id}")

    def act(self, batch_id, action, **body):
        return self.call("POST", f"/batches/{batch_id}/{action}", body or None)

    def wait(self, batch_id, seconds=90):
        """The batch, once it has stopped running and nothing of it is in flight."""

        def at_rest():
            batch = self.batch(batch_id)
            return batch if batch["status"] != "running" and not batch["counts"]["running"] else None

        return eventually(at_rest, seconds)

    def run(self, tasks, **options):
        return self.wait(self.submit(tasks, **options))

    def results(self, batch):
        response = self.site.api.get(f"/api/batches/{batch['id']}/results")
        return [json.loads(line) for line in response.text.splitlines()]

    def attempts(self, result):
        return self.get(f"/tasks/{result['task_id']}")["attempts"]

    def calls(self, batch=None, **query):
        """Ledger rows, oldest first."""
        query |= {"limit": 500} | ({"batch": batch["id"]} if batch else {})
        rows = []
        while True:
            page = self.get("/calls", **query)
            rows += page["calls"]
            if page["next"] is None:
                return rows[::-1]
            query["before"] = page["next"]

    def assert_books_balance(self, batch):
        """Every total equals the sum of the batch's ledger rows. Gives those rows."""
        batch, calls = self.batch(batch["id"]), self.calls(batch)
        total = sum(Decimal(call["cost"]) for call in calls)
        usage = self.get("/usage", batch=batch["id"])["totals"]
        assert Decimal(batch["cost"]) == Decimal(usage["cost"]) == total
        assert sum(Decimal(result["cost"]) for result in self.results(batch)) == total
        assert Decimal(batch["possibly_billed"]) == sum(Decimal(call["possibly_billed"]) for call in calls)
        assert usage["calls"] == len(calls)
        return calls

    def rankings(self):
        return {row["model"]: row for row in self.get("/rankings")["models"]}


@pytest.fixture
def rig(module_site, provider):
    rig = Rig(module_site, provider)
    rig.call("POST", "/flywheel/reset")
    yield rig
    for batch in rig.get("/batches")["batches"]:
        if batch["status"] in ("running", "paused"):
            rig.act(batch["id"], "cancel")
    for key in rig.providers:
        rig.call("PATCH", f"/providers/{key}", {"enabled": False})
