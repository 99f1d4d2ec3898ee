"""Auditions, and batches that re-plan from their own checks."""

import io
import json
import zipfile
from collections import Counter
from decimal import Decimal

from tests.support.provider import Answer, Fail
from tests.support.rig import numbered


def model(name, price):
    return {"id": name, "name": name, "price": {"input": str(price), "output": str(4 * price)}}


# The dearest is believed best at first, and is in truth the worst.
FIELD = [model("cheap", 0.5), model("fair", 1), model("middling", 1.5), model("dear", 2)]


def only_the_dear_one_errs(request):
    return "wrong" if request.model == "dear" else "right"


def served_by(results):
    return Counter(result["model"].partition("/")[2] for result in results)


def test_an_audition_grades_by_agreement_keeps_the_best_answers_and_routes_the_rest(rig, tmp_path):
    key = rig.connect(FIELD)
    rig.provider.script = only_the_dear_one_errs
    tasks, options = numbered(300), {"policy": None, "preset": "best"}
    plain = rig.call("POST", "/preview", rig.spec(tasks, **options))
    quote = rig.call("POST", "/preview", rig.spec(tasks, audition=True, **options))
    assert served_by(plain["tasks"]).most_common(1)[0][0] == "dear"
    assert Decimal(quote["expected_cost"]) > Decimal(plain["expected_cost"])

    batch = rig.run(tasks, audition=True, **options)
    results = rig.results(batch)
    answers_per_task = Counter(call["task_id"] for call in rig.assert_books_balance(batch))
    auditioned = [result for result in results if answers_per_task[result["task_id"]] > 1]
    assert batch["counts"]["done"] == 300
    assert 8 <= len(auditioned) <= 60
    assert {result["answer"] for result in auditioned} == {"right"}
    assert {attempt["chooser"] for attempt in rig.attempts(auditioned[0])} == {"audition"}
    assert served_by(results)["dear"] < 30
    dear = rig.rankings()[f"{key}/dear"]
    assert (dear["success_rate"], dear["model_judged"]) == (0, dear["trials"])

    zipfile.ZipFile(io.BytesIO(rig.site.api.get(f"/api/batches/{batch['id']}/audition").content)).extractall(
        tmp_path
    )
    exported = [each["id"] for each in json.loads((tmp_path / "models.json").read_text())]
    assert len(exported) >= 3
    assert exported[0] in rig.site.swarm("replay", tmp_path, "--json", "--plot", tmp_path / "p.svg").stdout


def test_long_answers_are_graded_by_a_judge_whose_calls_are_in_the_ledger(rig):
    key = rig.connect(FIELD)

    def essays(request):
        if "VERDICT" in request.prompt:
            return "VERDICT: FAIL" if "by dear" in request.prompt else "VERDICT: PASS"
        return Answer([f"An essay by {request.model}. " * 30])

    rig.provider.script = essays
    batch = rig.run(numbered(10), policy=None, audition=True, preset="best")
    assert {call["purpose"] for call in rig.assert_books_balance(batch)} == {"answer", "judge"}
    assert batch["counts"]["done"] == 10
    assert rig.rankings()[f"{key}/dear"]["success_rate"] == 0


def test_a_table_is_auditioned_on_its_answers_and_not_on_their_form(rig):
    key = rig.connect(FIELD)
    rig.provider.script = lambda request: json.dumps({"verdict": only_the_dear_one_errs(request)})
    rows = [{"review": f"Review {number}"} for number in range(100)]
    outputs = [{"name": "verdict", "values": ["right", "wrong"]}]
    batch = rig.run(
        rows, template="Rate {review}", outputs=outputs, policy=None, audition=True, preset="best"
    )
    assert Counter(result["outputs"]["verdict"] for result in rig.results(batch))["right"] > 85
    assert rig.rankings()[f"{key}/dear"]["success_rate"] == 0


def test_a_batch_with_checks_moves_its_waiting_tasks_off_a_model_that_fails_them(rig):
    rig.connect(FIELD)
    rig.provider.script = lambda r: Answer(only_the_dear_one_errs(r) if r.number % 3 else "right", delay=0.1)
    tasks = numbered(500, expected="right")
    options = {"policy": None, "preset": "best", "concurrency": 16, "escalations": 0}
    assert served_by(rig.call("POST", "/preview", rig.spec(tasks, **options))["tasks"])["dear"] > 300
    assert served_by(rig.results(rig.run(tasks, **options)))["dear"] < 200
    assert rig.provider.count == 500


def test_credit_running_out_in_an_audition_fails_nothing(rig):
    rig.connect(FIELD)
    rig.provider.script = lambda request: "right" if request.number <= 28 else Fail(402)
    batch = rig.run([*numbered(100), {"prompt": "Task 99"}], policy=None, audition=True)
    assert (batch["pause"], batch["counts"]["failed"]) == ("provider", 0)

    rig.provider.script = "right"
    rig.act(batch["id"], "resume")
    assert rig.wait(batch["id"])["counts"]["done"] == 101
