"""Recognises a conversation from its messages alone, since clients send no session id."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import msgspec

from dispatch.batches.demands import message_tokens
from dispatch.intake.work import Message, text_of
from router.storage.rows import among, select

# Providers cache no shorter prefix, and keep one for about this long.
LEAST_CACHED_TOKENS = 1_024
CACHE_SECONDS = 600.0

_PLAIN_FIELDS = {
    "role",
    "content",
    "name",
    "tool_calls",
    "refusal",
    "annotations",
    "id",
    "type",
    "function",
    "index",
}
_FAILURE = re.compile(
    r"\W{0,3}(tool[_ ]?(use_|call )?)?(error|exception|failed)\b"
    r"|traceback \(most recent|\w+(error|exception): |exit(ed with)? (code|status):? *[1-9]"
    r'|\{\s*"(error"\s*:\s*(?!null|false|""|\s)|is_?error"\s*:\s*true)',
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Earlier:
    """The turn that this one goes on from."""

    attempt_id: int
    model: str
    cached_tokens: int  # that its provider probably still holds
    answers_tools: bool  # this turn brings the results of the tools that it asked for


class Conversation:
    def __init__(self, api_key_id: int, messages: Sequence[Message]) -> None:
        self._key = api_key_id
        self._messages = messages
        roles = [message["role"] for message in messages]
        # How many messages came before the last reply; 0 in a first turn.
        self.replied_at = max((place for place, role in enumerate(roles) if role == "assistant"), default=0)
        self._results = [message for message in messages[self.replied_at :] if message["role"] == "tool"]
        # Requests that differ only in their last message share a cache too.
        self._shared = len(messages) - 1 if message_tokens(messages[:-1]) >= LEAST_CACHED_TOKENS else 0
        self._marks = self._prefix_marks({self.replied_at, self._shared, len(messages)} - {0})

    @property
    def may_continue(self) -> bool:
        return bool(self.replied_at or self._shared)

    @property
    def bound_to_its_provider(self) -> bool:
        """Whether the open tool call carries a signature, which only the endpoint that issued it accepts."""
        if not self._results:
            return False
        asking = self._messages[self.replied_at]
        return any(
            value and name not in _PLAIN_FIELDS
            for part in (asking, *(asking.get("tool_calls") or ()))
            for name, value in part.items()
        )

    @property
    def tool_failures(self) -> int:
        return sum(
            bool(result.get("is_error") or _FAILURE.match(text_of(result)[:200].lstrip()))
            for result in self._results
        )

    def find_earlier(self) -> Earlier | None:
        """Reads the database."""
        lengths = {self._marks[length]: length for length in (self.replied_at, self._shared) if length}
        calls = [self._tool_mark(str(result.get("tool_call_id"))) for result in self._results[:1]]
        sql = "SELECT id, attempt_id, model, served_at FROM dispatch_mark WHERE id IN "
        found = {row[0]: row[1:] for row in select(sql + among([*lengths, *calls]))}
        # A client may rewrite its history in a tool loop. Then the call's id is all that is left to go by.
        asked = [self._marks[self.replied_at], *calls] if self.replied_at and self._results else []
        for mark in (*asked, *sorted(lengths, key=lengths.__getitem__, reverse=True)):
            if mark in found:
                attempt_id, model, served_at = found[mark]
                tokens = message_tokens(self._messages[: lengths.get(mark, 0)])
                warm = tokens >= LEAST_CACHED_TOKENS and time.time() - served_at < CACHE_SECONDS
                return Earlier(attempt_id, model, tokens if warm else 0, mark in asked)
        return None

    def marks(self, tool_call_ids: Sequence[str]) -> list[int]:
        """What later turns will look this one up by."""
        prefixes = [self._marks[length] for length in (len(self._messages), self._shared) if length]
        return prefixes + [self._tool_mark(call_id) for call_id in tool_call_ids]

    def _prefix_marks(self, lengths: set[int]) -> dict[int, int]:
        """Only roles and text count: clients move cache hints and drop fields between turns."""
        digest = blake2b(b"%d" % self._key, digest_size=8)
        marks = {}
        for length, message in enumerate(self._messages, 1):
            digest.update(msgspec.json.encode((message["role"], text_of(message))))
            if length in lengths:
                marks[length] = int.from_bytes(digest.digest(), signed=True)
        return marks

    def _tool_mark(self, call_id: str) -> int:
        return int.from_bytes(
            blake2b(f"{self._key} tool {call_id}".encode(), digest_size=8).digest(), signed=True
        )
