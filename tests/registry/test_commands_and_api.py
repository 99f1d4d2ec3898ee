import json
from contextlib import closing

import pytest

from tests.registry.documents import PRICE, document, model


@pytest.mark.one_database
def test_a_file_is_validated_imported_and_listed_from_the_command_line(home):
    bad = home.swarm(
        "models", "validate", "-", input=json.dumps(document(model(cost=0), model())), check=False
    )
    assert bad.returncode == 1
    assert "models[0].cost: must be a rank" in bad.stdout
    assert "models[1].id: duplicate" in bad.stdout

    imported = home.swarm("models", "import", "-", input=json.dumps(document(apiKeyEnv="ACME_API_KEY")))
    assert "$ACME_API_KEY will be sent to https://llm.example" in imported.stderr
    listed = home.swarm("models", "list", "--available", env={"ACME_API_KEY": "sk-marker"}).stdout
    assert "acme/big" in listed
    assert "sk-marker" not in listed

    moved = json.dumps(document(apiKeyEnv="ACME_API_KEY", baseURL="https://elsewhere.example"))
    refused = home.swarm("models", "import", "-", input=moved, check=False)
    assert (refused.returncode, "--confirm" in refused.stderr) == (5, True)


@pytest.mark.one_database
def test_a_server_is_connected_synced_and_priced_from_the_command_line(home, provider):
    provider.keys = {"acme": "sk-marker"}
    home.swarm("models", "connect", "acme", provider.url(), "--key-stdin", input="sk-marker\n")
    assert "added    acme/coder" in home.swarm("models", "sync", "acme").stdout
    home.swarm("prices", "set", "acme/big", "--input", "0,15", "--output", "$0.60", "--cache-read", "0.01")
    changed = home.swarm("prices", "set", "acme/big", "--output", "1").stdout
    assert changed == "acme/big: $0.15 input, $0.01 cache read, $1.00 output\n"


@pytest.mark.one_database
def test_a_plain_list_of_models_is_tagged_from_the_command_line(home, provider):
    provider.listing = [{"id": "plain"}]
    home.swarm("models", "connect", "local", provider.url(), "--free")
    assert "No available model is tagged coding" in home.swarm("models", "sync", "local").stderr
    task = json.dumps([{"id": each, "prompt": f"Write {each}.", "kind": "coding"} for each in "ab"])
    refused = home.swarm("run", "-", "--out", "-", input=task, check=False).stderr
    assert "No model can serve 2 of them" in refused
    assert "Task a and 1 more failed: The task asks for coding" in refused

    bad = home.swarm("models", "edit", "local/plain", "coding=yes", "strength=11", check=False)
    assert (bad.returncode, "strength" in bad.stderr) == (2, True)
    edited = home.swarm("models", "edit", "local/plain", "coding=yes", "contextWindow=32000", "--json")
    assert json.loads(edited.stdout).items() >= {"coding": True, "context_window": 32_000}.items()
    assert "2 done" in home.swarm("run", "-", input=task).stderr
    home.swarm("models", "remove", "local/plain")
    assert "local/plain" not in home.swarm("models", "list").stdout


@pytest.mark.one_database
def test_a_url_that_leads_back_to_the_server_is_named_as_such(module_site):
    module_site.swarm("models", "connect", "vllm", f"{module_site.url}/v1")
    assert "is a Swarm Router" in module_site.swarm("models", "test", "vllm", check=False).stdout


def test_the_api_manages_providers_models_and_prices_and_never_shows_a_key(module_site, provider):
    api, replies = module_site.api, []

    def call(method, path, status, body=None):
        replies.append(reply := api.request(method, f"/api{path}", json=body))
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None

    provider.keys = {"acme": "sk-marker"}
    call("POST", "/providers", 201, {"key": "acme", "baseURL": provider.url(), "apiKey": "sk-marker"})
    assert call("POST", "/providers/acme/test", 200)["ok"]
    assert call("POST", "/providers/acme/sync", 200, {"add": ["big"]})["added"] == ["acme/big"]
    call("POST", "/models", 201, {"provider": "acme", **model("org/tuned:v2", price=PRICE, coding=True)})
    assert call("PATCH", "/models/acme/org/tuned:v2", 200, {"strength": 10})["strength"] == 10
    found = call("GET", "/models?available=true&tag=coding&max_price=2&sort=-strength", 200)
    assert [each["name"] for each in found["models"]] == ["acme/org/tuned:v2"]

    call("PUT", "/prices", 200, {"prices": [{"model": "acme/big", "input": "0,15", "output": 0.6}]})
    [price] = [each for each in call("GET", "/prices", 200)["models"] if each["model"] == "acme/big"]
    assert (price["input"], price["output"], price["level"]) == ("0.15", "0.6", "model")
    [past] = call("GET", "/prices/history?model=acme/big", 200)["prices"]
    call("DELETE", f"/prices/{past['id']}", 204)
    assert call("GET", "/models/acme/big", 200)["price"]["guessed"]

    assert call("PATCH", "/providers/acme", 409, {"baseURL": "https://elsewhere.example"})["error"]["confirm"]
    call("PATCH", "/providers/acme", 422, {"apiKey": "sk-marker with spaces"})
    assert call("POST", "/registry?dry_run=true", 200, call("GET", "/registry", 200))["changes"] == []
    with closing(module_site.signed_in()) as person:
        for path in ("/models/", "/models/provider/?key=acme", "/models/registry.json"):
            replies.append(person.get(path).raise_for_status())
    call("DELETE", "/providers/acme", 204)
    assert "sk-marker" not in "".join(reply.text for reply in replies) + module_site.log


def test_bad_requests_are_refused_with_their_field(module_site):
    for method, path, body, field in [
        ("GET", "/models?sort=colour", None, "sort"),
        ("GET", "/models?max_price=1,500", None, "max_price"),
        ("PUT", "/prices", {"prices": [{"tier": "mid", "input": "1,500", "output": 1}]}, "prices.0.input"),
        ("PUT", "/prices", {"prices": [{"model": "a/\0", "input": 1, "output": 1}]}, "prices.0.model"),
        ("PUT", "/prices", {"cny_per_usd": 0}, "cny_per_usd"),
        ("PATCH", "/models/openai/gpt-5.5", {"name": None}, "name"),
        ("PATCH", "/providers/openai", {"baseURL": None}, "baseURL"),
        ("POST", "/registry", document(model(speed=0)), "providers.acme.models[0].speed"),
    ]:
        reply = module_site.api.request(method, f"/api{path}", json=body)
        assert (reply.status_code, reply.json()["error"]["field"]) == (422, field), path
    assert module_site.api.delete(f"/api/prices/{10**30}").status_code == 404
