import asyncio
import os
import sys
from asyncio.subprocess import PIPE

import msgspec
import pytest

from dispatch.builtin.frames import Frame, Order, to_line
from dispatch.builtin.host import BuiltinHost
from dispatch.builtin.progress import Progress, download_progress, reporting, state_folder
from dispatch.wire.errors import ProviderError, Remedy
from dispatch.wire.request import Chat, encode_request
from router.registry.builtin import DEFAULT_MODELS
from tests.wire.entries import ask, entry_for, read

SMALL, LARGE = (entry_for(builtin=True, model=name) for name in DEFAULT_MODELS.split(","))
QUESTION = "What is the capital of France?"


async def until(condition):
    for _ in range(3000):
        if condition():
            return
        await asyncio.sleep(0.01)
    pytest.fail("It never happened.")


async def prepare_or_skip(preparing):
    try:
        await preparing
    except ProviderError as error:
        if os.environ.get("CI") or "Could not download" not in error.message:
            raise
        pytest.skip(error.message)


@pytest.mark.timeout(900)
async def test_the_real_models_stream_answers_with_usage_and_recover_from_a_crash(client):
    for entry in (SMALL, LARGE):
        await prepare_or_skip(client.prepare(entry))
    reads = []

    async def on_chunk(payloads):
        reads.append(payloads)

    reply = await ask(client, LARGE, QUESTION, on_chunk=on_chunk, deadline=300)
    assert ("Paris" in reply.text, reply.finish_reason) == (True, "stop")
    assert reply.usage.tokens.input > len(QUESTION.split())
    assert 1 < len(reads) <= reply.usage.tokens.output

    too_long = await asyncio.gather(ask(client, SMALL, "a b " * 9000, deadline=300), return_exceptions=True)
    assert too_long[0].remedy == Remedy.OTHER_MODEL

    async def crash(payloads):
        client._builtin.processes[SMALL.model_id].stop()

    with pytest.raises(ProviderError, match="ended") as caught:
        await ask(client, SMALL, "Tell a long story.", on_chunk=crash, max_tokens=500, deadline=300)
    assert caught.value.remedy == Remedy.RETRY
    reply = await ask(client, SMALL, QUESTION, stream=False, max_tokens=3, deadline=300)
    assert (reply.finish_reason, reply.usage.tokens.output, reply.text) == ("length", 3, "The capital of")


@pytest.mark.timeout(900)
async def test_an_idle_model_is_unloaded():
    host = BuiltinHost(idle_seconds=0.05)
    try:
        await prepare_or_skip(host.prepare(SMALL.model_id))
        process = host.processes[SMALL.model_id]
        assert process.alive
        await process.wait()
    finally:
        await host.aclose()


@pytest.mark.timeout(900)
async def test_a_models_process_stops_a_cancelled_call_and_ends_with_its_input(tmp_path):
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "dispatch.builtin.child", SMALL.model_id, tmp_path), stdin=PIPE, stdout=PIPE
    )

    async def next_frame():
        return msgspec.json.decode(await child.stdout.readline(), type=Frame)

    try:
        if "Could not download" in (loading := await next_frame()).data and not os.environ.get("CI"):
            pytest.skip(loading.data)
        story = Chat([{"role": "user", "content": "Tell a long story."}], 500)
        child.stdin.write(to_line(Order(1, encode_request(SMALL, story).decode())))
        frames = [await next_frame()]
        child.stdin.write(to_line(Order(1, None)))
        while not frames[-1].last:
            frames.append(await next_frame())
        reply = read(*(frame.data.encode() for frame in frames))
        assert (reply.has_content, reply.finish_reason) == (True, None)
    finally:
        child.stdin.close()
        assert await child.wait() == 0


async def test_a_failed_download_says_so_and_what_to_do(client, provider, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_ENDPOINT", provider.url("hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    with pytest.raises(ProviderError, match=r"Could not download .*SmolLM2.*connect a provider") as caught:
        await client.prepare(SMALL)
    assert (caught.value.remedy, caught.value.maybe_billed) == (Remedy.OTHER_MODEL, False)
    assert download_progress() == []


async def test_progress_shows_while_a_download_runs_and_not_after_its_process_died():
    state_folder().mkdir(exist_ok=True)
    abandoned = state_folder() / "abandoned.progress"
    abandoned.write_bytes(msgspec.json.encode(Progress("old", 1, 2)))
    os.utime(abandoned, (0, 0))
    with reporting(state_folder(), lambda: Progress("tiny", 68_000_000, 272_000_000)):
        await until(download_progress)
        [shown] = download_progress()
    assert (str(shown), shown.percent) == ("Downloading tiny: 68 of 272 MB", 25)
    assert download_progress() == []
