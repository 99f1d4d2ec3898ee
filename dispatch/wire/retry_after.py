"""How long a provider asks to be left alone, in any of the ways that it may say so."""

import re
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz

_LONGEST = 7 * 24 * 3600.0
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
_STEP = re.compile(rf"({_NUMBER}) ?(ms|s|m|h)")
_IN_WORDS = re.compile(
    rf"(?:try again|retry) (?:in|after) ((?:{_NUMBER} ?(?:ms|s|m|h)){{1,4}})", re.IGNORECASE
)


def retry_after(headers: Mapping[str, str], message: str, *, rate_limited: bool) -> float | None:
    """In seconds. Header names are in lower case."""
    for wait in _hints(headers, message, rate_limited):
        if wait is not None:
            return min(max(wait, 0.0), _LONGEST)
    return None


def _hints(headers: Mapping[str, str], message: str, rate_limited: bool) -> Iterator[float | None]:
    """Most trusted first."""
    yield _duration(headers.get("retry-after-ms", "") + "ms")
    value = headers.get("retry-after", "")
    yield _duration(value + "s")
    if (until := _date(value)) is not None:
        # By the provider's clock where it gives one, since ours may be wrong.
        yield until - (_date(headers.get("date", "")) or time.time())
    if words := _IN_WORDS.search(message):
        yield _duration(words[1].lower())
    if not rate_limited:
        return  # the headers below come with every reply

    resets = [
        _duration(headers.get(f"x-ratelimit-reset-{limit}", ""))
        for limit in ("requests", "tokens")
        if headers.get(f"x-ratelimit-remaining-{limit}", "0") == "0"
    ]
    yield max((reset for reset in resets if reset is not None), default=None)
    if reset := _duration(headers.get("x-ratelimit-reset", "") + "s"):
        # Milliseconds since 1970, seconds since 1970, or seconds from now.
        yield reset / 1000 - time.time() if reset > 1e12 else reset - time.time() if reset > 1e9 else reset


def _duration(text: str) -> float | None:
    """Such as 150ms or 6m0s."""
    if not text or _STEP.sub("", text).strip():
        return None
    return sum(float(amount) * _UNITS[unit] for amount, unit in _STEP.findall(text))


def _date(text: str) -> float | None:
    try:
        parts = parsedate_tz(text)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
