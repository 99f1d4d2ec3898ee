"""A chat completion request, answered by mistralrs in OpenAI's protocol."""

import threading
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import msgspec
from mistralrs import ChatCompletionRequest, ModelDType, Runner, Which


class _Part(msgspec.Struct):
    text: str = ""  # and nothing else: mistralrs would fetch an image's URL or path


class _Message(msgspec.Struct):
    role: str
    content: str | list[_Part] | None = None

    def plain(self) -> dict[str, str]:
        if isinstance(self.content, list):
            return {"role": self.role, "content": "\n".join(part.text for part in self.content)}
        return {"role": self.role, "content": self.content or ""}


class _Request(msgspec.Struct):
    model: str
    messages: list[_Message]
    max_tokens: Annotated[int, msgspec.Meta(ge=1)]
    stream: bool = False
    temperature: Annotated[float, msgspec.Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    presence_penalty: Annotated[float, msgspec.Meta(ge=-2, le=2)] | None = None
    frequency_penalty: Annotated[float, msgspec.Meta(ge=-2, le=2)] | None = None
    stop: str | list[str] | None = None


class Model:
    def __init__(self, folder: Path) -> None:
        # F32, because most processors have no fast half-precision arithmetic. No prefix cache, so that
        # an answer does not depend on what was asked before.
        which: Any = Which.Plain(model_id=str(folder), dtype=ModelDType.F32)
        self._runner = Runner(which, token_source="none", prefix_cache_n=0)
        self._sending = threading.Lock()

    def answer(self, body: str) -> Generator[str]:
        """The reply's body in pieces, some of them empty. Closing the generator stops the model."""
        request = msgspec.json.decode(body, type=_Request)
        pieces = []
        for chunk in self._generate(request):
            choice = chunk.choices[0]
            pieces.append(choice.delta.content or "")
            if request.stream:
                yield f"data: {_document(request, chunk, pieces[-1])}\n\n"
            else:
                yield _document(request, chunk, "".join(pieces)) if choice.finish_reason else ""
        if request.stream:
            yield "data: [DONE]\n\n"

    def _generate(self, request: _Request) -> Iterator[Any]:
        # Tiny models ramble when sampled, so they take the likeliest token unless told otherwise.
        greedy = not request.temperature
        native = ChatCompletionRequest(
            model="default",
            messages=[message.plain() for message in request.messages],
            max_tokens=request.max_tokens,
            temperature=None if greedy else request.temperature,
            top_k=1 if greedy else None,
            top_p=request.top_p,
            presence_penalty=request.presence_penalty,
            frequency_penalty=request.frequency_penalty,
            stop_seqs=[request.stop] if isinstance(request.stop, str) else request.stop,
            stream=True,
        )
        with self._sending:
            return cast("Iterator[Any]", self._runner.send_chat_completion_request(native))


def _document(request: _Request, chunk: Any, text: str) -> str:
    counts = ("prompt_tokens", "completion_tokens", "total_tokens")
    choice = {
        "index": 0,
        "delta" if request.stream else "message": {"role": "assistant", "content": text},
        "finish_reason": chunk.choices[0].finish_reason,
    }
    document = {
        "id": f"chatcmpl-{chunk.created}-{chunk.id}",
        "object": "chat.completion.chunk" if request.stream else "chat.completion",
        "created": chunk.created,
        "model": request.model,
        "choices": [choice],
        "usage": chunk.usage and {name: getattr(chunk.usage, name) for name in counts},
    }
    return msgspec.json.encode(document).decode()
