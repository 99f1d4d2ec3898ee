"""The official clients work against the gateway with nothing changed but the base URL."""

import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import httpx
import openai
import pytest
from pydantic import BaseModel

from tests.support.provider import Answer, Call, Fail, usage
from tests.support.rig import THREE_CENTS, eventually

HELLO = [{"role": "user", "content": "Hello there"}]
WEATHER = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]


def test_a_turn_is_routed_priced_logged_and_rateable(rig, client_for):
    key = rig.connect()
    rig.provider.script = Answer(
        "General Kenobi.", usage=usage(10_000, 500, cached=8_000), model="dated-2027"
    )
    client = client_for()
    raw = client.chat.completions.with_raw_response.create(model="auto", messages=HELLO)
    reply, served = raw.parse(), rig.provider.requests[0].name
    assert (reply.choices[0].message.content, reply.usage.prompt_tokens) == ("General Kenobi.", 10_000)
    assert reply.model == raw.headers["x-swarm-model"] == served

    task = rig.get(f"/tasks/{raw.headers['x-swarm-task-id']}")
    assert (task["status"], task["cost"], task["attempts"][0]["answer"]) == (
        "done",
        "0.0106",
        "General Kenobi.",
    )
    assert rig.batch(task["batch_id"])["counts"]["done"] == 1
    rig.assert_books_balance({"id": task["batch_id"]})
    rig.call("POST", "/feedback", {"task_id": task["task_id"], "correct": True})
    assert rig.rankings()[served]["successes"] == 1
    assert {model.id for model in client.models.list()} == {
        "auto",
        *(f"{key}/{name}" for name in ("small", "coder", "big")),
    }
    assert client.models.retrieve(served).owned_by == key


@pytest.mark.parametrize("wants_usage", [False, True])
def test_a_stream_is_costed_whether_or_not_the_client_asks_for_usage(rig, client_for, wants_usage):
    rig.connect(["big"])
    rig.provider.script = Answer("one two three", usage=usage(100, 3), pause=0.02)
    client = client_for()
    options = {"stream_options": {"include_usage": True}} if wants_usage else {}
    chunks = list(client.chat.completions.create(model="auto", messages=HELLO, stream=True, **options))
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices) == "one two three"
    )
    assert [chunk.usage.total_tokens for chunk in chunks if not chunk.choices] == [103] * wants_usage
    assert {chunk.model for chunk in chunks} == {rig.provider.requests[0].name}
    assert [(call["cost"], call["basis"]) for call in rig.calls(key=client.key_id)] == [
        ("0.00023", "computed")
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_runs_over_two_turns(rig, client_for, stream):
    rig.connect()
    rig.provider.script = lambda r: (
        f"It is {r.tool_results[0]}." if r.tool_results else Call("weather", {"city": "Oslo"})
    )
    completions = client_for().chat.completions

    def turn(messages):
        if not stream:
            return completions.create(model="auto", messages=messages, tools=WEATHER).choices[0].message
        with completions.stream(model="auto", messages=messages, tools=WEATHER) as events:
            return events.get_final_completion().choices[0].message

    asking = turn(HELLO)
    [call] = asking.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("weather", {"city": "Oslo"})
    assert (
        turn([*HELLO, asking, {"role": "tool", "tool_call_id": call.id, "content": "cold"}]).content
        == "It is cold."
    )


def test_a_schema_an_image_and_unknown_fields_pass_through(rig, client_for):
    class Animal(BaseModel):
        name: str

    rig.connect(["small", {"id": "seeing", "name": "Seeing", "images": True, "structuredOutput": True}])
    rig.provider.script = Answer('{"name":"cat"}', extra={"novel_field": 7})
    content = [
        {"type": "text", "text": "What?"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ]
    reply = client_for().chat.completions.parse(
        model="auto",
        messages=[{"role": "user", "content": content}],
        response_format=Animal,
        extra_body={"top_k": 3},
    )
    assert (reply.choices[0].message.parsed, reply.choices[0].message.novel_field) == (Animal(name="cat"), 7)
    [sent] = rig.provider.requests
    assert (sent.model, sent.messages[0]["content"], sent.body["top_k"]) == ("seeing", content, 3)
    assert sent.body["response_format"]["json_schema"]["name"] == "Animal"


def test_each_error_has_its_class(rig, client_for):
    key, other = rig.connect(["small"]), rig.connect(["small"])
    client = client_for(providers=[key])

    def refusal(kind, script="Fine.", **request):
        rig.provider.script = script
        with pytest.raises(kind) as raised:
            client.chat.completions.create(**{"model": "auto", "messages": HELLO} | request)
        return raised.value

    assert refusal(openai.BadRequestError, messages=[]).param == "messages"
    assert refusal(openai.BadRequestError, n=2).param == "n"
    assert (
        refusal(openai.BadRequestError, extra_headers={"X-Swarm-Answer-Value": "lots"}).param
        == "X-Swarm-Answer-Value"
    )
    too_long = [{"role": "user", "content": "word " * 20_000}]
    assert refusal(openai.BadRequestError, messages=too_long).code == "context_length_exceeded"
    assert refusal(openai.NotFoundError, model="no/such").code == "model_not_found"
    assert refusal(openai.PermissionDeniedError, model=f"{other}/small").code == "model_not_allowed"
    assert rig.provider.count == 0
    assert "temperature" in refusal(openai.BadRequestError, Fail(400, "Invalid 'temperature'")).message
    assert refusal(openai.InternalServerError, Fail(500)).status_code == 502
    assert (
        refusal(openai.RateLimitError, Fail(429, headers={"Retry-After": "1"})).response.headers[
            "retry-after"
        ]
        == "1"
    )
    assert refusal(openai.InternalServerError, Fail(401)).status_code == 503

    rig.call("POST", f"/providers/{key}/resume")
    rig.call("DELETE", f"/keys/{client.key_id}")
    assert refusal(openai.AuthenticationError).code == "invalid_api_key"


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b'{"model": "auto"}', b'{"model": 1, "messages": [{}]}', b"[" * 100_000]
)
def test_a_body_that_is_no_request_is_refused_in_openais_shape(rig, body):
    response = rig.site.api.post("/v1/chat/completions", content=body)
    assert response.status_code == 400
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    assert httpx.post(f"{rig.site.url}/v1/chat/completions", content=body, trust_env=False).status_code == 401


