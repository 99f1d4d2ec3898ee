"""A provider's key reaches the host that it was given for, and no other."""

import asyncio
import threading

import pytest

from tests.support.provider import Fail, Provider, Raw
from tests.support.rig import numbered

KEY = "sk-made-up-0123456789"


@pytest.fixture
def keyed(rig):
    name = rig.connect(["big"])
    rig.call("PATCH", f"/providers/{name}", {"apiKey": KEY})
    return name


@pytest.fixture
def elsewhere():
    with Provider() as other:
        yield other


def chat(rig, name):
    request = {"model": f"{name}/big", "messages": [{"role": "user", "content": "Hello"}]}
    return rig.site.api.post("/v1/chat/completions", json=request)


def test_a_redirect_is_not_followed_by_a_batch_or_the_gateway(rig, keyed, elsewhere):
    rig.provider.script = Raw(status=307, headers={"Location": f"{elsewhere.url()}/chat/completions"})
    assert "never follow a redirect" in chat(rig, keyed).json()["error"]["message"]
    rig.call("POST", f"/providers/{keyed}/resume")
    assert rig.run(numbered(1))["status"] == "paused"
    assert (rig.provider.count, elsewhere.connections) == (2, 0)


def test_a_key_moves_to_another_host_only_once_that_is_confirmed(rig, keyed, elsewhere):
    moved = elsewhere.registry(keyed, models=["big"])
    rig.call("POST", "/registry", moved, status=409)
    rig.call("PATCH", f"/providers/{keyed}", {"baseURL": elsewhere.url()}, status=409)
    rig.call("POST", "/registry", elsewhere.registry("other", apiKeyEnv="SWARM_HOME"), status=409)
    page = rig.site.signed_in().post(f"/models/provider/edit/?key={keyed}", data={"baseURL": elsewhere.url()})
    assert "This would send the stored key" in page.text
    assert chat(rig, keyed).status_code == 200
    assert elsewhere.connections == 0

    rig.call("POST", "/registry", moved, params={"confirm": True})
    assert chat(rig, keyed).status_code == 200
    assert [request.key for request in elsewhere.requests] == [KEY]


def test_a_late_refusal_of_the_old_key_does_not_pause_the_new_one(rig, keyed):
    replaced = threading.Event()

    async def refuse_the_old_key(request):
        await asyncio.to_thread(replaced.wait, 60)
        return Fail(401, "Revoked", "invalid_api_key") if request.key == KEY else "Hello"

    rig.provider.script = refuse_the_old_key
    batch = rig.submit(numbered(1))
    rig.provider.wait_for(lambda: rig.provider.count)
    rig.call("PATCH", f"/providers/{keyed}", {"apiKey": "sk-new"})
    replaced.set()
    assert [row["answer"] for row in rig.results(rig.wait(batch))] == ["Hello"]
    assert [request.key for request in rig.provider.requests] == [KEY, "sk-new"]
