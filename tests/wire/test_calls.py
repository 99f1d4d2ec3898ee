import asyncio
import json
import traceback

import pytest

from dispatch.wire.errors import ProviderError, Remedy
from dispatch.wire.reply import MAX_REPLY_BYTES, Reply
from tests.support.provider import Answer, Call, Fail, Hang, Provider, Raw
from tests.wire.entries import ask, entry_for

KEY = "sk-marker/0123456789abcdef"
FINISHED = b'data: {"choices":[{"delta":{"content":"whole"},"finish_reason":"stop"}]}\n\n'


async def failure(client, entry, **options):
    with pytest.raises(ProviderError) as caught:
        await ask(client, entry, **options)
    return caught.value


@pytest.mark.parametrize("stream", [True, False])
async def test_a_call_brings_text_reasoning_tool_calls_and_usage(client, provider, stream):
    provider.script = Answer("你好 there", reasoning="let me see", calls=[Call("add", {"a": 1}, id="c1")])
    reply = await ask(client, entry_for(provider.url(), key=KEY), stream=stream)
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("你好 there", "let me see", "tool_calls")
    assert reply.tool_calls == [("c1", "add", '{"a": 1}')]
    assert reply.usage.tokens == (5, 0, 0, 7, 3)
    assert bool(reply.body) != stream
    assert provider.requests[0].key == KEY


async def test_connections_are_reused_and_cookies_are_not_kept(client, provider):
    provider.script = Raw([FINISHED, b"data: [DONE]\n\n"], headers={"Set-Cookie": "a=b"}, pause=0.002)
    provider.queue(Fail(500))
    entry = entry_for(provider.url())
    await failure(client, entry)
    for _ in range(5):
        await ask(client, entry)
    assert provider.connections == 1
    assert not any("cookie" in request.headers for request in provider.requests)


async def test_the_client_sets_no_limit_on_calls_at_once(client, provider):
    everyone = asyncio.Barrier(150)

    async def script(request):
        await everyone.wait()
        return "done"

    provider.script = script
    await asyncio.gather(*(ask(client, entry_for(provider.url())) for _ in range(150)))
    assert provider.peak == 150


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("ending", ["close", "reset"])
async def test_a_cut_reply_is_an_error_that_may_be_billed(client, provider, ending, stream):
    provider.script = Answer(["x"] * 60, after=40, then=ending)
    reply = Reply()
    error = await failure(client, entry_for(provider.url()), reply=reply, stream=stream)
    assert (error.remedy, error.maybe_billed, reply.usage) == (Remedy.RETRY, True, None)
    assert reply.text == ("x" * 40 if stream else "")
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("rest", "then"), [(b"", "reset"), (b"data: [DONE]\n\n", "hang")])
async def test_an_answer_stands_if_the_connection_fails_after_its_end(client, provider, rest, then):
    provider.script = Raw(FINISHED + rest, then=then)
    reply = await ask(client, entry_for(provider.url()), deadline=600)
    assert (reply.text, reply.usage) == ("whole", None)


async def test_an_error_after_a_preamble_is_raised_and_never_relayed(client, provider):
    provider.script = Answer("unsent", then=Fail(429, "No quota", "insufficient_quota"))
    reply, relayed = Reply(), []

    async def relay(payloads):
        relayed.extend(map(json.loads, payloads))

    error = await failure(client, entry_for(provider.url()), reply=reply, on_chunk=relay)
    assert (error.remedy, reply.http_status, reply.has_content) == (Remedy.PAUSE_PROVIDER, 200, False)
    assert [chunk["choices"][0]["delta"] for chunk in relayed] == [{"role": "assistant", "content": ""}]


@pytest.mark.parametrize("script", [Hang(), Raw([b": keep-alive\n\n"] * 1000, pause=0.01)])
async def test_the_deadline_covers_the_whole_call(client, provider, script):
    provider.script = script
    error = await failure(client, entry_for(provider.url()), deadline=0.2)
    assert (error.timed_out, error.maybe_billed, error.remedy) == (True, True, Remedy.RETRY)


async def test_cancelling_hangs_up_and_keeps_what_was_read(client, provider):
    provider.script = Answer(["x"] * 50, after=5, then="hang")
    reply, heard = Reply(), asyncio.Event()

    async def on_chunk(payloads):
        heard.set()

    call = asyncio.create_task(ask(client, entry_for(provider.url()), reply=reply, on_chunk=on_chunk))
    await heard.wait()
    call.cancel()
    await asyncio.to_thread(provider.wait_for, lambda: provider.requests[0].abandoned)
    assert (call.cancelled(), reply.text, reply.usage) == (True, "xxxxx", None)


async def test_a_refused_connection_cannot_have_been_billed(client):
    with Provider() as stopped:
        entry = entry_for(stopped.url())
    error = await failure(client, entry)
    assert (error.remedy, error.maybe_billed) == (Remedy.RETRY, False)


async def test_a_redirect_is_not_followed(client, provider):
    provider.script = Raw(status=307, headers={"Location": provider.url("other") + "/chat/completions"})
    error = await failure(client, entry_for(provider.url(), key=KEY))
    assert (error.remedy, len(provider.requests)) == (Remedy.PAUSE_PROVIDER, 1)


@pytest.mark.parametrize(
    "script",
    [
        Fail(401, f"Bad key {KEY}", code=KEY),
        Fail(500, "x" * 480 + KEY),
        Answer(then=Fail(500, f"Bearer {KEY}")),
        Raw(f"no such key: {KEY}".replace("/", "%2F").encode(), status=403),
        Raw(headers={f"bad header {KEY}\0": "x"}),
    ],
)
async def test_the_key_is_in_no_error(client, provider, script):
    provider.script = script
    error = await failure(client, entry_for(provider.url(), key=KEY))
    assert "sk-marker" not in f"{error!r} {vars(error)} {traceback.format_exception(error)}"


async def test_a_reply_past_the_size_limit_is_dropped(client, provider):
    provider.script = Raw(b"data: " + b"x" * MAX_REPLY_BYTES, then="hang")
    error = await failure(client, entry_for(provider.url()))
    assert (error.remedy, error.message) == (Remedy.OTHER_MODEL, "The reply is larger than 64 MB.")


async def test_remote_hosts_go_through_the_proxy_and_loopback_does_not(client, provider, monkeypatch):
    with Provider("by proxy") as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        assert (await ask(client, entry_for(provider.url()))).text == "Answer to: Hello"
        # An address that is the proxy's own, under a spelling that is not taken for loopback.
        remote = f"http://localhost.:{proxy.port}/v1"
        assert (await ask(client, entry_for(remote))).text == "by proxy"
        assert [request.path for request in proxy.requests] == [f"{remote}/chat/completions"]
