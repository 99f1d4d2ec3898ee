from decimal import Decimal

import jsonschema_rs
import pytest

from dispatch.intake.reader import parse_batch
from dispatch.intake.spec import BatchOptions, BatchSpec, dump_options, dump_task, load_options, load_task
from tests.intake.files import refusal

FULL = {
    "name": "nightly",
    "mode": "subagent",
    "policy": "learned",
    "useRankings": False,
    "budget": "1.50",
    "answer_value": 0.05,
    "providers": ["acme"],
    "seed": 7,
    "outputs": {"mood": ["good", "bad"], "stars": [1, 2]},
    "check": {"type": "regex", "value": "a+"},
    "tasks": [
        {"id": "t1", "prompt": "17 × 23?\0", "kind": "fast", "maxTokens": 64, "expected": "391"},
        {
            "id": 2,
            "prompt": "…",
            "longContext": True,
            "model": "acme/big",
            "mode": "direct",
            "own": [1, None],
        },
        {
            "messages": [{"role": "user", "content": "hi"}],
            "check": {"type": "number", "value": 3, "tolerance": 0.5},
            "files": {"a.txt": "text"},
            "params": {"temperature": 0},
        },
        "a bare prompt",
    ],
}


def test_two_word_keys_are_read_in_any_spelling():
    spellings = ["max_tokens", "maxTokens", "Max Tokens", "MAX-TOKENS"]
    batch = parse_batch({"maxSteps": 3, "tasks": [{"prompt": "p", key: 64} for key in spellings]})
    assert batch.max_steps == 3
    assert [task.max_tokens for task in batch.tasks] == [64] * 4


def test_ids_are_text_and_default_to_a_position_that_is_free():
    batch = parse_batch([{"prompt": "a", "id": 3}, "b", "c", {"prompt": "d", "id": "007"}])
    assert [task.id for task in batch.tasks] == ["3", "2", "3_", "007"]


def test_unknown_keys_of_a_task_are_kept_as_the_users_data():
    batch = parse_batch(
        [{"prompt": "a", "Owner": "ops"}, {"prompt": "b", "data": {"n": 1}}, {"prompt": "c", "data": 5}]
    )
    assert [task.data for task in batch.tasks] == [{"Owner": "ops"}, {"n": 1}, {"data": 5}]
    assert batch.columns == ("Owner", "n", "data")


@pytest.mark.parametrize("typed", ["0,15", "$0.15", 0.15])
def test_a_budget_is_read_as_people_type_it(typed):
    assert parse_batch({"budget": typed, "tasks": ["p"]}).budget == Decimal("0.15")


@pytest.mark.parametrize(
    ("typed", "read"), [("2 000", 2000), ("６４", 64), ("2.000E+03", 2000), ("64.0", 64)]
)
def test_a_whole_number_is_read_as_spreadsheets_write_it(typed, read):
    assert parse_batch([{"prompt": "p", "max_tokens": typed}]).tasks[0].max_tokens == read


def test_what_is_stored_loads_as_it_was():
    batch = parse_batch(FULL)
    assert [load_task(dump_task(task)) for task in batch.tasks] == batch.tasks
    options = load_options(dump_options(batch))
    assert all(getattr(options, name) == getattr(batch, name) for name in BatchOptions.model_fields)


def test_a_stored_task_loads_after_its_plugin_has_gone():
    task = load_task('{"id": "1", "prompt": "p", "kind": "legal", "check": {"type": "citation"}}')
    assert (task.kind, task.check.type) == ("legal", "citation")


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("options", "field", "cause"),
    [
        ({"budjet": "1"}, "budjet", "Did you mean 'budget'?"),
        ({"budget": "1,500"}, "budget", "could mean"),
        ({"budget": "1", "Budget": "2"}, "budget", "twice"),
        ({"rows": ["q"]}, "tasks", "twice"),
        ({"mode": "turbo"}, "mode", "'direct' or 'subagent'"),
        ({"escalations": True}, "escalations", "number"),
        ({"seed": 10**30}, "seed", "less than"),
        ({"call_timeout": float("nan")}, "call_timeout", "than"),
        ({"providers": []}, "providers", "at least 1"),
        ({"name": "a\0b"}, "name", "control character"),
        ({"template": 5}, "template", "string"),
        ({"tasks": []}, "tasks", "no tasks"),
        ({"tasks": "p"}, "tasks", "list"),
        ({"tasks": [5]}, "tasks[0]", "object"),
        ({"tasks": [{"promt": "p"}]}, "tasks[0].prompt", "'promt'"),
    ],
)
def test_a_bad_option_is_refused_with_its_name_and_cause(options, field, cause):
    error = refusal({"tasks": ["p"]} | options)
    assert error.field == field
    assert cause in error.message


@pytest.mark.parametrize(
    ("given", "field", "cause"),
    [
        ({"prompt": " "}, "prompt", "no prompt"),
        ({"prompt": "\ud800"}, "prompt", "surrogate"),
        ({"messages": [{"role": "user", "content": "q"}]}, "messages", "not both"),
        ({"prompt": None, "messages": [{"content": "q"}]}, "messages", "'role'"),
        ({"prompt": None, "messages": [{"role": "user", "content": [{"type": "text"}]}]}, "messages", "part"),
        ({"id": "first"}, "id", "repeats the id of tasks[0]"),
        ({"id": "x" * 201}, "id", "200"),
        ({"kind": "codng"}, "kind", "Did you mean 'coding'?"),
        ({"maxTokens": 0}, "maxTokens", "greater"),
        ({"maxTokens": "2.000"}, "maxTokens", "could mean 2000"),
        ({"maxTokens": 1, "max_tokens": 2}, "max_tokens", "two values"),
        ({"fast": "maybe"}, "fast", "true or false"),
        ({"check": {"type": "regex", "value": "("}}, "check", "regex"),
        ({"tools": [{"type": "web_search"}]}, "tools", "function"),
        ({"own": float("inf")}, "data", "inf"),
        ({"own": nested(70)}, "data", "64 levels"),
        ({"files": {"a": "x" * 11_000_000}}, "files", "10 MB"),
    ],
)
def test_a_bad_task_is_refused_with_its_place_and_cause(given, field, cause):
    error = refusal([{"id": "first", "prompt": "p"}, {"prompt": "p"} | given])
    assert error.field == f"tasks[1].{field}"
    assert cause in error.message


@pytest.mark.parametrize("name", ["n", "best_of", "model", "max_completion_tokens", "stream", "service_tier"])
def test_params_cannot_raise_the_cost_of_a_call(name):
    assert repr(name) in str(refusal([{"prompt": "p", "params": {name: 9}}]))
    assert repr(name) in str(refusal({"tasks": ["p"], "params": {"extra_body": {name: 9}}}))


def test_the_json_schema_agrees_with_the_reader():
    schema = jsonschema_rs.validator_for(BatchSpec.model_json_schema())
    for document in (FULL, {"template": "{a}", "rows": [{"a": 1, "model": 5}], "outputs": "x: int"}):
        assert parse_batch(document).tasks
        assert schema.is_valid(document)
    for options in (
        {"budjet": 1},
        {"maxSteps": 0},
        {"mode": "x"},
        {"rows": ["q"]},
        {"tasks": []},
        {"tasks": [5]},
    ):
        assert refusal({"tasks": ["p"]} | options)
        assert not schema.is_valid({"tasks": ["p"]} | options)
