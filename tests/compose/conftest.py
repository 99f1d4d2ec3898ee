import time

import pytest
from django.test import Client

from router.registry.seed import seed_registry
from tests.support.provider import MODELS

PRICES = {"small": ("0.1", "0.4"), "coder": ("1", "4"), "big": ("10", "40")}


@pytest.fixture(scope="module")
def server(module_site, module_provider):
    """One for a file, with three models at three prices on the test provider."""
    models = [
        {"id": name, **MODELS[name], "price": {"input": reading, "output": writing}}
        for name, (reading, writing) in PRICES.items()
    ]
    module_site.api.post("/api/registry", json=module_provider.registry(models=models)).raise_for_status()
    return module_site


@pytest.fixture
def acme(module_provider):
    module_provider.script = lambda request: f"Answer to: {request.prompt}"
    module_provider.requests.clear()
    return module_provider


@pytest.fixture
def member(db, django_user_model, settings, tmp_path, monkeypatch):
    """Signed in to a fresh installation with no provider and no engine, so that nothing runs."""
    settings.SWARM_HOME = tmp_path
    monkeypatch.delenv("SWARM_BUILTIN_MODELS", raising=False)
    seed_registry()
    return signed_in(django_user_model.objects.create(username="member"))


def signed_in(user):
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    return client


def settled(server, batch_id):
    deadline = time.monotonic() + 60
    while (batch := server.api.get(f"/api/batches/{batch_id}").json())["status"] == "running":
        assert time.monotonic() < deadline, batch
        time.sleep(0.05)
    return batch


def run_by_api(server, **batch):
    return settled(server, server.api.post("/api/batches", json=batch).raise_for_status().json()["id"])


def batch_count(server):
    return len(server.api.get("/api/batches", params={"limit": 500}).json()["batches"])
