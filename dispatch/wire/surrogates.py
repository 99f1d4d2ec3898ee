"""Halves of UTF-16 pairs, which some servers send apart and the fast JSON decoder refuses."""

import json
import re

# As a JSON escape, or wrongly encoded as UTF-8.
HALF = re.compile(rb"\\u[dD][89a-fA-F]|\xed[\xa0-\xbf]")


class Mender:
    """Rewrites one reply's payloads so that pairs are whole and lone halves are U+FFFD."""

    def __init__(self) -> None:
        self.held: dict[str, str] = {}  # by field: a first half, until the next delta shows what follows

    def mend(self, payload: bytes) -> bytes:
        if not self.held and not HALF.search(payload):
            return payload
        try:
            mended = self._mended(json.loads(payload), "", in_delta=False)
            return json.dumps(mended, separators=(",", ":")).encode()
        except (ValueError, RecursionError):
            return payload

    def _mended(self, value: object, field: str, *, in_delta: bool) -> object:
        if isinstance(value, dict):
            in_delta = in_delta or field == "delta"
            return {_whole(name): self._mended(each, name, in_delta=in_delta) for name, each in value.items()}
        if isinstance(value, list):
            return [self._mended(each, field, in_delta=in_delta) for each in value]
        if not isinstance(value, str):
            return value
        if in_delta:
            value = self.held.pop(field, "") + value
            if "\ud800" <= value[-1:] <= "\udbff":
                value, self.held[field] = value[:-1], value[-1]
        return _whole(value)


def _whole(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
