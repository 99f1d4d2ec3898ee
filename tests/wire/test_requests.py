import json

import pytest

from dispatch.wire.request import Chat, encode_request
from tests.wire.entries import entry_for

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"type": "function", "function": {"name": "add"}}]
FORMAT = {"type": "json_schema", "json_schema": {"name": "row", "schema": {"required": ["topic"]}}}


def sent(entry, messages=HELLO, **chat):
    return json.loads(encode_request(entry, Chat(messages, 64, **chat)))


@pytest.mark.parametrize(
    ("dialect", "cap"), [("openai", "max_completion_tokens"), ("deepseek", "max_tokens")]
)
def test_the_output_cap_has_the_name_that_the_provider_obeys(dialect, cap):
    assert sent(entry_for(dialect=dialect), stream=False) == {"model": "big", "messages": HELLO, cap: 64}


def test_extra_fields_pass_but_cannot_change_the_model_or_raise_the_cost():
    names = "model Model models n max_tokens maxTokens max_completion_tokens n_predict service_tier stream"
    assert sent(entry_for(), extra=dict.fromkeys(names.split(), 999) | {"top_k": 3}) == {
        "model": "big",
        "messages": HELLO,
        "max_tokens": 64,
        "stream": True,
        "stream_options": {"include_usage": True},
        "top_k": 3,
    }


@pytest.mark.parametrize(
    ("dialect", "name", "value"),
    [
        ("openai", "reasoning_effort", "low"),
        ("openrouter", "reasoning", {"effort": "low"}),
        ("deepseek", "thinking", {"type": "disabled"}),
    ],
)
def test_least_reasoning_is_asked_for_in_each_dialect_unless_the_user_chose(dialect, name, value):
    entry = entry_for(dialect=dialect, least_effort="low")
    assert sent(entry, least_reasoning=True)[name] == value
    assert name not in sent(entry)
    assert sent(entry, least_reasoning=True, extra={name: "mine"})[name] == "mine"


def test_reasoning_is_turned_off_where_tools_would_be_refused():
    entry = entry_for(dialect="openai", tools_need_no_reasoning=True)
    assert sent(entry, tools=TOOLS)["reasoning_effort"] == "none"
    forced = sent(entry_for(dialect="deepseek"), tools=TOOLS, extra={"tool_choice": "required"})
    assert forced["thinking"] == {"type": "disabled"}


def test_fields_that_a_model_refuses_are_left_out():
    entry = entry_for(dialect="openai", least_effort="low", tools=False)
    body = sent(entry, tools=TOOLS, extra={"tool_choice": "auto", "temperature": 0})
    assert not body.keys() & {"tools", "tool_choice", "temperature"}


def test_structured_output_is_asked_for_in_words_where_the_model_lacks_it():
    assert sent(entry_for(), response_format=FORMAT)["response_format"] == FORMAT
    messages = [{"role": "system", "content": "Be brief."}, *HELLO]
    body = sent(entry_for(structured_output=False), messages, response_format=FORMAT)
    assert "response_format" not in body
    assert body["messages"][0]["content"].startswith("Be brief.")
    assert body["messages"][0]["content"].endswith('{"required":["topic"]}')
    assert messages[0]["content"] == "Be brief."


@pytest.mark.parametrize(
    ("dialect", "kept"),
    [
        ("openai", set()),
        ("deepseek", {"reasoning_content"}),
        ("openrouter", {"reasoning_details"}),
        ("gemini", {"extra_content"}),
        ("generic", {"reasoning_details", "extra_content"}),
    ],
)
def test_each_provider_gets_back_the_reasoning_that_it_requires(dialect, kept):
    turn = {"role": "assistant", "reasoning_details": [{"data": "d"}], "extra_content": {"google": {}}}
    assert sent(entry_for(dialect=dialect), [turn], tools=TOOLS)["messages"][0].keys() == {"role", *kept}


def test_tool_calls_without_ids_are_paired_with_their_results():
    result = {"role": "tool", "tool_call_id": "", "content": "1"}
    turn = {"role": "assistant", "tool_calls": [{"id": ""}, {"id": ""}]}
    turn, *results = sent(entry_for(dialect="gemini"), [turn, result, result])["messages"]
    ids = [call["id"] for call in turn["tool_calls"]]
    assert ids == [each["tool_call_id"] for each in results] == ["call_0_0", "call_0_1"]
