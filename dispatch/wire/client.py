"""The one way to call a model. It never retries: that is the engine's job, so that every call is counted."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TYPE_CHECKING, TypeAlias

from dispatch.builtin.host import BuiltinHost
from dispatch.wire.errors import ProviderError, Remedy
from dispatch.wire.reply import Reply
from router.registry.catalog import Entry

if TYPE_CHECKING:
    from dispatch.wire.endpoint import Endpoint

OnChunk: TypeAlias = Callable[[list[bytes]], Awaitable[None]]

# A connection can be reused only if it is read to its end, but not every server ends it after [DONE].
_SECONDS_AFTER_DONE = 1.0


class ProviderClient:
    """Belongs to one event loop."""

    def __init__(self) -> None:
        self._endpoints: dict[tuple[str, str | None], Endpoint] = {}
        self._builtin = BuiltinHost()

    async def prepare(self, entry: Entry) -> None:
        """Downloads and loads a built-in model, outside any call's deadline. Raises ProviderError."""
        if entry.provider.builtin:
            await self._builtin.prepare(entry.model_id)

    async def complete(
        self, entry: Entry, body: bytes, reply: Reply, *, deadline: float, on_chunk: OnChunk | None = None
    ) -> None:
        """Fills `reply` within `deadline` seconds, or raises ProviderError.

        `on_chunk` gets the payloads of each network read, except for errors and [DONE]. Returning means
        that the provider finished; the reason may still be "length" or "content_filter".
        """
        reply.hide(entry.provider.api_key)
        broken: ProviderError | None = None
        try:
            async with asyncio.timeout(deadline) as limit:
                source = self._send(entry, body, reply)
                try:
                    await _read(source, reply, limit, on_chunk)
                finally:
                    await source.aclose()
        except ProviderError as failure:
            broken = failure
        except TimeoutError:
            if not limit.expired():
                raise
            message = f"No whole answer within {deadline:g} s."
            broken = (
                None
                if reply.done
                else ProviderError(message, Remedy.RETRY, maybe_billed=True, timed_out=True)
            )
        # Once the model has finished, a broken connection loses the usage at most, and the answer stands.
        if error := broken if broken and not reply.finish_reason else reply.error():
            raise error.scrubbed(entry.provider.api_key) from None

    async def aclose(self) -> None:
        while self._endpoints:
            await self._endpoints.popitem()[1].aclose()
        await self._builtin.aclose()

    def _send(self, entry: Entry, body: bytes, reply: Reply) -> AsyncGenerator[bytes]:
        provider = entry.provider
        if provider.builtin:
            return self._builtin.send(entry.model_id, body, reply)
        address = (provider.base_url, provider.api_key)
        if address not in self._endpoints:
            from dispatch.wire.endpoint import Endpoint  # aiohttp is slow to import

            self._endpoints[address] = Endpoint(*address)
        return self._endpoints[address].send(body, reply)


async def _read(
    source: AsyncGenerator[bytes], reply: Reply, limit: asyncio.Timeout, on_chunk: OnChunk | None
) -> None:
    waiting_for_end = False
    async for data in source:
        if (payloads := reply.feed(data)) and on_chunk:
            await on_chunk(payloads)
        if reply.failed:
            return
        if reply.done and not waiting_for_end and not limit.expired():
            waiting_for_end = True
            limit.reschedule(asyncio.get_running_loop().time() + _SECONDS_AFTER_DONE)
    if (payloads := reply.flush()) and on_chunk:
        await on_chunk(payloads)
