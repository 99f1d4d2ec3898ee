"""What passes through the pipes to and from a model's process, one JSON array a line."""

import msgspec

LOADING = 0  # the number under which the process says whether its model has loaded


class Order(msgspec.Struct, array_like=True):
    call: int
    body: str | None  # a chat completion request; None stops the call


class Frame(msgspec.Struct, array_like=True):
    """A piece of what an HTTP server would have answered."""

    call: int
    data: str = ""
    status: int = 200
    last: bool = False


def to_line(message: Order | Frame) -> bytes:
    return msgspec.json.encode(message) + b"\n"
