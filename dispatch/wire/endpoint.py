"""One provider's address, key and pool of connections."""

import ssl
import sys
import urllib.request
from collections.abc import AsyncGenerator
from functools import cache

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from dispatch.wire.errors import ProviderError, Remedy, error_from_response
from dispatch.wire.reply import Reply
from router.registry.document import is_on_this_machine

_MAX_ERROR_BYTES = 64 * 1024
_EXTENSIONS = {"timeout": {"connect": 20.0}}
# The engine decides how many calls run at once.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=30)
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)


class Endpoint:
    """Uses httpx's transport with no client around it: no cookies, no redirects, no logged URLs."""

    def __init__(self, base_url: str, api_key: str | None) -> None:
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise ProviderError("The key has characters that a header cannot carry.", Remedy.PAUSE_PROVIDER)
        try:
            base = httpx.URL(base_url)
            self._url = base.copy_with(path=base.path.rstrip("/") + "/chat/completions")
            proxy = _proxy_for(base)
        except (httpx.InvalidURL, ValueError):
            raise ProviderError(
                "The base URL or the proxy setting is not valid.", Remedy.PAUSE_PROVIDER
            ) from None
        self._headers = httpx.Headers(
            {
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
                "Accept-Encoding": "identity",  # so that the cap on a reply's size is a cap on memory too
                "User-Agent": "swarm-router",
            }
            | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        )
        # Loading the certificates takes tens of milliseconds, which plain HTTP can do without.
        secure = base.scheme == "https" or proxy is not None
        trust = _system_trust() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._transport = AiohttpTransport(verify=trust, limits=_LIMITS, proxy=proxy)

    async def send(self, body: bytes, reply: Reply) -> AsyncGenerator[bytes]:
        """The reply's bytes, a network read at a time."""
        # Given as a stream and then read, httpx skips working out the headers that aiohttp adds anyway.
        request = httpx.Request(
            "POST", self._url, headers=self._headers, stream=httpx.ByteStream(body), extensions=_EXTENSIONS
        )
        request.read()
        try:
            response = await self._transport.handle_async_request(request)
            stream = response.stream
            assert isinstance(stream, httpx.AsyncByteStream)
            try:
                reply.http_status = response.status_code
                if not response.is_success:
                    raise error_from_response(response.status_code, response.headers, await _start_of(stream))
                async for data in stream:
                    yield data
            finally:
                await stream.aclose()
        except (httpx.TransportError, aiohttp.ClientError, OSError, UnicodeError) as failure:
            # Not chained: aiohttp's exceptions hold the request's headers.
            raise self._connection_error(failure) from None

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _connection_error(self, failure: Exception) -> ProviderError:
        cause, host = failure.__cause__, self._url.netloc.decode()
        if isinstance(cause, aiohttp.ClientConnectorCertificateError):
            return ProviderError(f"The certificate of {host} is not trusted here.", Remedy.OTHER_MODEL)
        if isinstance(cause, aiohttp.ClientHttpProxyError):  # its own text holds the proxy's password
            return ProviderError(f"The proxy answered {cause.status} for {host}.", Remedy.RETRY)
        if isinstance(cause, _NEVER_SENT):
            return ProviderError(f"Could not reach {host}: {cause}", Remedy.RETRY)
        return ProviderError(f"The connection to {host} broke.", Remedy.RETRY, maybe_billed=True)


async def _start_of(stream: httpx.AsyncByteStream) -> bytes:
    body = bytearray()
    async for data in stream:
        body += data
        if len(body) >= _MAX_ERROR_BYTES:
            break
    return bytes(body)


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or is_on_this_machine(str(url)) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")


@cache
def _system_trust() -> ssl.SSLContext:
    if sys.platform == "linux":
        return ssl.create_default_context()
    # OpenSSL alone cannot ask the keychain of macOS or the store of Windows
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
