"""The names and status codes that outside programs are written against."""

import io
import json
import re

import httpx
import openpyxl
import pytest

from tests.support.rig import numbered

TASKS = [
    {"id": "t1", "prompt": "17 × 23?", "kind": "fast", "maxTokens": 64, "expected": "17"},
    {"id": "t2", "prompt": "Write a parser.", "coding": True, "system": "Be brief.", "mode": "direct"},
]


def has(body, names):
    return set(names.split()) <= body.keys()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_batch_from_preview_to_rating(rig, slash):
    def call(method, path, body=None, **more):
        return rig.call(method, path + slash, body, **more)

    batch = {
        "name": "nightly",
        "mode": "subagent",
        "policy": "learned",
        "useRankings": True,
        "budget": "1.50",
        "answerValue": "0.05",
        "escalations": 2,
        "audition": False,
        "providers": [rig.connect()],
        "seed": 7,
        "tasks": TASKS,
    }
    assert httpx.get(f"{rig.site.url}/healthz{slash}", trust_env=False).status_code == 200
    assert rig.site.api.get(f"/v1/models{slash}").status_code == 200
    plan = call("POST", "/preview", batch)
    assert has(plan, "tasks distinct_models expected_cost max_cost")
    assert has(plan["tasks"][0], "id kind model rationale candidates expected_cost max_cost")
    assert has(plan["tasks"][0]["candidates"][0], "model score")

    once = {"status": 202, "headers": {"Idempotency-Key": f"once{slash}"}}
    batch_id = call("POST", "/batches", batch, **once)["id"]
    assert call("POST", "/batches", batch, **once)["id"] == batch_id
    rig.wait(batch_id)
    shown = call("GET", f"/batches/{batch_id}")
    assert has(shown, "id status reason counts cost distinct_models")
    assert shown["status"] == "done"
    assert re.fullmatch(r"0\.\d+", shown["cost"])

    lines = rig.site.api.get(f"/api/batches/{batch_id}/results{slash}").text.splitlines()
    results = [json.loads(line) for line in lines]
    assert [(row["id"], row["status"]) for row in results] == [("t1", "done"), ("t2", "done")]
    assert has(results[0], "id task_id status model answer cost input_tokens output_tokens")
    for action in ("pause", "resume", "cancel", "retry"):
        assert call("POST", f"/batches/{batch_id}/{action}") == shown

    task_id = results[1]["task_id"]
    assert call("POST", "/feedback", {"task_id": task_id, "correct": True, "quality": 4})["quality"] == 4
    assert call("POST", "/feedback", {"taskId": task_id, "correct": None})["correct"] is None
    assert call("GET", f"/tasks/{task_id}")["messages"][-1] == {"role": "user", "content": "Write a parser."}
    usage = call("GET", "/usage")
    assert has(usage, "totals by_provider by_model by_kind highlight")
    assert has(usage["totals"], "cost calls input_tokens output_tokens")
    for name in ("models", "rankings", "decisions", "prices"):
        assert call("GET", f"/{name}")[name]
    assert has(call("PUT", "/flywheel", {"mode": "shadow", "force": None}), "mode force")
    assert call("POST", "/flywheel/reset")["learner"]["finished"] == 0


def test_a_dear_batch_without_a_budget_gets_its_quote_and_does_not_run(rig):
    rig.connect(models=[{"id": "dear", "name": "Dear", "price": {"input": "90000", "output": "90000"}}])
    batch = rig.spec(numbered(3))
    refused = rig.call("POST", "/batches", batch, status=409)
    plan = rig.call("POST", "/preview", batch)
    assert refused["error"]["field"] == "budget"
    assert [refused[name] for name in ("tasks", "max_cost")] == [plan["tasks"], plan["max_cost"]]
    assert rig.provider.count == 0


