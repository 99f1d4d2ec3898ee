"""The matrix and its pane as they are served."""

import io
import re
import zipfile

import pytest

from tests.matrix.gates import Gate
from tests.matrix.viewers import shown_labels, shown_tasks
from tests.support.provider import Answer, Call, Fail
from tests.support.rig import THREE_CENTS, numbered


@pytest.fixture(scope="module")
def client(module_site):
    return module_site.signed_in()


def page_of(client, batch, **query):
    return client.get(f"/batches/{batch['id']}/", params=query).raise_for_status().text


def pane_of(client, result):
    return client.get(f"/tasks/{result['task_id']}/").raise_for_status().text


def test_a_page_holds_fifty_rows_and_a_link_to_a_task_finds_its_page(rig, client):
    rig.connect()
    batch = rig.run(numbered(120))
    ids = [result["task_id"] for result in rig.results(batch)]

    assert shown_tasks(page_of(client, batch)) == ids[:50]
    assert shown_tasks(page_of(client, batch, page=99)) == ids[100:]
    linked = page_of(client, batch, task=ids[70])
    assert shown_tasks(linked) == ids[50:100]
    assert "Task t70</h2>" in linked


def test_filters_and_search_narrow_the_rows(rig, client):
    key = rig.connect()

    def script(request):
        if request.prompt == "Broken":
            return Fail(400, "Unreadable")
        return "wrong" if request.prompt == "Hard" and request.model == "small" else "right, like a walrus"

    rig.provider.script = script
    batch = rig.run(
        [
            {
                "id": "plain",
                "prompt": "Say " + "so " * 100 + '"100%"',
                "model": f"{key}/coder",
                "kind": "coding",
            },
            {"id": "escalated", "prompt": "Hard", "kind": "fast", "expected": "right"},
            {"id": "error", "prompt": "Broken", "model": f"{key}/big", "kind": "general"},
        ]
    )
    rig.call("POST", "/feedback", {"task_id": rig.results(batch)[0]["task_id"], "correct": True})

    def labels(**query):
        return shown_labels(page_of(client, batch, **query))

    assert labels(state="failed") == labels(q="unreadable") == ["error"]
    assert labels(kind="coding") == labels(q='"100%"') == ["plain"]
    assert labels(failed_check=1) == labels(unrated=1) == labels(q="wrong") == ["escalated"]
    assert labels(model=f"{key}/small") == ["escalated"]
    assert labels(q="WALRUS", state="done") == ["plain", "escalated"]
    assert "No task matches" in page_of(client, batch, q="%walrus%")
    assert re.search(r"Failed check.*Passed.*Escalated", pane_of(client, rig.results(batch)[1]), re.S)


def test_search_reads_what_a_task_holds_and_not_the_names_of_its_fields(rig, client):
    rig.connect()
    rig.provider.script = "Done"
    beyond_the_excerpt = "so " * 100
    batch = rig.run(
        [
            {"id": "a", "prompt": beyond_the_excerpt + 'a "prompt": (this)', "colour": "red"},
            {"id": "b", "prompt": "Hello", "colour": "no colour", "count": 7731},
        ]
    )

    def labels(words):
        return shown_labels(page_of(client, batch, q=words))

    assert labels("PROMPT") == labels('"prompt": (this)') == ["a"]
    assert labels("colour") == labels("7731") == ["b"]
    assert labels("count") == []


def test_a_cell_drops_the_marks_of_bold_text_and_keeps_those_of_code(rig, client):
    rig.connect()
    rig.provider.script = "It is **391**. Try f(**a), g(**b) or 2**3**4"
    assert "It is 391. Try f(**a), g(**b) or 2**3**4" in page_of(client, rig.run(numbered(1)))


def test_a_budget_that_lets_few_calls_go_at_once_says_so_until_it_is_raised(rig, client):
    rig.connect([THREE_CENTS])
    gate = Gate()
    rig.provider.script = gate.before("Done")
    batch = {"id": rig.submit(numbered(6), budget="0.07", max_tokens=3000)}
    rig.provider.wait_for(lambda: rig.provider.in_flight == 2)
    assert "The budget is slowing this batch" in page_of(client, batch)

    client.post(f"/batches/{batch['id']}/resume/", data={"budget": "1"}).raise_for_status()
    assert "is slowing this batch" not in page_of(client, batch)
    rig.provider.wait_for(lambda: rig.provider.in_flight == 6)
    gate.set()
    assert rig.wait(batch["id"])["status"] == "done"


def test_the_decision_log_leads_to_a_task_whose_ranking_has_only_usable_models(rig, client):
    key = rig.connect(["small"])
    batch = rig.run(numbered(1))
    task_id = rig.results(batch)[0]["task_id"]
    link = re.search(rf'href="(/tasks/{task_id}/[^"]*)"', client.get("/flywheel/").text)[1]
    page = client.get(link, follow_redirects=True).text

    assert "Task t0</h2>" in page
    assert re.findall(r'<th scope="row" class="wrap">([\w/.-]+)', page) == [f"{key}/small"]