def test_past_its_limit_a_key_is_told_when_it_resets(rig, client_for):
    rig.connect([THREE_CENTS])
    rig.provider.script = Answer("Done.", usage=usage(10, 3_000))
    client = client_for(limit="0.07", period="day")
    for _ in range(2):
        client.chat.completions.create(model="auto", messages=HELLO, max_tokens=3_000)
    with pytest.raises(openai.RateLimitError, match=r"resets at \d{4}-\d\d-\d\dT00:00:00Z") as raised:
        client.chat.completions.create(model="auto", messages=HELLO, max_tokens=3_000)
    assert (raised.value.code, raised.value.type, rig.provider.count) == (
        "insufficient_quota",
        "insufficient_quota",
        2,
    )


def test_a_client_that_hangs_up_stops_the_call_and_is_still_costed(rig, client_for):
    rig.connect(["big"])
    rig.provider.script = Answer("word " * 50, pause=0.2)
    client = client_for()
    with client.chat.completions.create(model="auto", messages=HELLO, stream=True) as stream:
        for _ in range(5):
            next(stream)
    [call] = eventually(lambda: [call for call in rig.calls(key=client.key_id) if call["status"] != "open"])
    assert (call["status"], call["basis"]) == ("cancelled", "estimated")
    assert Decimal(call["cost"]) > 0
    eventually(lambda: rig.provider.requests[0].abandoned)
    eventually(lambda: rig.batch(call["batch"])["counts"]["running"] == 0)


def test_text_can_be_kept_out_of_the_database(rig, client_for):
    rig.connect(["big"])
    marker = "Quince-marmalade"
    rig.provider.queue(f"{marker} indeed", Fail(400, f"Invalid prompt {marker}"))
    client = client_for()
    rig.call("PUT", "/settings", {"store_gateway_text": False})
    try:
        asked = {"model": "auto", "messages": [{"role": "user", "content": marker}]}
        assert marker in client.chat.completions.create(**asked).choices[0].message.content
        with pytest.raises(openai.BadRequestError, match=marker):
            client.chat.completions.create(**asked)
    finally:
        rig.call("PUT", "/settings", {"store_gateway_text": True})
    calls = rig.calls(key=client.key_id)
    stored = [
        calls,
        rig.results({"id": calls[0]["batch"]}),
        [rig.get(f"/tasks/{call['task_id']}") for call in calls],
    ]
    assert len(calls) == 2
    assert marker not in str(stored)
    assert not any(marker.encode() in file.read_bytes() for file in rig.site.home.path.glob("swarm.sqlite3*"))


def test_the_llm_command_works(rig, client_for, tmp_path):
    rig.connect()
    config = {
        "model_id": "swarm",
        "model_name": "auto",
        "api_base": f"{rig.site.url}/v1",
        "api_key_name": "swarm",
    }
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([config]))
    (tmp_path / "keys.json").write_text(json.dumps({"swarm": client_for().api_key}))
    done = subprocess.run(
        [Path(sys.executable).with_name("llm"), "-m", "swarm", "Hello there"],
        env=os.environ | {"LLM_USER_PATH": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert done.stdout.strip() == "Answer to: Hello there", done.stderr