def test_every_documented_content_type_is_read_with_options_from_the_query(rig):
    rig.connect()
    sheets = workbook(Old=[["ask"], ["Old"]], New=[["ask"], ["Yes, or no?"]])
    bodies = {
        "application/json": '[{"ask": "Yes, or no?"}]',
        "application/x-ndjson": '{"ask": "Yes, or no?"}\n',
        "text/plain": "ask\nYes, or no?\n",
        "text/csv": 'ask\n"Yes, or no?"\n',
        "text/tab-separated-values": "n\task\n1\tYes, or no?\n",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": sheets,
    }
    requests = [{"content": body, "headers": {"Content-Type": name}} for name, body in bodies.items()]
    requests.append({"files": {"file": ("book.xlsx", sheets)}, "data": {"name": "From a form"}})
    documented = rig.get("/openapi.json")["paths"]["/api/batches"]["post"]["requestBody"]["content"]
    assert documented.keys() == {*bodies, "multipart/form-data"}

    query = {"promptColumn": "ask", "sheet": "New", "mode": "direct"}
    for request in requests:
        batch = rig.wait(rig.call("POST", "/batches", status=202, params=query, **request)["id"])
        assert [row["answer"] for row in rig.results(batch)] == ["Answer to: Yes, or no?"]
    assert batch["name"] == "From a form"
    misnamed = rig.call("POST", "/preview", status=422, files={"upload": ("book.xlsx", sheets)})
    assert misnamed["error"]["field"] == "file"


def test_results_come_in_pages_and_by_status(rig):
    rig.connect()
    tasks = numbered(5)
    tasks[3]["model"] = "absent/model"
    batch = rig.run(tasks)
    first = rig.get(f"/batches/{batch['id']}/tasks", limit=3)
    last = rig.get(f"/batches/{batch['id']}/tasks", limit=3, offset=first["next_offset"])
    assert (first["tasks"] + last["tasks"], last["next_offset"]) == (rig.results(batch), None)
    failed = rig.get(f"/batches/{batch['id']}/tasks", status="failed")
    assert (failed["total"], [row["id"] for row in failed["tasks"]]) == (1, ["t3"])


def test_savings_and_latency_are_those_of_the_calls_made(rig):
    cheap = {
        "id": "cheap",
        "name": "Cheap",
        "speed": 10,
        "strength": 2,
        "price": {"input": "0", "output": "1"},
    }
    dear = {"id": "dear", "name": "Dear", "speed": 1, "strength": 10, "price": {"input": "0", "output": "11"}}
    key = rig.connect(models=[cheap, dear])
    assert rig.get("/usage/savings", provider=key) == {"savings": None}
    rig.provider.script = "one two three"
    rig.run(numbered(2, kind="fast"))
    assert rig.get("/usage/savings", provider=key)["savings"] == {
        "strongest": f"{key}/dear",
        "baseline": "0.000066",
        "saved": "0.00006",
        "sampled": False,
    }
    assert rig.get("/usage/latency", model=f"{key}/cheap")["latency"]["calls"] == 2


@pytest.mark.one_database
def test_commands_print_the_apis_bodies(rig, tmp_path):
    key, home = rig.connect(), rig.site.home
    batch = rig.spec(TASKS, name="piped")
    assert home.json("preview", "-", input=json.dumps(batch)) == rig.call("POST", "/preview", batch)

    (book := tmp_path / "book.xlsx").write_bytes(workbook(Old=[["ask"], ["Old"]], New=[["ask"], ["New"]]))
    assert home.swarm("run", book, "--prompt-column", "ask", check=False).returncode == 2
    ran = home.json("run", book, "--prompt-column", "ask", "--sheet", "New", "--out", tmp_path / "out.jsonl")
    assert ran == rig.batch(ran["id"])
    [result] = rig.results(ran)
    assert json.loads((tmp_path / "out.jsonl").read_text()) == result
    assert result["answer"] == "Answer to: New"

    rated = home.json("feedback", f"{key}/big", "up", "--kind", "coding")
    assert rig.rankings()[f"{key}/big"]["successes"] == 1
    home.swarm("feedback", f"{key}/big", "withdraw", "--rating", rated["rating_id"])
    assert not rig.rankings().get(f"{key}/big", {}).get("successes")

    for command, path in {
        "batches list --status done --limit 2": "/batches?status=done&limit=2",
        "models list": "/models",
        "prices": "/prices",
        "ranking": "/rankings",
        "stats": "/usage",
        "flywheel": "/flywheel",
    }.items():
        assert home.json(*command.split()) == rig.call("GET", path), command
