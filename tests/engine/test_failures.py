"""Providers fail in many ways. Tasks still finish, and the ledger counts every call."""

import json
import random
import time
from email.utils import formatdate

import pytest

from tests.support.provider import Answer, Fail, Hang, Raw
from tests.support.rig import eventually, numbered

UNDERSTUDY = {"id": "understudy", "name": "Understudy", "reasoning": True, "strength": 5}
NO_CREDIT = [
    Fail(400, "Your credit balance is too low to access the API."),
    Fail(429, "You exceeded your current quota.", type="insufficient_quota"),
]


@pytest.mark.one_database
def test_all_tasks_finish_though_three_calls_in_ten_fail(rig):
    rig.connect()
    rig.connect()
    chance = random.Random(1)
    faults = [
        Fail(500),
        Fail(529),
        Fail(429, headers={"retry-after-ms": "20"}),
        Hang(),
        Raw(b"<html>Bad gateway</html>"),
        Answer("half an answer here", after=2, then="close"),
        Answer("half an answer here", after=2, then="reset"),
        Answer("half an answer here", after=1, then=Fail(502)),
        Answer("", reasoning="hm", finish="length"),
    ]
    rig.provider.script = lambda request: chance.choice(faults) if chance.random() < 0.3 else request.prompt
    batch = rig.wait(rig.submit(numbered(2_000), call_timeout=2, tries=30), seconds=170)
    assert [result["answer"] for result in rig.results(batch)] == [f"Task {n}" for n in range(2_000)]
    assert batch["counts"]["done"] == 2_000
    assert len(rig.assert_books_balance(batch)) == rig.provider.count > 2_600


def test_there_is_one_retry_layer(rig):
    rig.connect()
    rig.provider.script = Answer("never", after=0, then="hang")
    batch = rig.run(numbered(1), tries=3, call_timeout=0.5)
    assert batch["counts"]["failed"] == 1
    assert [call["status"] for call in rig.calls(batch)] == ["cut"] * rig.provider.count == ["cut"] * 3


def test_a_cut_stream_starts_over_and_both_calls_are_costed(rig):
    rig.connect(["big"])
    rig.provider.queue(Answer("word " * 60, after=40, then="close"), "Whole.")
    batch = rig.run(numbered(1))
    cut, whole = rig.assert_books_balance(batch)
    assert rig.results(batch)[0]["answer"] == "Whole."
    assert (cut["status"], cut["basis"], whole["status"]) == ("cut", "estimated", "ok")
    assert cut["output_tokens"] >= 40
    assert float(cut["cost"]) + float(cut["possibly_billed"]) == pytest.approx(float(cut["reserved"]))


def test_a_fallback_is_named_everywhere_and_a_pinned_task_never_moves(rig):
    key = rig.connect(["big", UNDERSTUDY])
    rig.provider.script = lambda request: Fail(503) if request.model == "big" else "Fine."
    tasks = [{"prompt": "Routed"}, {"prompt": "Pinned", "model": f"{key}/big"}]
    routed, pinned = rig.results(rig.run([task | {"kind": "reasoning"} for task in tasks], tries=4))

    assert (routed["status"], routed["model"]) == ("done", f"{key}/understudy")
    assert [(each["model"], each["chooser"]) for each in rig.attempts(routed)][1] == (
        f"{key}/understudy",
        "fallback",
    )
    assert (
        rig.call("POST", "/feedback", {"task_id": routed["task_id"], "correct": True})["model"]
        == f"{key}/understudy"
    )
    assert pinned["status"] == "failed"
    assert {request.model for request in rig.provider.requests if request.prompt == "Pinned"} == {"big"}


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_throttled_provider_is_left_alone_while_another_carries_on(rig, form):
    slow, healthy = rig.connect(["big"], maxConcurrency=1), rig.connect(["big"], maxConcurrency=1)

    def throttle_once(request):
        if [each.provider for each in rig.provider.requests].count(slow) == 1 and request.provider == slow:
            wait = "2" if form == "seconds" else formatdate(time.time() + 3, usegmt=True)
            return Fail(429, headers={"Retry-After": wait})
        return Answer("Fine.", delay=0.1)

    rig.provider.script = throttle_once
    batch = rig.run(
        [{"prompt": f"{key} {n}", "model": f"{key}/big"} for key in (slow, healthy) for n in range(4)],
        tries=1,
    )
    assert batch["counts"]["done"] == 8
    refused, following = [request.at for request in rig.provider.requests if request.provider == slow][:2]
    assert following - refused >= 1.9
    assert any(
        refused < request.at < following for request in rig.provider.requests if request.provider == healthy
    )


