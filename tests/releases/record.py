"""`python -m tests.releases.record VERSION`: keeps a small database of this release, and what its API says.

Run it once, when a release is cut. A recording is never made again: every later release must open it.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.provider import Answer, Call, Fail, Provider, usage
from tests.support.rig import Rig, numbered
from tests.support.site import Home, Site

FOLDER = Path(__file__).parent
LISTS = [
    "/batches",
    "/calls",
    "/decisions",
    "/keys",
    "/members",
    "/settings",
    "/prices/history",
    "/tool-servers",
]


def script(request):
    if request.prompt == "Use a tool" and not request.tool_results:
        return Answer(calls=[Call("python", {"code": "17 * 23"})], reasoning="Multiply.")
    if request.prompt == "Fail":
        return Fail(400)
    if request.prompt == "Check" and request.model == "small":
        return "400"
    if "review" in request.prompt:
        return '{"mood": "glad"}'
    return Answer("391，答案", usage=usage(1_000, 20, cached=600))


def fill(rig):
    key = rig.connect()
    rig.provider.queue(Answer("cut short", after=1, then="close"))
    tasks = [
        {"id": "007", "prompt": "Use a tool", "files": {"notes.txt": "Nothing."}, "owner": "Zoë"},
        {"prompt": "Check", "kind": "fast", "expected": "391"},
        {"prompt": "Fail"},
        {"prompt": "Twice"},
        {"prompt": "Twice"},
    ]
    for result in rig.results(rig.run(tasks, name="Unlike tasks", mode="subagent"))[:2]:
        rig.call("POST", "/feedback", {"task_id": result["task_id"], "correct": True, "quality": 4})
    rows = [{"text": f"很好 {number}"} for number in range(4)]
    rig.run(
        rows, name="Paused table", template="A review: {text}", outputs="mood: glad|sad", sample=2, budget="1"
    )
    rig.run(numbered(2), name="Auditioned", audition=True, policy=None)
    rig.site.api.post(
        "/v1/chat/completions", json={"model": "auto", "messages": [{"role": "user", "content": "Hi"}]}
    )
    rig.call("PATCH", f"/models/{key}/big", {"strength": 10})
    rig.call("PUT", "/prices", {"prices": [{"model": f"{key}/small", "input": "0.5", "output": "1.5"}]})
    rig.call("PUT", "/settings", {"daily_limit": "12.5", "currency": "CNY"})
    rig.call("POST", "/keys", {"name": "app", "limit": "3", "providers": [key]}, status=201)
    rig.call("POST", "/members", {"name": "member"}, status=201)
    return key


def answers(rig, provider_key):
    """What must read the same for ever, by API path."""
    said = {path: rig.get(path) for path in LISTS}
    for batch in said["/batches"]["batches"]:
        path = f"/batches/{batch['id']}/tasks"
        said[path] = rig.get(path)
        said |= {
            f"/tasks/{task['task_id']}": rig.get(f"/tasks/{task['task_id']}") for task in rig.results(batch)
        }
    said["/usage"] = {"totals": rig.get("/usage")["totals"]}
    ranked = rig.call("GET", "/rankings?days=36500")["models"]
    said["/rankings?days=36500"] = {
        "models": [{name: row[name] for name in ("model", "trials", "successes")} for row in ranked]
    }
    said["/flywheel"] = {
        "learner": {name: rig.get("/flywheel")["learner"][name] for name in ("finished", "rated")}
    }
    said[f"/models/{provider_key}/big"] = {"strength": 10}
    return said


def main(version):
    with tempfile.TemporaryDirectory() as folder, Provider(script) as provider:
        home = Home(Path(folder) / "home")
        home.key = home.swarm("keys", "create", "tests", "--admin").stdout.strip()
        with Site(home) as site:
            rig = Rig(site, provider)
            provider_key = fill(rig)
            recording = {"key": home.key, "provider": provider_key, "answers": answers(rig, provider_key)}
            site.stop()
        with closing(sqlite3.connect(home.path / "swarm.sqlite3")) as database:
            dump = "\n".join(database.iterdump())
    with (FOLDER / f"{version}.sql").open("x", encoding="utf-8") as file:
        file.write(dump + "\n")
    (FOLDER / f"{version}.json").write_text(
        json.dumps(recording, ensure_ascii=False) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main(sys.argv[1])
