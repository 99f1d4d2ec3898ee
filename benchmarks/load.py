"""The load generator. It parses nothing but HTTP while the clock runs, and checks the answers afterwards."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import httptools
import msgspec
import uvloop

from benchmarks.processes import LONGEST_WAIT_SECONDS
from benchmarks.report import require
from benchmarks.workload import ANSWER


@dataclass(frozen=True)
class Endpoint:
    port: int
    key: str = "none"
    path: str = "/v1/chat/completions"


@dataclass(frozen=True)
class Load:
    seconds: float
    latencies: list[float]

    @property
    def per_second(self) -> float:
        return len(self.latencies) / self.seconds


def ask(endpoint: Endpoint, prompts: Sequence[str], connections: int, *, stream: bool = False) -> Load:
    """Each connection sends its next prompt when its last is answered."""
    requests = [_request(endpoint, prompt, stream) for prompt in prompts]
    seconds, replies = uvloop.run(_send(endpoint.port, iter(requests), connections))
    require(len(replies) == len(prompts), f"{len(replies)} replies came to {len(prompts)} requests.")
    for reply in replies:
        body = b"".join(reply.pieces)
        require(reply.status == 200, f"Status {reply.status}: {body[:500]!r}")
        require((_streamed(body) if stream else _whole(body)) == ANSWER, f"A wrong answer: {body[-500:]!r}")
    return Load(seconds, [reply.seconds for reply in replies])


@dataclass(frozen=True, slots=True)
class _Reply:
    status: int
    pieces: list[bytes]
    seconds: float


class _Connection(asyncio.Protocol):
    def __init__(self, requests: Iterator[bytes], replies: list[_Reply]) -> None:
        self._requests, self._replies = requests, replies
        self._parser = httptools.HttpResponseParser(self)
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def send_next(self) -> None:
        if request := next(self._requests, None):
            self._pieces: list[bytes] = []
            self._sent = time.perf_counter()
            self._transport.write(request)
        else:
            self._transport.close()

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._pieces.append(body)

    def on_message_complete(self) -> None:
        self._replies.append(
            _Reply(self._parser.get_status_code(), self._pieces, time.perf_counter() - self._sent)
        )
        self.send_next()

    def connection_lost(self, error: Exception | None) -> None:
        if not self.closed.done():
            self.closed.set_result(None)


async def _send(port: int, requests: Iterator[bytes], how_many: int) -> tuple[float, list[_Reply]]:
    loop, connections = asyncio.get_running_loop(), []
    replies: list[_Reply] = []
    async with asyncio.timeout(LONGEST_WAIT_SECONDS):
        for _ in range(how_many):
            _, made = await loop.create_connection(lambda: _Connection(requests, replies), "127.0.0.1", port)
            connections.append(made)
        started = time.perf_counter()
        for connection in connections:
            connection.send_next()
        await asyncio.gather(*(connection.closed for connection in connections))
    return time.perf_counter() - started, replies


def _request(endpoint: Endpoint, prompt: str, stream: bool) -> bytes:
    chat: dict[str, object] = {"model": "auto", "messages": [{"role": "user", "content": prompt}]}
    if stream:
        chat |= {"stream": True, "stream_options": {"include_usage": True}}
    body = msgspec.json.encode(chat)
    head = (
        f"POST {endpoint.path} HTTP/1.1\r\nHost: 127.0.0.1:{endpoint.port}\r\n"
        f"Authorization: Bearer {endpoint.key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def _whole(body: bytes) -> str:
    return str(msgspec.json.decode(body)["choices"][0]["message"]["content"])


def _streamed(body: bytes) -> str:
    *events, last = [line[5:].strip() for line in body.splitlines() if line.startswith(b"data:")] or [b""]
    require(last == b"[DONE]", f"A stream was cut: {body[-500:]!r}")
    choices = (choice for event in events for choice in msgspec.json.decode(event).get("choices", ()))
    return "".join(choice["delta"].get("content") or "" for choice in choices)