def test_a_megabyte_of_answer_weighs_on_neither_the_page_nor_the_pane(rig, client):
    rig.connect()
    answer = "word " * 200_000
    rig.provider.script = Answer([answer])
    batch = rig.run(numbered(1))
    pane = pane_of(client, rig.results(batch)[0])

    assert len(page_of(client, batch)) < 30_000
    assert len(pane) < 50_000
    assert client.get(re.search(r'href="(/attempts/[^"]+)"', pane)[1]).text == answer


def test_answers_on_many_models_are_gathered_in_one_column(rig, client):
    models = [f"{key}/{name}" for key in (rig.connect(), rig.connect()) for name in ("small", "coder", "big")]
    batch = rig.run([{"prompt": f"For {model}", "model": model} for model in models])
    page = page_of(client, batch)

    assert re.findall(r'<th scope="col" class="wide">(\w+)', page) == ["Answer"]
    assert sorted(re.findall(r'class="used narrow" title="([^"]+)"', page)) == sorted(models)
    assert [page.count(f"Answer to: For {model}") for model in models] == [1] * 6


def test_the_pane_shows_an_agents_steps_its_outputs_and_a_cut_call(rig, client):
    rig.connect()
    rig.provider.queue(
        Answer("a b c", after=1, then="reset"),
        Answer(reasoning="Work it out", calls=[Call("python", {"code": "print(6 * 7)"})]),
        '{"total": 42}',
    )
    batch = rig.run(numbered(1), mode="subagent", outputs=[{"name": "total", "type": "number"}])
    text = re.sub(r"(<[^>]+>|\s)+", " ", pane_of(client, rig.results(batch)[0]))

    assert re.search(r"Thinking Work it out Called python .*print\(6 \* 7\).* Result 42 total 42", text)
    assert "possibly billed up to" in text


def test_an_audition_shows_each_contender_and_can_be_exported(rig, client):
    rig.connect()
    rig.provider.script = lambda request: "yes" if request.model != "small" else "no"
    batch = rig.run(numbered(40, expected="yes"), audition=True, policy=None)
    page = page_of(client, batch)

    assert max(row.count("</b>Audition") for row in page.split("<tr id=")) > 1
    archive = client.get(re.search(r'href="([^"]+/audition/)"', page)[1])
    assert "models.json" in zipfile.ZipFile(io.BytesIO(archive.content)).namelist()


def test_gateway_turns_come_newest_first_and_have_no_controls(rig, client):
    key = rig.connect()
    for question in ("First", "Second"):
        turn = {"model": f"{key}/small", "messages": [{"role": "user", "content": question}]}
        rig.site.api.post("/v1/chat/completions", json=turn).raise_for_status()
    batch = next(each for each in rig.get("/batches")["batches"] if each["gateway"])
    rig.wait(batch["id"])
    page = page_of(client, batch, task=rig.results(batch)[0]["task_id"])

    assert shown_labels(page) == ["2", "1"]
    assert "Answer to: First" in page
    assert not re.search(r"/(pause|cancel|retry|rerun)/", page)


def test_deleted_text_leaves_the_costs_on_the_page(rig, client):
    rig.connect()
    batch = rig.run(numbered(1, prefix="Confidential"))
    client.post(f"/batches/{batch['id']}/erase/").raise_for_status()
    page = page_of(client, batch, task=rig.results(batch)[0]["task_id"])

    assert "Confidential" not in page
    assert "text was deleted" in page
    assert f"${batch['cost'].rstrip('0')}" in page


def test_bad_input_is_refused_by_name(rig, client):
    rig.connect()
    batch, other = rig.run(numbered(1)), rig.run(numbered(2))
    path, task = f"/batches/{batch['id']}/", rig.results(other)[0]["task_id"]

    for field, value in [("state", "lost"), ("page", "0"), ("task", 2**70), ("q", "x" * 301)]:
        refused = client.get(path, params={field: value})
        assert (refused.status_code, f"{field}: " in refused.text) == (422, True)
    for field, reply in {
        "budget": client.post(f"{path}resume/", data={"budget": "NaN"}),
        "only": client.post(f"{path}retry/", data={"only": "some"}),
        "format": client.get(f"{path}results/?format=pdf"),
        "quality": client.post(f"/tasks/{task}/rating/", data={"attempt": 1, "quality": 6}),
    }.items():
        assert (reply.status_code, f"{field}: " in reply.text) == (422, True)
    for absent in (f"{path}?task={task}", f"/batches/{2**70}/", f"/attempts/{2**70}/answer.txt"):
        assert client.get(absent).status_code == 404


def test_the_model_browser_sorts_by_rated_success_with_the_unrated_last(rig, client):
    key = rig.connect()
    batch = rig.run([{"prompt": name, "model": f"{key}/{name}"} for name in ("small", "coder")])
    for result, correct in zip(rig.results(batch), (True, False), strict=True):
        rig.call("POST", "/feedback", {"task_id": result["task_id"], "correct": correct})

    def order(sort):
        page = client.get("/models/", params={"q": f"{key}/", "sort": sort}).text
        return re.findall(rf'data-compare="{key}/(\w+)"', page)

    assert order("-success") == ["small", "coder", "big"]
    assert order("success") == ["coder", "small", "big"]