def test_a_wait_of_hours_moves_what_can_move_and_parks_the_rest(rig):
    slow, healthy = rig.connect(["big"], maxConcurrency=1), rig.connect([UNDERSTUDY])
    rig.provider.script = lambda r: (
        Fail(429, headers={"Retry-After": "10800"}) if r.provider == slow else "Fine."
    )
    batch = rig.run([*numbered(5, kind="reasoning"), {"prompt": "Pinned", "model": f"{slow}/big"}])
    assert [result["model"] for result in rig.results(batch)][:5] == [f"{healthy}/understudy"] * 5
    assert (batch["status"], batch["counts"]["waiting"]) == ("paused", 1)
    assert "rate limiting" in batch["reason"]
    assert batch["resume_at"]
    assert sum(request.provider == slow for request in rig.provider.requests) == 1


@pytest.mark.parametrize("refusal", NO_CREDIT)
def test_a_provider_without_credit_is_paused_once_and_the_rest_can_resume(rig, refusal):
    key = rig.connect(maxConcurrency=8)
    rig.provider.script = lambda request: "Fine." if request.number <= 10 else refusal
    batch = rig.run(numbered(300))
    assert (batch["status"], batch["counts"]["done"], batch["counts"]["failed"]) == ("paused", 10, 0)
    assert refusal.message in batch["reason"]
    assert rig.provider.count <= 10 + 8
    assert len([notice for notice in rig.get("/notices")["notices"] if key in notice["key"]]) == 1

    rig.provider.script = "Fine."
    rig.act(batch["id"], "resume")
    assert rig.wait(batch["id"])["counts"]["done"] == 300
    assert not [notice for notice in rig.get("/notices")["notices"] if key in notice["key"]]


@pytest.mark.one_database
def test_an_outage_parks_tasks_and_fails_none(rig):
    rig.connect(["big"])
    rig.provider.script = Fail(503, "Down for maintenance.")
    batch = rig.run(numbered(400))
    assert (batch["status"], batch["counts"]["waiting"]) == ("paused", 400)
    assert "Down for maintenance." in batch["reason"]
    assert rig.provider.count < 200

    rig.provider.script = "Back."
    eventually(lambda: rig.batch(batch["id"])["counts"]["done"] == 400)


def test_concurrency_finds_the_providers_limit(rig):
    rig.connect(["big"])
    serving = []

    def six_at_once(request):
        serving[:] = [until for until in serving if until > request.at]
        if len(serving) >= 6:
            return Fail(429, headers={"retry-after-ms": "10"})
        serving.append(request.at + 0.05)
        return Answer("Fine.", delay=0.05)

    rig.provider.script = six_at_once
    assert rig.run(numbered(300), tries=1)["counts"]["done"] == 300
    assert rig.provider.count < 300 + 100


def test_requests_are_paced_to_a_limit_per_minute(rig):
    rig.connect(["big"], requestsPerMinute=600)
    rig.run(numbered(31))
    assert rig.provider.requests[-1].at - rig.provider.requests[0].at >= 1.5


def test_a_small_batch_is_not_starved_by_a_big_one(rig):
    rig.connect(["big"], maxConcurrency=4)
    rig.provider.script = Answer("Fine.", delay=0.05)
    big = rig.submit(numbered(3_000, "Big"))
    rig.provider.wait_for(lambda: rig.provider.count > 8)
    assert rig.run(numbered(5, "Small"))["counts"]["done"] == 5
    assert rig.batch(big)["counts"]["done"] < 1_000
    assert rig.provider.peak == 4


