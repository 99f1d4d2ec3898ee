"""Subagents, their tools, and checks that escalate."""

import json

import pytest
from django.conf import settings

from tests.support.provider import Answer, Call, Fail
from tests.support.rig import numbered

SAMPLE = json.loads((settings.FIXTURES / "sample-batch.json").read_text(encoding="utf-8"))["tasks"]
IS_PRIME = "```python\ndef is_prime(n):\n    return n > 1 and all(n % d for d in range(2, n))\n```"
RIGHT = dict(
    zip(
        (task["prompt"] for task in SAMPLE),
        ["391", "$0.05", IS_PRIME, "今天天气很好。", "5 minutes"],
        strict=True,
    )
)


@pytest.mark.parametrize("mode", ["direct", "subagent"])
def test_the_sample_batch_passes_its_checks(rig, mode):
    rig.connect()
    rig.provider.script = lambda request: RIGHT[request.prompt]
    batch = rig.run(SAMPLE, mode=mode, max_tokens=None)
    assert [result["check"]["status"] for result in rig.results(batch)] == ["passed"] * 5
    assert batch["distinct_models"] == 3
    assert all(bool(request.tools) == (mode == "subagent") for request in rig.provider.requests)


def test_an_agent_solves_a_task_through_two_tool_calls_with_its_reasoning_echoed(rig):
    rig.connect(["big"])
    signature = [{"type": "reasoning.encrypted", "data": "opaque"}]

    def agent(request):
        match request.tool_results:
            case []:
                return Answer(
                    calls=[Call("read_file", {"name": "n.txt"})], extra={"reasoning_details": signature}
                )
            case _ if request.messages[1].get("reasoning_details") != signature:
                return Fail(400, "The signature is missing.")
            case [found]:
                assert "1234" in found
                return Call("python", {"code": "1234 * 5678"})
            case [_, product]:
                return f"It is {product.strip()}."

    rig.provider.script = agent
    task = {
        "prompt": "Multiply the number in n.txt by 5678.",
        "files": {"n.txt": "1234"},
        "expected": "7006652",
    }
    batch = rig.run([task], mode=None)
    [result] = rig.results(batch)
    [attempt] = rig.attempts(result)
    assert (result["status"], result["answer"]) == ("done", "It is 7006652.")
    assert [message["role"] for message in attempt["transcript"]] == ["assistant", "tool"] * 2 + ["assistant"]
    assert [call["task_id"] for call in rig.assert_books_balance(batch)] == [result["task_id"]] * 3


def test_an_agent_whose_model_goes_down_starts_afresh_on_the_next(rig):
    rig.connect(["big"])
    rig.connect(["big"])

    def agent(request):
        if request.provider != rig.provider.requests[0].provider:
            return f"{len(request.messages)} message"
        return (
            Fail(404)
            if request.tool_results
            else Call("python", {"code": "1"}, extra={"signature": "of big"})
        )

    rig.provider.script = agent
    [result] = rig.results(rig.run(numbered(1, kind="reasoning"), mode="subagent"))
    assert result["answer"] == "1 message"


def test_a_tools_failure_goes_back_to_the_model_and_is_counted(rig):
    rig.connect(["big"])
    rig.provider.script = lambda r: r.tool_results[0] if r.tool_results else Call("python", {"code": "1 / 0"})
    [result] = rig.results(rig.run(numbered(1), mode="subagent"))
    assert "ZeroDivisionError" in result["answer"]
    assert rig.attempts(result)[0]["tool_failures"] == 1


def test_an_agent_stops_at_its_step_limit(rig):
    rig.connect(["big"])
    rig.provider.script = Call("python", {"code": "1"})
    [result] = rig.results(rig.run(numbered(1), mode="subagent", max_steps=3))
    assert (result["status"], rig.provider.count) == ("failed", 3)
    assert "3 steps" in result["error"]
    assert "final answer" in rig.provider.requests[-1].tool_results[-1]


def test_a_model_without_tools_gets_the_files_in_its_prompt(rig):
    rig.connect([{"id": "plain", "name": "Plain", "tools": False}])
    rig.run([{"prompt": "Sum it up.", "files": {"a.txt": "The contents."}}], mode="subagent")
    [request] = rig.provider.requests
    assert not request.tools
    assert "The contents." in request.prompt


