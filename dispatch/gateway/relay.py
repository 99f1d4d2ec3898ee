"""Passes a provider's reply to the client, byte for byte but for the model's name."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec

from dispatch.gateway.errors import GatewayError, Headers
from dispatch.gateway.request import ChatRequest
from dispatch.wire.reply import Reply

Send = Callable[[Mapping[str, Any]], Awaitable[None]]

_EVENT_STREAM = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]
_MODEL_FIELD = re.compile(rb'"model"\s*:\s*"(?:[^"\\]|\\.)*"')
_ONLY_USAGE = re.compile(rb'"choices"\s*:\s*\[\s*\]')


async def send_json(send: Send, status: int, body: bytes, headers: Headers) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


class Relay:
    """Nothing reaches the client before the first content, so until then another model can step in unseen."""

    def __init__(self, send: Send, request: ChatRequest) -> None:
        self.committed = False
        self.headers: Headers = []
        self._send = send
        self._request = request
        self._reply = Reply()
        self._model = ""
        self._held: list[bytes] = []
        self._echoed_name: bytes | None = None

    def begin(self, model: str, task_id: int) -> Reply:
        """Starts over for a call."""
        self._reply, self._model, self._held, self._echoed_name = Reply(), model, [], None
        self.headers = [(b"x-swarm-model", _header_value(model)), (b"x-swarm-task-id", b"%d" % task_id)]
        return self._reply

    async def on_chunk(self, payloads: list[bytes]) -> None:
        if not self._request.stream:
            return
        reply = self._reply
        if not self._request.wants_usage and reply.usage is not None:
            # It was asked for on the ledger's behalf, and trips clients that expect a choice in every chunk.
            payloads = [payload for payload in payloads if not _ONLY_USAGE.search(payload)]
        self._held += payloads
        # The last piece waits for the turn to be stored, and then leaves with [DONE].
        if reply.has_content and not reply.finish_reason and (self.committed or not reply.failed):
            await self._stream(self._events(), more=True)

    async def finish(self) -> None:
        reply = self._reply
        if not self._request.stream:
            await send_json(
                self._send, 200, self._renamed(reply.body or self._whole(streamed=False)), self.headers
            )
            return
        if reply.body:  # the provider ignored `stream`
            self._held = [self._whole(streamed=True)]
        await self._stream(self._events() + b"data: [DONE]\n\n", more=False)

    async def fail(self, error: GatewayError) -> None:
        if self.committed:
            await self._stream(b"data: %s\n\n" % error.body, more=False)
        else:
            await send_json(self._send, error.status, error.body, error.headers + self.headers)

    async def _stream(self, body: bytes, *, more: bool) -> None:
        if not self.committed:
            self.committed = True
            await self._send(
                {"type": "http.response.start", "status": 200, "headers": _EVENT_STREAM + self.headers}
            )
        await self._send({"type": "http.response.body", "body": body, "more_body": more})

    def _events(self) -> bytes:
        held, self._held = self._held, []
        return self._renamed(b"".join([b"data: %s\n\n" % payload.replace(b"\n", b" ") for payload in held]))

    def _renamed(self, data: bytes) -> bytes:
        """Quotes inside a JSON string are escaped, so this cannot match within the answer."""
        if self._echoed_name is None and (found := _MODEL_FIELD.search(data)):
            self._echoed_name = found[0]
        if self._echoed_name is None:
            return data
        return data.replace(self._echoed_name, b'"model":' + msgspec.json.encode(self._model))

    def _whole(self, *, streamed: bool) -> bytes:
        """The reply in the form that the client asked for, where the provider used the other."""
        reply = self._reply
        message = reply.assistant_message()
        if streamed and "tool_calls" in message:
            message["tool_calls"] = [
                call | {"index": index} for index, call in enumerate(message["tool_calls"])
            ]
        choice = {
            "index": 0,
            "delta" if streamed else "message": message,
            "finish_reason": reply.finish_reason,
        }
        return msgspec.json.encode(
            {
                "id": f"chatcmpl-{time.time_ns()}",
                "object": "chat.completion.chunk" if streamed else "chat.completion",
                "created": int(time.time()),
                "model": self._model,
                "choices": [choice],
                "usage": msgspec.Raw(reply.usage.raw) if reply.usage else None,
            }
        )


def _header_value(text: str) -> bytes:
    return quote(text, safe="/:@~+=,;").encode()
