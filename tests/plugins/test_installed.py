"""The example plugin, on a real server that also has three broken plugins."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.provider import Call
from tests.support.site import Site, new_home
from tests.tools.test_mcp import SHOP

MODEL = "newsroom/subeditor"


@pytest.fixture(scope="module")
def newsroom(prepared_home, installed_plugins, module_provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("newsroom")
    with new_home(folder, like=prepared_home) as home:
        home.env["PYTHONPATH"] = str(installed_plugins)
        home.env["NEWSROOM_LLM_URL"] = module_provider.url("newsroom")
        home.env["NEWSROOM_LOG"] = str(folder / "ratings.jsonl")
        with Site(home) as site:
            yield site


def eventually(read):
    deadline = time.monotonic() + 30
    while not (value := read()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def run(site, *tasks, **options):
    reply = site.api.post("/api/batches", json={"tasks": tasks, "providers": ["newsroom"], **options})
    assert reply.status_code == 202, reply.text
    batch = f"/api/batches/{reply.json()['id']}"
    eventually(lambda: site.api.get(batch).json()["status"] == "done")
    return [json.loads(line) for line in site.api.get(f"{batch}/results").text.splitlines()]


def notices(site):
    return "\n".join(notice["text"] for notice in site.api.get("/api/notices").json()["notices"])


def test_the_example_adds_a_model_a_kind_a_tool_and_a_check_and_hears_the_feedback(newsroom, module_provider):
    def write(request):
        if not request.tool_results:
            return Call("house_style", {"term": "E-mail"})
        return f"Council bans {request.tool_results[0]}"

    module_provider.script = write
    task = {"prompt": "Write a headline.", "kind": "headline"}
    roomy, tight = run(newsroom, *(task | {"check": {"type": "max_words", "value": n}} for n in (3, 2)))
    assert (roomy["model"], roomy["kind"], roomy["answer"]) == (MODEL, "headline", "Council bans email")
    assert (roomy["status"], tight["status"]) == ("done", "failed")

    newsroom.api.post("/api/feedback", json={"task_id": tight["task_id"], "correct": True}).raise_for_status()
    log = Path(newsroom.env["NEWSROOM_LOG"])
    eventually(lambda: log.exists() and log.read_text().count("\n") == 3)
    heard = [json.loads(line) for line in log.read_text().splitlines()]
    assert sorted((each["origin"], each["correct"]) for each in heard) == [
        ("check", False),
        ("check", True),
        ("person", True),
    ]
    assert heard[-1]["trials"] == 2
    assert heard[-1]["spent"] == newsroom.api.get("/api/usage").json()["totals"]["cost"]
    assert float(heard[-1]["spent"]) > 0
    assert "the subscriber broke" in notices(newsroom)


def test_a_plugins_check_is_validated_at_intake(newsroom):
    task = {"prompt": "Write a headline.", "check": {"type": "max_words", "value": 0}}
    reply = newsroom.api.post("/api/preview", json={"tasks": [task]})
    assert reply.status_code == 422
    assert "greater than 0" in reply.text


def test_broken_plugins_are_reported_and_stop_nothing(newsroom, module_provider):
    module_provider.queue(Call("explode"), Call("python", {"code": "6 * 7"}))
    module_provider.script = lambda request: " | ".join(request.tool_results)
    [result] = run(newsroom, {"prompt": "Use the tools.", "check": {"type": "explodes"}})
    assert result["status"] == "done"
    assert result["answer"] == "Error: RuntimeError: the tool broke | 42"
    assert result["check"]["status"] == "unknown"

    eventually(lambda: "the check gave up" in notices(newsroom))
    reported = notices(newsroom)
    for cause in (
        "a_module_that_is_absent",
        "swarm_tool'",
        "no models today",
        "expected Kind, got str",
        "'python' is taken",
        "the tool broke",
    ):
        assert cause in reported


def test_a_tool_server_joins_the_plugins_tools_only_in_a_batch_that_names_it(newsroom, module_provider):
    newsroom.api.post("/api/tool-servers", json={"name": "shop", "command": SHOP}).raise_for_status()
    module_provider.queue(Call("shop_add", {"a": 2, "b": 3}))
    module_provider.script = lambda request: " ".join([*request.tool_results, *request.tools])
    [named] = run(newsroom, {"prompt": "Add them."}, tool_servers=["shop"])
    [unnamed] = run(newsroom, {"prompt": "List your tools."})
    assert named["answer"].startswith("5 python explode house_style shop_add")
    assert unnamed["answer"] == "python explode house_style"


def test_a_plugin_can_be_imported_without_any_set_up(installed_plugins):
    environment = {**os.environ, "PYTHONPATH": str(installed_plugins), "DJANGO_SETTINGS_MODULE": ""}
    subprocess.run([sys.executable, "-c", "import swarm_newsroom"], env=environment, check=True)