def test_a_failed_check_escalates_and_both_answers_are_rated(rig):
    key = rig.connect(["small", "big"])
    rig.provider.script = lambda request: "391" if request.model == "big" else "400"
    plain = rig.call("POST", "/preview", rig.spec(numbered(1, kind="fast")))
    task = numbered(1, kind="fast", expected="391")
    assert float(rig.call("POST", "/preview", rig.spec(task))["expected_cost"]) > float(
        plain["expected_cost"]
    )

    [result] = rig.results(rig.run(task))
    assert (result["status"], result["model"]) == ("done", f"{key}/big")
    path = [(each["chooser"], each["answer"], each["check"]) for each in rig.attempts(result)]
    assert path == [("rules", "400", "failed"), ("escalation", "391", "passed")]
    why = rig.get(f"/decisions/{rig.attempts(result)[1]['id']}")["rationale"]
    assert why.startswith(f"{key}/small failed the check")
    assert [rig.rankings()[f"{key}/{name}"]["success_rate"] for name in ("small", "big")] == [0, 1]


@pytest.mark.parametrize("escalations", [0, 1, 2])
def test_a_task_whose_last_answer_fails_has_failed_and_keeps_its_answers(rig, escalations):
    rig.connect()
    rig.connect()
    [result] = rig.results(rig.run(numbered(1, expected="never"), escalations=escalations))
    assert (result["status"], result["answer"]) == ("failed", "Answer to: Task 0")
    assert (
        len({attempt["model"] for attempt in rig.attempts(result)}) == rig.provider.count == escalations + 1
    )


def test_a_check_that_cannot_run_is_neither_pass_nor_fail(rig):
    key = rig.connect(["big", "coder"])
    rig.provider.script = "import heapq\ndef smallest(items):\n    return heapq.nsmallest(1, items)[0]"
    [result] = rig.results(
        rig.run(numbered(1, check={"type": "python", "value": "assert smallest([2, 1]) == 1"}))
    )
    assert (result["status"], result["check"]["status"], rig.provider.count) == ("done", "unknown", 1)
    assert rig.rankings()[result["model"]]["trials"] == 0
    assert result["model"].startswith(key)


def test_a_rubric_is_graded_by_a_costed_call_and_labelled(rig):
    key = rig.connect(["small", "big"])
    rig.provider.script = lambda request: "VERDICT: PASS" if request.model == "big" else "A poem."
    batch = rig.run(
        numbered(1, kind="fast", check={"type": "rubric", "value": "It rhymes."}), judge=f"{key}/big"
    )
    [result] = rig.results(batch)
    assert (result["check"]["status"], result["check"]["model_judged"]) == ("passed", True)
    assert [call["purpose"] for call in rig.assert_books_balance(batch)] == ["answer", "judge"]


def test_a_check_that_fails_everything_pauses_the_batch_early(rig):
    rig.connect()
    batch = rig.run(numbered(500, expected="never"))
    assert (batch["status"], batch["pause"]) == ("paused", "checks")
    assert rig.provider.count <= 3 * 60

    rig.act(batch["id"], "resume")
    assert rig.wait(batch["id"])["counts"]["failed"] == 500


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "registry.example/library/tiny does not support tools"),
        Fail(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        Fail(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_that_refuses_tools_is_asked_again_without_them(rig, refusal):
    rig.connect(["big"], maxConcurrency=1)
    rig.provider.script = lambda request: refusal if request.tools else "Fine."
    assert rig.run(numbered(2), mode=None)["counts"]["done"] == 2
    calls = rig.provider.count
    rig.run(numbered(2, "Later"), mode=None)
    assert rig.provider.count == calls + 2


def test_answers_wait_for_a_judge_that_is_away_and_are_not_bought_again(rig):
    answering, judging = rig.connect(["small"]), rig.connect(["big"])
    rig.provider.script = lambda request: Fail(402) if request.provider == judging else "Garbage."
    tasks = numbered(3, model=f"{answering}/small", check={"type": "rubric", "value": "It rhymes."})
    batch = rig.run(tasks, judge=f"{judging}/big")
    assert (batch["status"], batch["counts"]["waiting"]) == ("paused", 3)
    assert "judge" in batch["reason"]

    rig.provider.script = "VERDICT: FAIL"
    rig.act(batch["id"], "resume")
    assert [(each["status"], each["answer"]) for each in rig.results(rig.wait(batch["id"]))] == [
        ("failed", "Garbage.")
    ] * 3
    assert sum(request.provider == answering for request in rig.provider.requests) == 3
