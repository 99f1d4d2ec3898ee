"""A provider's reply, streamed or whole, read as its bytes arrive."""

import re
from typing import Any

import msgspec

from dispatch.wire.errors import ProviderError, Remedy, error_in_reply
from dispatch.wire.sse import EventSplitter
from dispatch.wire.surrogates import HALF, Mender
from dispatch.wire.tool_calls import ToolCall, ToolCallAssembler
from dispatch.wire.usage import Usage, read_usage

# Each token comes in some 300 bytes of envelope, so this holds a stream of over 200,000 tokens.
MAX_REPLY_BYTES = 64 * 2**20
_INTERRUPTED = frozenset({"error", "abort", "aborted", "insufficient_system_resource"})
_DIGIT = re.compile(r"[0-9]")
_ABSENT = msgspec.Raw(b"null")


class _Part(msgspec.Struct, gc=False):
    text: str = ""


class _Delta(msgspec.Struct, gc=False):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    extra_content: Any = None


class _Choice(msgspec.Struct, gc=False):
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(msgspec.Struct, gc=False):
    choices: list[_Choice] | None = None
    usage: msgspec.Raw = _ABSENT
    error: Any = None


_decode = msgspec.json.Decoder(_Chunk).decode
_UNREADABLE = (ValueError, RecursionError)
_UNDERSTOOD = frozenset({*_Delta.__struct_fields__, "role", "index"})


