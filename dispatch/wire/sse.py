"""Server-sent events, from bytes that may be split anywhere."""


class EventSplitter:
    __slots__ = ("_after_return", "_pending")

    def __init__(self) -> None:
        self._pending = bytearray()
        self._after_return = False

    def feed(self, data: bytes) -> list[bytes]:
        """The data of each event that these bytes complete."""
        if self._after_return or b"\r" in data:
            data = self._with_line_feeds(data)
        if pending := self._pending:
            searched = len(pending) - 1  # so that one huge event is not searched again at every read
            pending += data
            if pending.find(b"\n\n", searched) < 0:
                return []
            data = bytes(pending)
            pending.clear()

        events = data.split(b"\n\n")
        pending += events.pop()
        return [
            payload
            for event in events
            if (payload := event[6:] if event[:6] == b"data: " and 10 not in event else _data_of(event))
        ]

    def _with_line_feeds(self, data: bytes) -> bytes:
        fresh = data.removeprefix(b"\n") if self._after_return else data
        self._after_return = data.endswith(b"\r")
        return fresh.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _data_of(event: bytes) -> bytes:
    # Joined by a space, which means the same in JSON, so that a payload can be relayed as one line.
    return b" ".join(line[5:].strip() for line in event.split(b"\n") if line.startswith(b"data:"))
