"""The test provider: a real OpenAI-compatible server on loopback that answers as it is told.

    def test_something(provider):
        import_registry(provider.registry())               # acme/small, acme/coder, acme/big
        provider.script = lambda request: "391" if request.model == "big" else Fail(503)
        ...
        assert [request.name for request in provider.requests] == ["acme/small", "acme/big"]

`provider.script` is a reply, or a function (plain or async) from a Request to a reply. `provider.queue(a, b)`
gives the next calls those replies first. The default reply is "Answer to: <prompt>". Replies:

    "some words"                                         a word is a chunk and a token; obeys max tokens
    Answer(["a", "b"], reasoning="hm")                   given chunks
    Answer("a b", delay=1, pause=0.1)                    seconds before the first chunk, and between chunks
    Call("python", {"code": "1+1"})                      a tool call; several with Answer(calls=[...])
    Answer("x", usage=usage(10_000, 500, cached=8_000))  or any dict, or None for no usage
    Answer("a b c", after=2, then="close")               a cut stream; or "reset", "hang", Fail(...) in a 200
    Fail(429, "Slow", headers={"Retry-After": "2"})      an HTTP error; also code= and type=
    Raw(b"...", status=200, headers={})                  exact bytes
    Hang()                                               nothing, ever

A Request has number, provider, model, name, prompt, messages, tools, tool_results, stream, max_tokens, key,
headers, body, at and abandoned. The provider has requests (chat calls only), in_flight, peak, connections,
`wait_for(condition)`, `url(key)`, `keys` ({"acme": "secret"}: any other key gets a 401 that echoes it) and
`listing` (what /models serves). `registry("acme", "zeta", models=["big", {"id": ..., "name": ...}],
maxConcurrency=4)` puts several providers on one server. Every model has TEST_PRICE unless it gives its own.

The fixtures are `provider` and `module_provider`; elsewhere use `with Provider() as provider`.
For benchmarks, `python -m tests.support.provider --port P [--delay S]` serves 50-token answers on any prefix.
"""

import argparse
import asyncio
import inspect
import json
import threading
import time
from collections import deque
from contextlib import asynccontextmanager, suppress

import pytest

from tests.support.provider_script import Answer, Call, Fail, Hang, Raw, Request, as_raw, usage
from tests.support.provider_server import Connection

__all__ = ["MODELS", "TEST_PRICE", "Answer", "Call", "Fail", "Hang", "Provider", "Raw", "Request", "usage"]

TEST_PRICE = {"input": "2", "cacheRead": "0.2", "cacheWrite": "2.5", "output": "10", "currency": "USD"}
MODELS = {
    "small": {"name": "Small", "fast": True, "strength": 4, "speed": 9, "cost": 9, "contextWindow": 16_000},
    "coder": {"name": "Coder", "coding": True, "strength": 7, "speed": 6, "cost": 6},
    "big": {"name": "Big", "reasoning": True, "longContext": True, "strength": 9, "speed": 3, "cost": 3},
}


class Provider:
    def __init__(self, script=lambda request: f"Answer to: {request.prompt}", *, port=0, record=True):
        self.script = script
        self.port = port
        self.keys = {}
        self.listing = [{"id": name, "object": "model", "owned_by": "test"} for name in MODELS]
        self.requests = [] if record else deque(maxlen=0)
        self.count = self.in_flight = self.peak = self.connections = 0
        self.transports = set()
        self._queued = deque()
        self._script_errors = []

    def url(self, key="acme"):
        return f"http://127.0.0.1:{self.port}/{key}/v1"

    def registry(self, *keys, models=tuple(MODELS), **provider_fields):
        described = [{"id": each, **MODELS[each]} if isinstance(each, str) else each for each in models]
        return {
            "providers": {
                key: {
                    "displayName": key.title(),
                    "baseURL": self.url(key),
                    "defaultContextWindow": 128_000,
                    "defaultMaxTokens": 8192,
                    "models": [{"price": dict(TEST_PRICE)} | model for model in described],
                    **provider_fields,
                }
                for key in keys or ["acme"]
            }
        }

    def queue(self, *replies):
        self._queued.extend(replies)

    def wait_for(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting after {self.count} requests."
            time.sleep(0.005)

    @asynccontextmanager
    async def replying(self, request):
        is_chat = request.path.partition("?")[0].endswith("/chat/completions")
        if is_chat:
            self.count = request.number = self.count + 1
            self.requests.append(request)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            reply = await self._choose(request, is_chat)
            yield reply if isinstance(reply, Hang) else as_raw(reply, request)
        finally:
            self.in_flight -= 1

    async def _choose(self, request, is_chat):
        if request.provider in self.keys and request.key != self.keys[request.provider]:
            return Fail(401, f"Incorrect API key provided: {request.key}", "invalid_api_key")
        if not is_chat:
            listing = Raw(json.dumps({"object": "list", "data": self.listing}).encode())
            return (
                listing if request.path.partition("?")[0].endswith("/models") else Fail(404, "No such path.")
            )
        reply = self._queued.popleft() if self._queued else self.script
        try:
            reply = reply(request) if callable(reply) else reply
            return await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            self._script_errors.append(error)
            return Fail(400, f"The script raised {error!r}")

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        listening = self._loop.create_server(lambda: Connection(self), "127.0.0.1", self.port, backlog=4096)

        def run():
            try:
                self._server = self._loop.run_until_complete(listening)
            finally:
                started.set()
            self._loop.run_forever()

        started = threading.Event()
        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()
        started.wait()
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._script_errors:
            raise self._script_errors[0]

    async def _stop(self):
        self._server.close()
        for transport in list(self.transports):
            transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def module_provider():
    with Provider() as running:
        yield running


def main():
    parser = argparse.ArgumentParser(description="Serves 50-token answers.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds before each answer")
    options = parser.parse_args()
    answer = Answer([f" word{number}" for number in range(50)], usage=usage(20, 50), delay=options.delay)
    rendered = {}

    def script(request):
        shape = (request.model, request.stream, request.max_tokens, "stream_options" in request.body)
        if shape not in rendered:
            rendered[shape] = as_raw(answer, request)
        return rendered[shape]

    with Provider(script, port=options.port, record=False) as running, suppress(KeyboardInterrupt):
        print(running.url(), flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
