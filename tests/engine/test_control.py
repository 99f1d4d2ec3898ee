"""Pause, resume, cancel, retry, re-run, rate and delete."""

from tests.support.provider import Answer, Fail
from tests.support.rig import eventually, numbered


def test_a_pause_keeps_what_is_in_flight_and_sends_no_more(rig):
    rig.connect(["big"], maxConcurrency=4)
    rig.provider.script = Answer("Fine.", delay=0.3)
    batch_id = rig.submit(numbered(40))
    rig.provider.wait_for(lambda: rig.provider.count >= 4)
    assert rig.act(batch_id, "pause")["status"] == "paused"
    batch = rig.wait(batch_id)
    assert 4 <= batch["counts"]["done"] == rig.provider.count < 40
    assert {result["status"] for result in rig.results(batch)} == {"done", "waiting"}

    rig.provider.script = "Fine."
    rig.act(batch_id, "resume")
    assert rig.wait(batch_id)["counts"]["done"] == rig.provider.count == 40


def test_a_cancel_cuts_calls_in_flight_and_the_cancelled_can_be_retried(rig):
    rig.connect(["big"], maxConcurrency=3)
    rig.provider.script = lambda r: "Fine." if r.number <= 2 else Answer("a b c", after=2, then="hang")
    batch_id = rig.submit(numbered(10))
    rig.provider.wait_for(lambda: rig.provider.count == 5)
    eventually(lambda: rig.batch(batch_id)["counts"]["done"] == 2)
    batch = rig.act(batch_id, "cancel")
    assert (batch["status"], batch["counts"]["done"], batch["counts"]["cancelled"]) == ("cancelled", 2, 8)
    eventually(lambda: [call["status"] for call in rig.calls(batch)].count("cancelled") == 3)
    rig.assert_books_balance(batch)
    refusal = rig.call("POST", f"/batches/{batch_id}/resume", status=409)["error"]["message"]
    assert '{"only": "cancelled"}' in refusal
    assert f"swarm batches retry {batch_id} --only cancelled" in refusal

    rig.provider.script = "Fine."
    rig.act(batch_id, "retry", only="cancelled")
    assert rig.wait(batch_id)["counts"]["done"] == 10
    assert rig.provider.count == 5 + 8


def test_retrying_errors_leaves_wrong_answers_alone(rig):
    key = rig.connect(["big"])
    rig.provider.script = lambda request: Fail(500) if request.prompt in ("Task 8", "Task 9") else "Fine."
    batch = rig.run(
        [*numbered(10), {"prompt": "Task 9"}, {"prompt": "Checked", "expected": "never"}], tries=1
    )
    results = rig.results(batch)
    rig.call("POST", "/feedback", {"task_id": results[0]["task_id"], "correct": False})
    rig.call("POST", "/feedback", {"task_id": results[9]["task_id"], "correct": False}, status=409)
    assert (batch["counts"]["done"], batch["counts"]["failed"]) == (8, 4)
    standing = rig.rankings()[f"{key}/big"]
    assert (standing["errors"], standing["trials"]) == (2, 2)

    rig.provider.script = "Fine."
    rig.act(batch["id"], "retry", only="errors")
    assert rig.wait(batch["id"])["counts"]["done"] == 11
    assert rig.provider.count == 11 + 2


def test_one_task_runs_again_on_a_chosen_model(rig):
    key = rig.connect(["small", "big"])
    rig.provider.script = lambda request: request.model
    batch = rig.run(numbered(2, kind="fast"))
    task_id = rig.results(batch)[0]["task_id"]
    assert (
        rig.call("POST", f"/tasks/{task_id}/rerun", {"model": "no/such"}, status=422)["error"]["field"]
        == "model"
    )

    rig.call("POST", f"/tasks/{task_id}/rerun", {"model": f"{key}/big"})
    again, untouched = rig.results(rig.wait(batch["id"]))
    assert (again["answer"], untouched["answer"]) == ("big", "small")
    assert [attempt["answer"] for attempt in rig.attempts(again)] == ["small", "big"]


def test_ratings_change_the_next_preview_and_can_be_withdrawn(rig):
    rig.connect([{"id": name, "name": name, "strength": 7, "speed": 5, "cost": 5} for name in "ab"])

    def favourite():
        return rig.call("POST", "/preview", rig.spec(numbered(1, kind="general")))["tasks"][0]["model"]

    first = favourite()
    results = rig.results(rig.run(numbered(3, kind="general")))
    for result in results:
        rig.call("POST", "/feedback", {"task_id": result["task_id"], "correct": False, "quality": 2})
    assert favourite() != first
    assert rig.rankings()[first]["mean_quality"] == 2

    rig.call("POST", "/feedback", {"taskId": results[0]["task_id"], "correct": None})
    assert favourite() == first


def test_deleting_a_batchs_text_keeps_its_costs(rig):
    rig.connect()
    marker = "Quince-marmalade"
    batch = rig.run([{"prompt": f"{marker} one", "expected": f"{marker} two", "note": marker}], system=marker)
    erased = rig.call("DELETE", f"/batches/{batch['id']}/text")
    assert erased["cost"] == batch["cost"] != "0"
    assert marker not in str([erased, rig.results(batch), rig.attempts(rig.results(batch)[0])])
    assert not any(marker.encode() in file.read_bytes() for file in rig.site.home.path.glob("swarm.sqlite3*"))
    rig.assert_books_balance(batch)
    rig.call("POST", f"/batches/{batch['id']}/retry", status=409)


def test_a_rerun_or_retry_that_gets_no_answer_keeps_the_earlier_one(rig):
    key = rig.connect(["big"])
    rig.provider.queue("Paid for.", Fail(400), Fail(402))
    batch = rig.run(numbered(1))
    rig.call("POST", f"/tasks/{rig.results(batch)[0]['task_id']}/rerun", {"model": f"{key}/big"})
    [result] = rig.results(rig.wait(batch["id"]))
    assert (result["status"], result["answer"]) == ("failed", "Paid for.")

    rig.run(numbered(1, "Finds the credit gone"))
    assert "paused" in rig.call("POST", f"/batches/{batch['id']}/retry", status=409)["error"]["message"]
    assert rig.results(batch)[0]["answer"] == "Paid for."
