"""What the test provider is asked, what it can be told to answer, and the bytes of those answers."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

COUNTED = "counted"  # usage worked out from the request and the answer


@dataclass
class Request:
    number: int  # from 1, in order of arrival
    provider: str  # the path's prefix
    path: str
    headers: dict  # names in lower case
    body: dict
    connection: int
    at: float = field(default_factory=time.monotonic)
    abandoned: bool = False  # the client left before the reply ended

    model = property(lambda self: self.body.get("model"))
    name = property(lambda self: f"{self.provider}/{self.model}")
    messages = property(lambda self: self.body.get("messages", []))
    stream = property(lambda self: bool(self.body.get("stream")))
    max_tokens = property(lambda self: self.body.get("max_tokens") or self.body.get("max_completion_tokens"))
    key = property(lambda self: self.headers.get("authorization", "").removeprefix("Bearer "))
    tools = property(lambda self: [tool["function"]["name"] for tool in self.body.get("tools", [])])
    tool_results = property(lambda self: self._texts("tool"))
    prompt = property(lambda self: (self._texts("user") or [""])[-1], doc="The last user message.")

    def _texts(self, role):
        return [_text(message) for message in self.messages if message["role"] == role]


@dataclass
class Call:
    name: str
    arguments: dict | str = "{}"
    id: str | None = None
    extra: dict = field(default_factory=dict)


@dataclass
class Answer:
    text: str | Sequence[str] = ""  # a string is sent a word to a chunk; each chunk counts as one token
    reasoning: str | Sequence[str] = ""
    reasoning_field: str = "reasoning_content"
    calls: Sequence[Call] = ()
    extra: dict = field(default_factory=dict)  # more fields of the message, such as reasoning_details
    usage: dict | str | None = COUNTED
    finish: str | None = None
    model: str | None = None  # the name echoed, if not the one asked for
    delay: float = 0  # before the first byte
    pause: float = 0  # between chunks
    # After `after` chunks (0: only the role): "close" cleanly, "reset", "hang", or send a Fail.
    then: "str | Fail | None" = None
    after: int = 0


@dataclass
class Fail:
    status: int = 500
    message: str = "The test provider failed on purpose."
    code: str | int | None = None
    type: str | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def document(self, code=None):
        return {"error": {"message": self.message, "code": self.code or code, "type": self.type}}


@dataclass
class Raw:
    body: bytes | Sequence[bytes] = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    pause: float = 0
    then: str | None = None  # "reset" or "hang" in place of the body's end


@dataclass
class Hang:
    """No byte, ever."""


def usage(prompt, completion, *, cached=0, written=0, reasoning=0, **more):
    """In OpenAI's shape, where the details are parts of the two counts."""
    counts = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    if cached or written:
        counts["prompt_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": written}
    if reasoning:
        counts["completion_tokens_details"] = {"reasoning_tokens": reasoning}
    return counts | more


def as_raw(scripted, request):
    if isinstance(scripted, Raw):
        return scripted
    if isinstance(scripted, Fail):
        return Raw(
            json.dumps(scripted.document()).encode(), scripted.status, scripted.headers, scripted.delay
        )
    if isinstance(scripted, Call):
        scripted = Answer(calls=[scripted])
    answer = Answer(scripted) if isinstance(scripted, str) else scripted
    body = _stream(answer, request) if request.stream else _whole(answer, request)
    headers = {"Content-Type": "text/event-stream" if request.stream else "application/json"}
    then = answer.then if answer.then in ("reset", "hang") else None
    return Raw(body, 200, headers, answer.delay, answer.pause, then)


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _pieces(text):
    if not isinstance(text, str):
        return list(text)
    first, *rest = text.split(" ")
    return ([first] if first else []) + [f" {word}" for word in rest]


def _generate(answer, request):
    """The deltas that fit in the output limit, the finish reason and the usage."""
    deltas = [{answer.reasoning_field: piece} for piece in _pieces(answer.reasoning)]
    thinking = len(deltas)
    deltas += [{"content": piece} for piece in _pieces(answer.text)]
    for index, call in enumerate(answer.calls):
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        opening = {
            "index": index,
            "id": f"call_{request.number}_{index}" if call.id is None else call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": arguments[:3]},
        }
        deltas.append({"tool_calls": [opening | call.extra]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": arguments[3:]}}]})
    finish = answer.finish or ("tool_calls" if answer.calls else "stop")
    if request.max_tokens and len(deltas) > request.max_tokens:
        deltas, finish = deltas[: request.max_tokens], "length"
    counts = answer.usage
    if counts == COUNTED:
        prompt = sum(len(_text(message).encode()) // 4 + 4 for message in request.messages)
        counts = usage(prompt, len(deltas), reasoning=min(thinking, len(deltas)))
    return deltas, finish, counts


def _envelope(answer, request, kind):
    model = answer.model or request.model
    return {"id": f"chatcmpl-{request.number}", "object": kind, "created": int(time.time()), "model": model}


def _stream(answer, request):
    envelope = _envelope(answer, request, "chat.completion.chunk")

    def chunk(delta, finish=None):
        return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def event(document):
        return f"data: {json.dumps(document, ensure_ascii=False, separators=(',', ':'))}\n\n".encode()

    deltas, finish, counts = _generate(answer, request)
    chunks = [chunk({"role": "assistant", "content": ""} | answer.extra), *map(chunk, deltas)]
    if answer.then:
        error = [answer.then.document(answer.then.status)] if isinstance(answer.then, Fail) else []
        return [event(each) for each in chunks[: answer.after + 1] + error]
    chunks.append(chunk({}, finish))
    if counts is not None and request.body.get("stream_options", {}).get("include_usage"):
        chunks.append(envelope | {"choices": [], "usage": counts})
    return [*map(event, chunks), b"data: [DONE]\n\n"]


def _whole(answer, request):
    if isinstance(answer.then, Fail):
        return json.dumps(answer.then.document(answer.then.status)).encode()
    deltas, finish, counts = _generate(answer, request)
    message = {"role": "assistant", "content": ""} | answer.extra
    for delta in deltas:
        [(name, piece)] = delta.items()
        if name != "tool_calls":
            message[name] = message.get(name, "") + piece
        elif "id" in piece[0]:
            message.setdefault(name, []).append(piece[0])
        else:
            message[name][-1]["function"]["arguments"] += piece[0]["function"]["arguments"]
    document = _envelope(answer, request, "chat.completion")
    document["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
    body = json.dumps(document | ({} if counts is None else {"usage": counts})).encode()
    return body[: len(body) // 2] if answer.then else body
