"""No cap is passed, and nobody spends by accident."""

import random
from decimal import Decimal

import pytest

from tests.matrix.gates import Gate
from tests.support.provider import Answer, Call, Fail, usage
from tests.support.rig import THREE_CENTS, eventually, numbered
from tests.support.site import Site

SPENDS_IT_ALL = Answer("Done.", usage=usage(10, 3_000), delay=0.1)
# Its 8,000 tokens cost $0.40, which is many times what a short task is quoted at.
WORDY = {"id": "wordy", "name": "Wordy", "price": {"input": "0", "output": "50", "currency": "USD"}}


def agent_of(steps):
    def script(request):
        last = len(request.tool_results) == steps - 1
        return Answer(
            "Done." if last else "", calls=[] if last else [Call("nonesuch")], usage=usage(10, 3_000)
        )

    return script


def test_parallel_calls_in_two_processes_share_one_budget(rig):
    rig.connect([THREE_CENTS])
    rig.provider.script = SPENDS_IT_ALL
    with Site(rig.site.home):
        batch = rig.run(numbered(20), budget="0.10", max_tokens=3_000, concurrency=2)
        assert (batch["status"], batch["pause"], batch["cost"]) == ("paused", "budget", "0.09")
        assert (rig.provider.count, batch["counts"]["waiting"]) == (3, 17)
        assert "$0.10" in batch["reason"]

        rig.act(batch["id"], "resume", budget="0.60")
        batch = rig.wait(batch["id"])
    assert (batch["status"], batch["cost"], rig.provider.count) == ("done", "0.6", 20)


def test_every_agent_step_reserves_and_a_paused_agent_goes_on_where_it_was(rig):
    rig.connect([THREE_CENTS])

    def two_steps(request):
        calls = [] if request.tool_results else [Call("python", {"code": "6 * 7"})]
        return Answer("" if calls else request.tool_results[0], calls=calls, usage=usage(10, 3_000))

    rig.provider.script = two_steps
    batch = rig.run(numbered(4), budget="0.10", max_tokens=3_000, mode="subagent")
    assert (batch["status"], rig.provider.count) == ("paused", 3)

    rig.act(batch["id"], "resume", budget="1")
    batch = rig.wait(batch["id"])
    assert [result["answer"].strip() for result in rig.results(batch)] == ["42"] * 4
    assert rig.provider.count == 8


@pytest.mark.parametrize(("steps", "answers"), [(2, 15), (3, 7)])
def test_a_budget_finishes_the_agents_it_has_begun_before_it_begins_more(rig, steps, answers):
    rig.connect([THREE_CENTS])
    rig.provider.script = agent_of(steps)
    batch = rig.run(numbered(60), budget="1", max_tokens=3_000, mode="subagent")
    # Sixteen begin at once, which leaves 17 calls: enough for 16 of two steps, or 8 of three.
    assert (batch["pause"], rig.provider.count) == ("budget", 33)
    assert batch["counts"]["done"] >= answers


def test_a_budget_pays_for_escalations_before_new_tasks(rig):
    rig.connect([THREE_CENTS, THREE_CENTS | {"id": "other"}])
    asked = set()

    def right_the_second_time(request):
        text = "right" if request.prompt in asked else "wrong"
        asked.add(request.prompt)
        return Answer(text, usage=usage(10, 3_000))

    rig.provider.script = right_the_second_time
    batch = rig.run(numbered(30, expected="right"), budget="0.25", max_tokens=3_000)
    assert (rig.provider.count, batch["counts"]["done"]) == (8, 4)


def test_an_agent_whose_next_step_cannot_fit_does_not_hold_up_tasks_that_can(rig):
    rig.connect([THREE_CENTS], maxConcurrency=1)
    rig.provider.script = lambda request: agent_of(2)(request) if request.prompt == "Agent" else "Done."
    agent = {"prompt": "Agent", "mode": "subagent", "max_tokens": 3_000}
    batch = rig.run([agent, *numbered(10)], budget="0.05")
    assert (batch["pause"], batch["counts"]["done"]) == ("budget", 10)


def test_calls_in_flight_hold_at_most_half_of_a_budget(rig):
    rig.connect([THREE_CENTS])
    gate = Gate()
    rig.provider.script = gate.before("Done.")
    for budget, at_once in [("0.60", 10), ("0.15", 4)]:
        before = rig.provider.count
        batch = {"id": rig.submit(numbered(20, budget), budget=budget, max_tokens=3_000)}
        rig.provider.wait_for(lambda: rig.provider.count >= before + at_once)  # noqa: B023
        assert len(rig.calls(batch)) == at_once
    gate.set()
    assert rig.wait(batch["id"])["counts"]["done"] == 20


