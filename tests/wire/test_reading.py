import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatch.wire.errors import Remedy
from tests.wire.entries import read

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.just("\n\ndata: [DONE]\n\n")


def event(delta, finish=None, **fields):
    chunk = {"choices": [{"delta": delta, "finish_reason": finish}], **fields}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()


@seeded
@given(st.lists(texts, max_size=6), st.sampled_from([b"\n", b"\r\n", b"\r"]), st.data())
def test_a_stream_reads_the_same_in_any_spelling_and_at_any_split(pieces, newline, data):
    stream = data.draw(st.sampled_from([b"", b"\xef\xbb\xbf", b"\n"]))
    for piece in pieces:
        stream += data.draw(st.sampled_from([b"", b": keep-alive\n\n", b"\n", b"event: message\nid: 1\n"]))
        opening = data.draw(st.sampled_from([b"data: {", b"data:{", b"data: {\ndata: "]))
        stream += opening + event({"content": piece}).removeprefix(b"data: {")
    stream += event({}, "stop", usage={"prompt_tokens": 3, "completion_tokens": 4})
    stream += data.draw(st.sampled_from([b"data: [DONE]\n\n", b"data: [DONE]", b""]))
    stream = stream.replace(b"\n", newline)
    size = data.draw(st.integers(1, 200))
    reply = read(*(stream[start : start + size] for start in range(0, len(stream), size)))
    assert (reply.error(), reply.text, reply.usage.tokens) == (None, "".join(pieces), (3, 0, 0, 4, 0))


def test_a_stream_cut_at_any_byte_before_its_finish_is_an_error_and_has_no_usage():
    running_count = {"prompt_tokens": 3, "completion_tokens": 1}
    stream = event({"content": "半"}, usage=running_count) + event({"content": "b"}) + event({}, "stop")
    for end in range(len(stream.rstrip())):
        reply = read(stream[:end])
        assert (reply.error().remedy, reply.usage) == (Remedy.RETRY, None)


FIELDS = "choices delta message content tool_calls function index error code usage prompt_tokens cost text"
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@seeded
@given(documents, st.sampled_from(["content", "tool_calls", "reasoning_details"]), st.binary(max_size=20))
def test_nonsense_is_a_provider_error_and_never_a_crash(document, field, noise):
    for stream in (
        noise,
        event({field: document}),
        event({field: [document]}, usage=document, error=document),
    ):
        reply = read(stream, noise)
        assert reply.error().message
        assert reply.assistant_message()["role"] == "assistant"


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>Sign in</html>", b"{}", b'{"choices":[]}', b'{"a":' * 100_000, b"data: [DONE]\n\n"],
    ids=range(6),
)
def test_a_200_that_is_no_completion_is_an_error(body):
    assert read(body).error().remedy == Remedy.RETRY


@pytest.mark.parametrize("reason", ["error", "aborted", "insufficient_system_resource"])
def test_an_interrupted_generation_is_an_error(reason):
    assert reason in read(event({"content": "half"}, reason)).error().message


def test_text_can_always_be_stored():
    assert read(event({"content": "a\0b"}, "stop")).text == "a\ufffdb"


def escaped(delta, finish=None):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': finish}]})}\n\n".encode()


@seeded
@given(st.lists(st.text(st.sampled_from("a\\\ud83d\ude00😀"), max_size=3), max_size=5), st.booleans())
def test_split_pairs_are_joined_and_lone_halves_replaced(pieces, at_once):
    events = [*(escaped({"content": piece}) for piece in pieces), escaped({}, "stop")]
    reply = read(b"".join(events)) if at_once else read(*events)
    meant = "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    assert (reply.error(), reply.text) == (None, meant)


def test_halves_are_mended_in_reasoning_in_tool_calls_and_in_a_whole_body():
    halves = ["\ud83d", "\ude00"]
    reply = read(
        *(escaped({"reasoning": half}) for half in halves),
        *(escaped({"tool_calls": [{"index": 0, "function": {"arguments": half}}]}) for half in halves),
    )
    assert reply.reasoning == reply.tool_calls[0].arguments == "😀"
    assert read(rb'{"choices":[{"message":{"content":"a\ud83d"}}]}').text == "a\ufffd"


def test_a_stream_without_a_finish_reason_needs_content_usage_and_done():
    bill = event({}, usage={"prompt_tokens": 3, "completion_tokens": 4})
    parts = [event({"content": "a"}), bill, b"data: [DONE]\n\n"]
    assert (read(*parts).error(), read(*parts).finish_reason) == (None, "stop")
    for missing in parts:
        assert read(*(part for part in parts if part != missing)).error().remedy == Remedy.RETRY


def test_tool_calls_without_an_index_are_kept_apart_with_their_signatures():
    first = {"id": "", "function": {"name": "a", "arguments": "{}"}, "extra_content": {"signature": "s"}}
    second = {"id": "", "function": {"name": "b", "arguments": {"x": 1}}}
    reply = read(event({"tool_calls": [first], "seal": "z"}), event({"tool_calls": [second]}, "stop"))
    assert reply.tool_calls == [("", "a", "{}"), ("", "b", '{"x":1}')]
    message = reply.assistant_message()
    assert (message["tool_calls"][0]["extra_content"], message["seal"]) == ({"signature": "s"}, "z")


def test_a_signed_thinking_block_is_echoed_whole():
    block = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "d", "index": 0}
    pieces = [block | {"text": "I "}, block | {"text": "see"}, block | {"signature": "s"}, sealed]
    reply = read(*(event({"reasoning_details": [piece]}) for piece in pieces))
    whole = block | {"text": "I see", "signature": "s"}
    assert reply.assistant_message()["reasoning_details"] == [whole, sealed]
