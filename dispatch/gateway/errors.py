"""Refusals in the shape that OpenAI's clients expect."""

import math
import time

import msgspec

from dispatch.engine.setbacks import Unavailable
from dispatch.ledger.admission import OverCap
from dispatch.models import Pause
from dispatch.wire.errors import ProviderError, Remedy
from router.money import show
from router.registry.presets import OWN_CHALLENGE

Headers = list[tuple[bytes, bytes]]

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class GatewayError(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        code: str | None = None,
        *,
        param: str | None = None,
        retry_at: float | None = None,
        another_model_may_serve: bool = False,
    ) -> None:
        super().__init__(message)
        self.status, self.message, self.code, self.param = status, message, code, param
        self.retry_at = retry_at
        self.another_model_may_serve = another_model_may_serve

    @property
    def body(self) -> bytes:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        kind = self.code if self.code == "insufficient_quota" else kind
        return msgspec.json.encode(
            {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}
        )

    @property
    def headers(self) -> Headers:
        headers = []
        if self.status == 401:
            headers.append((b"www-authenticate", OWN_CHALLENGE.encode()))
        if self.retry_at is not None:
            headers.append((b"retry-after", b"%d" % max(1, math.ceil(self.retry_at - time.time()))))
        if self.code == "insufficient_quota":
            headers.append((b"x-should-retry", b"false"))
        return headers


def bad_request(message: str, param: str | None = None) -> GatewayError:
    return GatewayError(400, message, param=param)


def unavailable(reason: Unavailable) -> GatewayError:
    return GatewayError(
        503, str(reason), "model_unavailable", retry_at=reason.until, another_model_may_serve=True
    )


def rate_limited(message: str, until: float) -> GatewayError:
    return GatewayError(429, message, "rate_limit_exceeded", retry_at=until, another_model_may_serve=True)


def over_cap(refusal: OverCap) -> GatewayError:
    cap = refusal.cap
    name = "This key's spending limit" if cap.cause == Pause.KEY_LIMIT else "The installation's daily limit"
    advice = " A lower max_tokens may fit." if refusal.committed < cap.limit else ""
    message = (
        f"{name} of {show(cap.limit)} has too little left: {show(refusal.committed)} is spent, and "
        f"this request could cost up to {show(refusal.needed)}. "
        f"It resets at {cap.resets_at:%Y-%m-%dT%H:%M:%SZ}.{advice}"
    )
    return GatewayError(
        429, message, "insufficient_quota", retry_at=cap.resets_at.timestamp() if cap.resets_at else None
    )


def from_provider(error: ProviderError, model: str, wait_until: float) -> GatewayError:
    """A provider's 401 or 402 is not the caller's, so it must not read as one."""
    message = f"{model}: {error.message}"
    if error.remedy is Remedy.WAIT:
        return rate_limited(message, wait_until)
    if error.remedy is Remedy.GIVE_UP:
        return GatewayError(400, message, error.code or None)
    if error.remedy is Remedy.OTHER_MODEL and error.status in (400, 413, 422):
        return GatewayError(400, message, error.code or None, another_model_may_serve=True)
    status = 503 if error.remedy is Remedy.PAUSE_PROVIDER else 504 if error.timed_out else 502
    return GatewayError(status, message, "provider_error", another_model_may_serve=True)