def test_no_task_is_running_from_the_moment_of_a_pause_at_a_cap(rig):
    rig.connect([THREE_CENTS])
    rig.provider.script = agent_of(2)
    batch_id = rig.submit(numbered(4), budget="0.10", max_tokens=3_000, mode="subagent")
    while (batch := rig.batch(batch_id))["status"] == "running":
        pass
    assert (batch["counts"]["running"], batch["counts"]["waiting"]) == (0, 4)

    rig.act(batch_id, "resume", budget="1")
    assert (rig.wait(batch_id)["counts"]["done"], rig.provider.count) == (4, 8)


def test_a_huge_output_limit_leaves_a_small_budget_usable(rig):
    rig.connect([{"id": "vast", "name": "Vast", "maxTokens": 1_000_000, "contextWindow": 2_000_000}])
    batch = rig.run(numbered(30), budget="0.10", max_tokens=None)
    assert batch["counts"]["done"] == 30
    assert {request.max_tokens for request in rig.provider.requests} == {4_096}


@pytest.mark.parametrize("seed", range(6))
def test_spend_never_passes_the_cap_and_totals_equal_the_ledger(rig, seed):
    chance = random.Random(seed)
    rig.connect()
    billed = []

    def anything(request):
        counts = usage(chance.randint(1, len(str(request.messages))), chance.randint(1, request.max_tokens))
        reply = chance.choice(
            [
                Answer("right", usage=counts, delay=chance.random() / 50),
                Answer("right", usage=counts),
                Answer("wrong", usage=counts),
                Answer("cut off here", after=2, then="close"),
                Answer(calls=[Call("nonesuch")], usage=counts),
                Fail(503),
            ]
        )
        if isinstance(reply, Answer):  # the provider charges for a cut stream too
            billed.append(Decimal(counts["prompt_tokens"] * 2 + counts["completion_tokens"] * 10) / 10**6)
        return reply

    rig.provider.script = anything
    tasks = [task | {"max_tokens": chance.randint(20, 900), "expected": "right"} for task in numbered(60)]
    options = {"mode": chance.choice(["direct", "subagent"]), "concurrency": chance.choice([1, 7, 64])}
    budget = Decimal(chance.randint(2, 9)) / 100
    batch = rig.run(tasks, budget=str(budget), **options)
    for _ in range(2):
        assert batch["pause"] == "budget"
        assert 0 < sum(billed) <= Decimal(batch["cost"]) + Decimal(batch["possibly_billed"]) <= budget
        assert len(rig.assert_books_balance(batch)) == rig.provider.count
        budget += Decimal("0.02")
        rig.act(batch["id"], "resume", budget=str(budget))
        batch = rig.wait(batch["id"])


def test_the_daily_limit_pauses_batches_and_raising_it_resumes_them(rig):
    rig.connect([THREE_CENTS])
    rig.provider.script = SPENDS_IT_ALL
    totals = rig.get("/usage")["totals"]
    spent = Decimal(totals["cost"]) + Decimal(totals["possibly_billed"])
    rig.call("PUT", "/settings", {"daily_limit": str(spent + Decimal("0.13"))})
    try:
        ids = [rig.submit(numbered(5, prefix), max_tokens=3_000) for prefix in "AB"]
        batches = [rig.wait(batch_id) for batch_id in ids]
        assert rig.provider.count == 4
        assert {batch["pause"] for batch in batches} == {"daily_limit"}
        assert all("T00:00:00" in batch["resume_at"] for batch in batches)
    finally:
        rig.call("PUT", "/settings", {"daily_limit": None})
    eventually(lambda: all(rig.batch(batch_id)["status"] == "done" for batch_id in ids))


def test_a_batch_without_a_budget_pauses_at_five_dollars(rig):
    rig.connect([THREE_CENTS])
    rig.provider.script = Answer("Done.", usage=usage(10, 8_000))
    batch = rig.run(numbered(100), max_tokens=8_000)
    assert Decimal(batch["expected_cost"]) * 3 < 5
    assert (batch["pause"], batch["cost"]) == ("budget", "4.96")


def test_going_on_past_the_safety_cap_grants_only_the_first_allowance_again(rig):
    rig.connect([WORDY])
    rig.provider.script = Answer("Done.", usage=usage(10, 8_000))
    batch = rig.run(numbered(100, kind="fast"), max_tokens=8_000)
    assert Decimal(batch["expected_cost"]) * 3 < 5
    assert batch["cost"] == "4.8"
    assert "about $35.20 more" in batch["reason"]
    assert "another $5.00" in batch["reason"]

    rig.act(batch["id"], "resume")
    assert rig.wait(batch["id"])["cost"] == "9.6"

    rig.act(batch["id"], "cancel")
    rig.act(batch["id"], "retry", only="cancelled")
    assert rig.wait(batch["id"])["cost"] == "14.4"


