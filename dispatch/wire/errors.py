"""Failed calls, sorted by what to do about them."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from dispatch.wire.retry_after import retry_after

_MAX_MESSAGE = 500
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NO_TOOLS = "tools_unsupported"  # an error's code


class Remedy(StrEnum):
    RETRY = "retry"  # the same call may well work
    WAIT = "wait"  # the provider is busy; nothing is wrong with the call
    PAUSE_PROVIDER = "pause_provider"  # nothing will work there until a person acts
    OTHER_MODEL = "other_model"  # this model cannot serve this call
    GIVE_UP = "give_up"  # the request itself is wrong


class ProviderError(Exception):
    def __init__(
        self,
        message: str,
        remedy: Remedy,
        *,
        status: int | None = None,
        code: str = "",
        retry_after: float | None = None,
        maybe_billed: bool = False,
        timed_out: bool = False,
    ) -> None:
        super().__init__()  # no arguments, so that repr() cannot show a message from before it was scrubbed
        self.message = message
        self.remedy = remedy
        self.status = status  # for an error inside a 200, the status that it stands for
        self.code = code
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed
        self.timed_out = timed_out

    def __str__(self) -> str:
        return self.message

    def scrubbed(self, key: str | None) -> "ProviderError":
        """Makes the provider's words safe to store and show: one short line, without the key."""
        self.message, self.code = _scrub(self.message, key), _scrub(self.code, key)
        return self


def _scrub(text: str, key: str | None) -> str:
    if key:
        for spelling in (key, quote(key, safe=""), key.replace("/", "\\/")):
            # A stand-in key such as "x" is not to be found inside every word.
            pattern = re.escape(spelling) if len(key) >= 8 else rf"(?<!\w){re.escape(spelling)}(?!\w)"
            text = re.sub(pattern, "[key]", text)
    # Cut only now, or half of the key could be left at the end.
    words = _CONTROLS.sub(" ", text[: 4 * _MAX_MESSAGE]).split()
    text = " ".join("[key]" if re.search(r"\*{4}\w", word) else word for word in words)  # as in sk-ab****yz
    return text if len(text) <= _MAX_MESSAGE else text[: _MAX_MESSAGE - 1] + "…"


class _Complaint(NamedTuple):
    message: str
    code: str
    labels: str  # every code, type and reason given
    upstream: bool  # passed on by OpenRouter from a provider behind it


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NO_CREDIT = _any_of(
    r"insufficient[_ ](quota|balance|credit|funds)",
    r"credit[_ ]balance|out of credits?|more credits|balance is (too low|insufficient)",
    r"(spend(ing)?|usage|billing|hard|key)[_ ]limits?[_ ](exceeded|reached)",
    r"reached your specified .{0,20}usage limits|billing_not_active|arrearage|余额不足|欠费",
)
_BAD_KEY = _any_of(
    r"invalid_api_key|api[_ ]key[_ ](invalid|not valid|expired)|authentication_error|valid api key"
)
_TOO_LONG = _any_of(
    r"context[_ ](length|size|window)|prompt (is )?too long|request too large",
    r"input token count .{0,30}exceeds|token limit reached",
)
# As Ollama, vLLM, llama.cpp and OpenRouter say it.
_NO_TOOLS = _any_of(
    r"not support (tools|tool[ _](use|call)|function[ _]call)",
    r"(tools|tool[ _](use|call\w*)|function[ _]call\w*) (is|are) not (supported|enabled)",
    r"enable-auto-tool-choice|tools param requires|no endpoints found that support tool",
)
_MODEL_CANNOT = _any_of(
    r"unsupported|not support|unrecognized request argument|content[_ ](filter|policy)|data_inspection",
    r"model_not_found|not a valid model|model not exist|invalid model|max_(completion_)?tokens",
)
_WANTS_OPENAI = _any_of(r"\buse\W+max_completion_tokens")
_SET_DIALECT = (
    "To send that, set this provider's dialect to openai: on its page under Models, "
    'or with "dialect": "openai" in its registry file.'
)
# Providers quote the request in such messages, and a user's words must not be able to pause a provider.
_QUOTES_REQUEST = _any_of(r"^(invalid|unknown|unrecognized|unsupported|failed to deserialize)\b")
_QUOTED = re.compile(r"""(?<!\w)(['"`]).*?\1""")
_STATUS_OF_LABEL = {"rate_limit": 429, "slow_down": 429, "resource_exhausted": 429, "invalid_request": 400}
_GATEWAY_TIMEOUTS = (504, 524)  # the model may have gone on working behind the gateway


