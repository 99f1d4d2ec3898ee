"""Asks a provider what it offers. This is the only request that the registry makes, and it costs nothing."""

import json
import time
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from router.errors import Conflict, Refusal
from router.registry.catalog import ProviderEntry, current_catalog
from router.registry.document import ModelSpec, is_on_this_machine, origin_of
from router.registry.offers import read_offers
from router.registry.presets import OWN_CHALLENGE

_SECONDS = 20
_LARGEST_REPLY = 20 * 2**20
_SAME_PORT = "If you meant vLLM, which also takes port 8000, start one of the two with another --port."


class ProviderFailed(Refusal):
    status = 424


class ConnectionTest(BaseModel):
    ok: bool
    message: str
    seconds: float
    model_count: int | None


def fetch_offers(key: str) -> dict[str, ModelSpec]:
    provider = _reachable(key)
    # Anthropic pages its list, twenty at a time unless asked for more.
    body = _get(provider, "/models")
    if isinstance(body, dict) and body.get("has_more"):
        body = _get(provider, "/models?limit=1000")
    listed = body.get("data") if isinstance(body, dict) else body
    if listed is None and isinstance(body, dict) and "data" in body:
        return {}  # Ollama, before any model is pulled
    if not isinstance(listed, list):
        raise ProviderFailed(f"{provider.base_url}/models is not a list of models. Does the URL lack /v1?")
    return read_offers(listed)


def check_connection(key: str) -> ConnectionTest:
    provider, started = _reachable(key), time.monotonic()
    try:
        if provider.dialect == "openrouter":
            _get(provider, "/key")  # its model list answers whatever the key
        count = len(fetch_offers(key))
    except ProviderFailed as failure:
        return ConnectionTest(ok=False, message=failure.message, seconds=_since(started), model_count=None)
    message = f"{provider.display_name} answered, and lists {count} model{'' if count == 1 else 's'}."
    return ConnectionTest(ok=True, message=message, seconds=_since(started), model_count=count)


def _since(started: float) -> float:
    return round(time.monotonic() - started, 3)


def _reachable(key: str) -> ProviderEntry:
    provider = current_catalog().provider(key)
    if provider.builtin:
        raise Conflict("The built-in models run on this machine; there is nothing to connect to.")
    if not provider.connected:
        raise Conflict(f"{provider.display_name} is not connected: {provider.unavailable}.")
    return provider


def _get(provider: ProviderEntry, path: str) -> Any:
    """Errors never quote the reply or the library: either may hold the key."""
    import httpx

    url, origin = provider.base_url + path, origin_of(provider.base_url)
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "swarm-router"}
    if provider.api_key:
        headers["Authorization"] = f"Bearer {provider.api_key}"
    deadline, content = time.monotonic() + _SECONDS, bytearray()
    options: dict[str, Any] = {"timeout": _SECONDS, "trust_env": not is_on_this_machine(url)}
    try:
        with httpx.stream("GET", url, headers=headers, follow_redirects=False, **options) as response:
            if response.headers.get("www-authenticate") == OWN_CHALLENGE:
                raise ProviderFailed(
                    f"{origin} is a Swarm Router, and wants one of its own keys. {_SAME_PORT}"
                )
            if not response.is_success:
                raise ProviderFailed(_explain(response.status_code, url, has_key=bool(provider.api_key)))
            for piece in response.iter_raw():
                content += piece
                if len(content) > _LARGEST_REPLY or time.monotonic() > deadline:
                    raise ProviderFailed(f"{url} sent too much, or too slowly.")
    except httpx.TimeoutException:
        raise ProviderFailed(f"{origin} did not answer within {_SECONDS} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        advice = "Check the address, that the server is running, and that its certificate is trusted."
        raise ProviderFailed(f"Could not reach {origin}. {advice}") from None
    if provider.api_key and len(provider.api_key) >= 12:
        content = content.replace(provider.api_key.encode(), b"[key]")
    try:
        return json.loads(content, parse_float=Decimal)
    except (ValueError, RecursionError, ArithmeticError):
        raise ProviderFailed(f"{url} did not answer with JSON. Does the URL lack /v1?") from None


def _explain(status: int, url: str, *, has_key: bool) -> str:
    if status in (401, 403):
        return f"{url} answered {status}: {'it refused the key' if has_key else 'it wants a key'}."
    if 300 <= status < 400:
        return (
            f"{url} answered with a redirect, which a key never follows. Give the final address as the URL."
        )
    if status == 404:
        return f"{url} was not found. Check the URL, which often ends in /v1; or add its models by hand."
    return f"{url} answered {status}."