def test_a_dear_batch_needs_a_budget_or_a_confirmation(rig):
    rig.connect([{"id": "dear", "name": "Dear", "price": {"input": "100000", "output": "1"}}])
    spec = rig.spec(numbered(20))
    refusal = rig.call("POST", "/batches", spec, status=409)["error"]
    assert Decimal(refusal["expected_cost"]) > 5
    assert rig.provider.count == 0
    rig.call("POST", "/batches", spec | {"budget": "1"}, status=202)
    rig.call("POST", "/batches", spec | {"confirm": True}, status=202)


def test_posting_twice_makes_one_batch(rig):
    rig.connect()
    rig.provider.script = Answer("Slow.", delay=30)
    spec, once = rig.spec(numbered(2)), {"Idempotency-Key": "nightly-1"}
    first = rig.call("POST", "/batches", spec, status=202, headers=once)
    assert rig.call("POST", "/batches", spec, status=202, headers=once)["id"] == first["id"]
    rig.call("PUT", "/settings", {"confirm_above": "0"})
    refused = rig.call("POST", "/batches", spec | {"budget": "1"}, status=409)
    rig.call("PUT", "/settings", {"confirm_above": "5"})
    assert refused["error"]["duplicate_of"] == first["id"]
    assert rig.call("POST", "/batches", spec, status=202)["duplicate_of"] == first["id"]
    other = rig.call("POST", "/batches", rig.spec(numbered(3)), status=409, headers=once)
    assert other["error"]["field"] == "Idempotency-Key"


def test_a_keys_providers_bind_fallbacks_and_judges(rig):
    allowed, other = rig.connect(["small"]), rig.connect(["big"])
    secret = rig.call("POST", "/keys", {"name": "bound", "providers": [allowed]}, status=201)["key"]
    as_key = {"headers": {"Authorization": f"Bearer {secret}"}}
    rig.provider.script = lambda request: Fail(404) if request.prompt == "Fail" else "VERDICT: PASS"
    tasks = [{"prompt": "Fail"}, {"prompt": "Judge", "check": {"type": "rubric", "value": "It is fine."}}]

    rig.call("POST", "/batches", rig.spec(tasks, providers=[other]), status=403, **as_key)
    batch = rig.wait(
        rig.call("POST", "/batches", rig.spec(tasks, providers=None), status=202, **as_key)["id"]
    )
    assert [result["status"] for result in rig.results(batch)] == ["failed", "done"]
    assert [request.provider for request in rig.provider.requests] == [allowed] * 3


def test_cut_calls_do_not_use_up_the_safety_cap(rig):
    rig.connect(["big"])
    rig.provider.script = lambda r: "Fine." if r.number % 2 else Answer("cut short", after=1, then="close")
    batch = rig.run(numbered(100), max_tokens=8_000, tries=100)
    assert (batch["status"], batch["counts"]["done"]) == ("done", 100)
    assert Decimal(batch["possibly_billed"]) > 5


def test_a_call_that_its_provider_ends_with_an_error_holds_only_what_it_wrote(rig):
    rig.connect([THREE_CENTS])
    rig.provider.queue(Answer("two words", after=2, then=Fail(503)))
    failed, _ = rig.calls(rig.run(numbered(1), max_tokens=3_000))
    assert Decimal(failed["cost"]) + Decimal(failed["possibly_billed"]) == len("two words") * Decimal(
        "0.00001"
    )


def test_tasks_that_fit_a_budget_run_though_one_does_not(rig):
    rig.connect([THREE_CENTS], maxConcurrency=1)
    tasks = [{"prompt": "Vast", "max_tokens": 8_000}, *numbered(3)]
    batch = rig.run(tasks, budget="0.05")
    assert (batch["pause"], batch["counts"]["done"]) == ("budget", 3)
    assert "max_tokens" in batch["reason"]


def test_an_inline_image_is_reserved_as_an_image_and_not_by_its_bytes(rig):
    rig.connect(["big"])
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 3_000_000}}
    [call] = rig.calls(rig.run([{"messages": [{"role": "user", "content": [image]}]}], budget="0.20"))
    assert call["status"] == "ok"


def test_a_restricted_key_cannot_spend_through_anothers_batch(rig):
    key = rig.connect(["big"])
    batch = rig.run(numbered(1))
    secret = rig.call("POST", "/keys", {"name": "limited", "limit": "0.01"}, status=201)["key"]
    as_key = {"headers": {"Authorization": f"Bearer {secret}"}, "status": 403}
    rig.call("POST", f"/tasks/{rig.results(batch)[0]['task_id']}/rerun", {"model": f"{key}/big"}, **as_key)
    rig.call("POST", f"/batches/{batch['id']}/resume", {"budget": "9999"}, **as_key)
    rig.call("POST", f"/batches/{batch['id']}/retry", **as_key)
