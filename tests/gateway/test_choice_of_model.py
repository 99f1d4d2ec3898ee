"""Fallbacks, named models, and conversations that stay where they are."""

from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support.provider import MODELS, Answer, Call, Fail

HELLO = [{"role": "user", "content": "Hello there"}]
TOOLS = [{"type": "function", "function": {"name": "run", "parameters": {"type": "object"}}}]
ALIKE = [{"id": name, "name": name, "strength": 7, "speed": 5, "cost": 5} for name in "ab"]


def ask(client, messages, **request):
    return client.chat.completions.with_raw_response.create(
        **{"model": "auto", "messages": messages} | request
    )


def turn_the_router_against(rig, client, model, messages):
    """Thumbs down, until a fresh conversation like this one goes elsewhere."""
    for _ in range(3):
        task_id = ask(client, messages, model=model).headers["x-swarm-task-id"]
        rig.call("POST", "/feedback", {"task_id": int(task_id), "correct": False})


@pytest.mark.parametrize(
    "fault", [Fail(503), Answer("never", after=0, then=Fail(429, type="insufficient_quota"))]
)
def test_a_failure_before_any_content_falls_back_unseen(rig, client_for, fault):
    rig.connect(["big"])
    rig.connect(["big"])
    rig.provider.queue(fault)
    raw = ask(client_for(), HELLO, stream=True)
    chunks = list(raw.parse())
    first, second = (request.name for request in rig.provider.requests)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Answer to: Hello there"
    assert sum(bool(chunk.choices[0].delta.role) for chunk in chunks) == 1
    assert {raw.headers["x-swarm-model"], *(chunk.model for chunk in chunks)} == {second}
    task = rig.get(f"/tasks/{raw.headers['x-swarm-task-id']}")
    assert (task["model"], [attempt["model"] for attempt in task["attempts"]]) == (second, [first, second])


def test_a_stream_cut_after_content_ends_in_an_error_and_no_second_answer(rig, client_for):
    rig.connect()
    rig.provider.queue(Answer("word " * 60, after=40, then="close", pause=0.002))
    words = []
    with pytest.raises(openai.APIError, match="ended before"):
        words.extend(
            chunk.choices[0].delta.content for chunk in ask(client_for(), HELLO, stream=True).parse()
        )
    assert (len("".join(words).split()), rig.provider.count) == (40, 1)


def test_a_named_model_is_never_swapped_but_the_log_says_what_would_have_been_picked(rig, client_for):
    cheap = {"id": "small", **MODELS["small"], "price": {"input": "0.01", "output": "0.05"}}
    key = rig.connect([cheap, "big"])
    client = client_for()
    task_id = ask(client, [{"role": "user", "content": "What is 2 + 2?"}], model=f"{key}/big").headers[
        "x-swarm-task-id"
    ]
    decision = rig.get(f"/decisions/{rig.get(f'/tasks/{task_id}')['final_attempt']}")
    assert f"would have picked {key}/small, and saved about $" in decision["rationale"]

    rig.provider.script = Fail(503)
    with pytest.raises(openai.InternalServerError):
        ask(client, HELLO, model=f"{key}/big")
    assert [request.model for request in rig.provider.requests] == ["big", "big"]


def test_a_tool_loop_stays_on_its_model_with_its_signature_and_a_failed_tool_lowers_the_reward(
    rig, client_for
):
    key = rig.connect(ALIKE)
    client = client_for()
    rig.provider.queue(Call("run", extra={"extra_content": {"signature": "opaque"}}))
    first = ask(client, HELLO, tools=TOOLS)
    asking = first.parse().choices[0].message
    decision = f"/decisions/{rig.get('/tasks/' + first.headers['x-swarm-task-id'])['final_attempt']}"
    reward = rig.get(decision)["reward"]["value"]
    turn_the_router_against(rig, client, f"{key}/a", [{"role": "user", "content": "Hello you"}])
    assert (first.parse().model, ask(client, [{"role": "user", "content": "Hello again"}]).parse().model) == (
        f"{key}/a",
        f"{key}/b",
    )

    going_on = [
        *HELLO,
        asking,
        {"role": "tool", "tool_call_id": asking.tool_calls[0].id, "content": "Error: no such file"},
    ]
    assert ask(client, going_on, tools=TOOLS).parse().model == f"{key}/a"
    assert rig.provider.requests[-1].messages[1]["tool_calls"][0]["extra_content"] == {"signature": "opaque"}
    assert rig.get(decision)["reward"]["value"] == pytest.approx(reward - 0.2)

    rig.provider.script = lambda request: Fail(503) if request.model == "a" else "From b."
    with pytest.raises(openai.InternalServerError):
        ask(client, going_on, tools=TOOLS)


def test_a_long_conversation_keeps_its_cache_but_keys_share_nothing(rig, client_for):
    key = rig.connect(ALIKE)
    client = client_for()
    messages = [{"role": "system", "content": "Background. " * 7_000}, *HELLO]
    served = []
    for turn in range(5):
        reply = ask(client, messages).parse()
        served.append(reply.model)
        messages = [*messages, reply.choices[0].message, {"role": "user", "content": f"Hello {turn}"}]
        if turn == 0:
            turn_the_router_against(rig, client_for(), reply.model, messages)
    assert served == [f"{key}/a"] * 5
    assert ask(client_for(), messages).parse().model == f"{key}/b"


def test_a_conversation_moves_when_its_model_no_longer_holds_it(rig, client_for):
    key = rig.connect(["small", "big"])
    client = client_for()
    messages = [{"role": "system", "content": "Background. " * 1_000}, *HELLO]
    reply = ask(client, messages, model=f"{key}/small").parse().choices[0].message
    longer = [
        *messages,
        reply,
        {"role": "user", "content": "word " * 14_000},
        {"role": "user", "content": "And now?"},
    ]
    assert ask(client, longer).parse().model == f"{key}/big"


def test_turns_that_arrive_together_each_get_their_own_model_and_answer(rig, client_for):
    key = rig.connect()
    client = client_for()
    prompts = {
        "What is 2 + {}?": f"{key}/small",
        "Write a Python function that sorts {} lists.": f"{key}/coder",
    }
    asked = [(prompt.format(number), model) for number in range(30) for prompt, model in prompts.items()]
    with ThreadPoolExecutor(20) as pool:
        replies = pool.map(lambda each: ask(client, [{"role": "user", "content": each[0]}]).parse(), asked)
        assert [(reply.choices[0].message.content, reply.model) for reply in replies] == [
            (f"Answer to: {prompt}", model) for prompt, model in asked
        ]
    assert len(rig.assert_books_balance({"id": rig.calls(key=client.key_id)[0]["batch"]})) == 60