class Reply:
    """What was read stays here after an error or a cancellation, so that the call can be costed."""

    def __init__(self) -> None:
        self.http_status: int | None = None
        self.finish_reason: str | None = None
        self.body = b""  # of a reply that was not streamed
        self.done = False  # the stream has said that nothing follows
        self.output_limit: int | None = None  # that the request carried
        self._size = 0
        self._secret = ""
        self._events: EventSplitter | None = None
        self._document: bytearray | None = None
        self._mender: Mender | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_field = "reasoning"
        self._reasoning_details: list[dict[str, Any]] = []
        self._tools: ToolCallAssembler | None = None
        self._opaque: dict[str, Any] = {}
        self._usage: Usage | None = None
        self._error: ProviderError | None = None
        self._error_reported = False

    @property
    def text(self) -> str:
        ends_in_a_half = self._mender and self.finish_reason and "content" in self._mender.held
        return self._storable([*self._text, "\N{REPLACEMENT CHARACTER}"] if ends_in_a_half else self._text)

    @property
    def reasoning(self) -> str:
        return self._storable(self._reasoning)

    @property
    def tool_calls(self) -> list[ToolCall]:
        return self._tools.calls() if self._tools else []

    @property
    def has_content(self) -> bool:
        """False through a preamble that only names the role."""
        return bool(self._text or self._reasoning or self._tools)

    @property
    def usage(self) -> Usage | None:
        """None for a cut stream: the running counts that some servers send are not the bill."""
        return self._usage if self.finish_reason or self.done or self._error_reported else None

    @property
    def failed(self) -> bool:
        return self._error is not None

    def assistant_message(self) -> dict[str, Any]:
        """This reply as the next request of a tool loop must repeat it."""
        message = {**self._opaque, "role": "assistant", "content": self.text or (None if self._tools else "")}
        if self._reasoning:
            message[self._reasoning_field] = "".join(self._reasoning)
        if self._reasoning_details:
            message["reasoning_details"] = _joined_details(self._reasoning_details)
        if self._tools:
            message["tool_calls"] = self._tools.echo()
        return message

    def hide(self, key: str | None) -> None:
        """Keeps the key out of what is read: some proxies send their errors as an answer."""
        # Own servers take stand-ins, such as sk-no-key-required, that a true answer may well hold.
        if key and (len(key) >= 20 or (len(key) >= 12 and _DIGIT.search(key))):
            self._secret = key

    def feed(self, data: bytes) -> list[bytes]:
        """Reads more bytes. Returns the stream's new payloads, without [DONE] and without errors."""
        self._size += len(data)
        if self._size > MAX_REPLY_BYTES:
            self._fail(f"The reply is larger than {MAX_REPLY_BYTES >> 20} MB.", Remedy.OTHER_MODEL)
        if self._error or self.done:
            return []
        if self._events:
            return self._read(self._events.feed(data))
        if self._document is not None:
            self._document += data
        # Content-Type is not to be trusted, and a server may ignore `stream`: the first byte tells.
        elif data := data.lstrip(b" \t\r\n\xef\xbb\xbf"):
            if data[0] in b"{[<":
                self._document = bytearray(data)
            else:
                self._events = EventSplitter()
                return self._read(self._events.feed(data))
        return []

    def flush(self) -> list[bytes]:
        """Reads what is left when the bytes end: a whole body, or a last event with no blank line."""
        if self._error or self.done:
            return []
        if self._document:
            body, self._document = bytes(self._document), None
            if read := self._read([body]):
                self.body = read[0]
                self.finish_reason = self.finish_reason or ("stop" if self.has_content else None)
        elif self._events:
            rest = self._events.feed(b"\n\n")
            return self._read([last for last in rest if _is_whole(Mender().mend(last))])
        return []

    def error(self) -> ProviderError | None:
        """Why this is not a whole answer, asked once the bytes have ended."""
        if self._error is None:
            if self.finish_reason is None:
                self._fail("The reply ended before the model finished.")
            elif self.finish_reason in _INTERRUPTED:
                self._fail(f"The provider interrupted the model ({self.finish_reason}).")
        return self._error

    def _fail(self, message: str, remedy: Remedy = Remedy.RETRY) -> None:
        self._error = self._error or ProviderError(message, remedy, maybe_billed=True)

    def _read(self, payloads: list[bytes]) -> list[bytes]:
        """Returns those that belong to the answer. This loop runs once for every token."""
        if self._secret and (secret := self._secret.encode(errors="replace")) in b"".join(payloads):
            payloads = [payload.replace(secret, b"[key]") for payload in payloads]
        if self._mender:
            payloads = [self._mender.mend(payload) for payload in payloads]
        add_text = self._text.append
        for position, payload in enumerate(payloads):
            try:
                chunk = _decode(payload)
                error = chunk.error
                if chunk.choices:
                    choice = chunk.choices[0]
                    if delta := choice.delta or choice.message:
                        if (content := delta.content) and type(content) is str:
                            add_text(content)
                        elif content:
                            self._text += [part.text for part in content if part.text]  # type: ignore[union-attr]
                        if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
                            self._add_reasoning(delta)
                        if delta.tool_calls or delta.extra_content or delta.refusal:
                            self._add_rarer_fields(delta, payload)
                    if choice.finish_reason:
                        self.finish_reason = choice.finish_reason[:40]
                    error = error or choice.error
                if len(chunk.usage) > len(b"null"):
                    self._usage = read_usage(bytes(chunk.usage)) or self._usage
            except _UNREADABLE:
                if payload.strip() == b"[DONE]":
                    self.done = True
                    self.finish_reason = self.finish_reason or self._unsaid_finish()
                elif not self._mender and HALF.search(payload) and not _is_whole(payload):
                    self._mender = Mender()
                    return payloads[:position] + self._read(payloads[position:])
                else:
                    self._fail("The reply is not a chat completion.")
                return payloads[:position]
            if error:
                self._error = error_in_reply(error, after_content=self.has_content)
                self._error_reported = True
                return payloads[:position]
        return payloads

    def _unsaid_finish(self) -> str | None:
        """Some servers name no finish reason. One that sent its bill and [DONE] was not cut off."""
        if self._usage is None or not self.has_content:
            return None
        return "length" if self.output_limit and self._usage.tokens.output >= self.output_limit else "stop"

    def _add_reasoning(self, delta: _Delta) -> None:
        if delta.reasoning_content:
            self._reasoning_field = "reasoning_content"
            self._reasoning.append(delta.reasoning_content)
        elif delta.reasoning:
            self._reasoning.append(delta.reasoning)
        self._reasoning_details += delta.reasoning_details or ()

    def _add_rarer_fields(self, delta: _Delta, payload: bytes) -> None:
        if delta.refusal:
            self._text.append(delta.refusal)
        if delta.extra_content:
            self._opaque["extra_content"] = delta.extra_content
        if delta.tool_calls:
            self._tools = self._tools or ToolCallAssembler()
            for fragment in delta.tool_calls:
                self._tools.add(fragment)
            # Unknown fields beside a tool call may be a signature that the next turn has to carry.
            choice = msgspec.json.decode(payload)["choices"][0]
            fields = choice.get("delta") or choice["message"]
            self._opaque |= {
                name: value for name, value in fields.items() if value and name not in _UNDERSTOOD
            }

    def _storable(self, pieces: list[str]) -> str:
        text = "".join(pieces).replace("\0", "\N{REPLACEMENT CHARACTER}")  # PostgreSQL's text cannot hold NUL
        return text.replace(self._secret, "[key]") if self._secret else text  # it may have come in pieces


def _is_whole(payload: bytes) -> bool:
    try:
        _decode(payload)
    except _UNREADABLE:
        return payload == b"[DONE]"
    return True


def _joined_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter streams a thinking block in pieces, its signature last. The signature is for the whole."""
    blocks: list[dict[str, Any]] = []
    for piece in pieces:
        kind = piece.get("type")
        name = "text" if kind == "reasoning.text" else "summary" if kind == "reasoning.summary" else None
        last = blocks[-1] if blocks else {}
        same_block = last.get("type") == kind and last.get("index") == piece.get("index")
        if name and same_block and not last.get("signature"):
            joined = f"{last.get(name) or ''}{piece.get(name) or ''}"
            last |= {key: value for key, value in piece.items() if value} | {name: joined}
        else:
            blocks.append(dict(piece))
    return blocks