def test_a_long_prompt_never_goes_to_a_small_window_even_as_a_fallback(rig):
    rig.connect(["small", "big"])
    rig.provider.script = Fail(404)
    history = [{"role": "user", "content": "word " * 14_000}, {"role": "assistant", "content": "Read."}]
    tasks = [
        {"messages": [*history, {"role": "user", "content": "And now?"}], "kind": "fast"},
        {"prompt": "word " * 150_000},
    ]
    long, too_long = rig.results(rig.run(tasks))
    assert [request.model for request in rig.provider.requests] == ["big"]
    assert (long["status"], too_long["status"], too_long["model"]) == ("failed", "failed", None)


def test_an_outage_is_noticed_at_low_concurrency_too(rig):
    rig.connect(["big"], maxConcurrency=2)
    rig.provider.script = Fail(503)
    batch = rig.run(numbered(100))
    assert (batch["status"], batch["counts"]["failed"]) == ("paused", 0)


def test_parked_tasks_go_on_as_soon_as_their_provider_is_resumed(rig):
    broke, working = rig.connect(["big"]), rig.connect(["big"])
    rig.provider.script = lambda request: Fail(402) if request.provider == broke else Hang()
    batch_id = rig.submit([{"prompt": key, "model": f"{key}/big"} for key in (broke, working)])
    eventually(lambda: "paused" in (rig.batch(batch_id)["reason"] or ""))

    rig.provider.script = "Fine."
    rig.call("POST", f"/providers/{broke}/resume")
    eventually(lambda: rig.batch(batch_id)["counts"]["done"] == 1)


def test_an_empty_answer_is_not_bought_again_from_a_dearer_model_that_reasons(rig):
    cheap = {
        "id": "cheap",
        "name": "Cheap",
        "speed": 10,
        "cost": 10,
        "price": {"input": "0.1", "output": "0.4"},
    }
    rig.connect([cheap, "big"])
    rig.provider.script = Answer("", reasoning="hm", finish="length")
    assert rig.run(numbered(1, kind="fast"))["counts"]["failed"] == 1
    assert [request.model for request in rig.provider.requests] == ["cheap"]


def test_a_dearer_model_that_does_not_reason_steps_in_when_thinking_eats_the_limit(rig):
    rig.connect([UNDERSTUDY | {"strength": 10, "price": {"input": "0.1", "output": "0.4"}}, "small"])
    rig.provider.queue(Answer("", reasoning="hm", finish="length"))
    assert rig.run(numbered(1, kind="general"))["counts"]["done"] == 1
    assert [request.model for request in rig.provider.requests] == ["understudy", "small"]


def stream_without_a_finish_reason(*pieces, output_tokens):
    chunks = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
    chunks.append({"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": output_tokens}})
    return Raw([f"data: {each}\n\n".encode() for each in [*map(json.dumps, chunks), "[DONE]"]])


def test_a_stream_with_a_split_emoji_and_no_finish_reason_is_paid_for_once(rig):
    rig.connect(["big"])
    rig.provider.script = stream_without_a_finish_reason("Hi \ud83d", "\ude00", output_tokens=2)
    [result] = rig.results(rig.run(numbered(1)))
    assert (result["status"], result["answer"], rig.provider.count) == ("done", "Hi 😀", 1)

    [result] = rig.results(rig.run(numbered(1, "Short"), max_tokens=2))
    assert "output limit" in result["error"]


def test_a_refusal_of_max_tokens_names_the_dialect_that_cures_it(rig):
    key = rig.connect(["big"])
    refusal = Fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    rig.provider.script = lambda request: refusal if "max_tokens" in request.body else "Fine."
    batch = rig.run(numbered(1))
    assert '"dialect": "openai"' in rig.results(batch)[0]["error"]

    rig.call("PATCH", f"/providers/{key}", {"dialect": "openai"})
    rig.act(batch["id"], "retry")
    assert rig.wait(batch["id"])["counts"]["done"] == 1