def error_from_response(status: int, headers: Mapping[str, str], body: bytes) -> ProviderError:
    """For any status outside 2xx. Header names are in lower case."""
    if status < 400:
        message = (
            f"HTTP {status}: the provider redirects, and keys never follow a redirect. Check its base URL."
        )
        return ProviderError(message, Remedy.PAUSE_PROVIDER, status=status)
    try:
        document = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        document = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")
    if isinstance(document, list) and document:  # Gemini
        document = document[0]
    if isinstance(document, dict):
        document = document.get("error") or document
    complaint = _complaint(document)
    message = f"HTTP {status}: {complaint.message}" if complaint.message else f"HTTP {status}"
    error = _classified(message, status, complaint, headers)
    error.maybe_billed = status in _GATEWAY_TIMEOUTS
    return error


def error_in_reply(fields: object, *, after_content: bool) -> ProviderError:
    """For an `error` inside a reply whose status was 200."""
    complaint = _complaint(fields)
    if re.fullmatch(r"[45][0-9][0-9]", complaint.code):
        status = int(complaint.code)
    else:
        status = next((code for label, code in _STATUS_OF_LABEL.items() if label in complaint.labels), 500)
    error = _classified(complaint.message or "The provider reported an error.", status, complaint, {})
    error.maybe_billed = after_content or error.remedy is Remedy.RETRY
    return error


def _complaint(fields: Any) -> _Complaint:
    if not isinstance(fields, dict):
        return _Complaint(str(fields or ""), "", "", upstream=False)
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    message = str(fields.get("message") or fields.get("detail") or fields.get("msg") or "")
    if metadata.get("raw"):
        message += f": {metadata['raw']}"
    given = [*map(fields.get, ("code", "type", "status")), *map(metadata.get, ("reason", "error_type"))]
    labels = [str(label) for label in given if label]
    upstream = bool(metadata.get("provider_name"))
    return _Complaint(message, labels[0] if labels else "", " ".join(labels).lower(), upstream)


def _classified(
    message: str, status: int, complaint: _Complaint, headers: Mapping[str, str]
) -> ProviderError:
    wait = retry_after(headers, complaint.message[:2000], rate_limited=status == 429)
    if _NO_TOOLS.search(complaint.message[:2000]):
        return ProviderError(message, Remedy.OTHER_MODEL, status=status, code=NO_TOOLS)
    if _WANTS_OPENAI.search(complaint.message[:2000]):
        message = f"{message} {_SET_DIALECT}"
    remedy = _remedy(status, complaint, asked_to_wait=wait is not None)
    if remedy is Remedy.PAUSE_PROVIDER and complaint.upstream:
        remedy = Remedy.OTHER_MODEL  # not our key and not our account
    elif remedy is Remedy.RETRY and headers.get("x-should-retry") == "false":
        remedy = Remedy.OTHER_MODEL
    elif remedy is Remedy.GIVE_UP and headers.get("x-should-retry") == "true":
        remedy = Remedy.RETRY
    return ProviderError(message, remedy, status=status, code=complaint.code, retry_after=wait)


def _remedy(status: int, complaint: _Complaint, *, asked_to_wait: bool) -> Remedy:
    message, labels = complaint.message[:2000], complaint.labels[:2000]
    said = f"{labels} {message}"
    quotes_request = status != 429 and _QUOTES_REQUEST.match(message)
    own_words = labels if quotes_request else f"{labels} {_QUOTED.sub('', message)}"

    if "in_flight_budget_exhausted" in labels:
        return Remedy.WAIT
    if "free-models-per-day" in said:  # the paid models there still work
        return Remedy.OTHER_MODEL
    if status in (401, 402, 407) or _NO_CREDIT.search(own_words) or _BAD_KEY.search(own_words):
        return Remedy.PAUSE_PROVIDER
    # Gemini uses OpenAI's words for an empty account when it means a limit per minute.
    if (
        "exceeded your current quota" in own_words
        and "resource_exhausted" not in labels
        and not asked_to_wait
    ):
        return Remedy.PAUSE_PROVIDER
    if _TOO_LONG.search(said):
        return Remedy.OTHER_MODEL
    if status == 429:
        return Remedy.WAIT
    if status >= 500 or status in (408, 409, 425):
        return Remedy.WAIT if asked_to_wait else Remedy.RETRY
    if status in (400, 422) and not _MODEL_CANNOT.search(said):
        return Remedy.GIVE_UP
    return Remedy.OTHER_MODEL
