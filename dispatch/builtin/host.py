"""Starts a built-in model when it is wanted, again if it dies, and frees its memory when it is idle."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

from dispatch.builtin.frames import Frame
from dispatch.builtin.process import ModelProcess
from dispatch.wire.errors import ProviderError, Remedy
from dispatch.wire.reply import Reply

IDLE_SECONDS = 300.0
# A failed download is remembered for this long, so that each task of a batch does not try it again.
_FAILURE_SECONDS = 10.0


class BuiltinHost:
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self.processes: dict[str, ModelProcess] = {}
        self._idle_seconds = idle_seconds
        self._users: Counter[str] = Counter()
        self._unloads: dict[str, asyncio.TimerHandle] = {}
        self._failures: dict[str, tuple[str, float]] = {}

    async def prepare(self, model_id: str) -> None:
        async with self._using(model_id):
            pass

    async def send(self, model_id: str, body: bytes, reply: Reply) -> AsyncGenerator[bytes]:
        async with self._using(model_id) as process:
            with process.call(body) as frames:
                while True:
                    frame = await frames.get()
                    reply.http_status = reply.http_status or frame.status
                    if frame.status != 200:
                        raise _failure(frame)
                    if frame.last:
                        return
                    yield frame.data.encode()

    async def aclose(self) -> None:
        while self._unloads:
            self._unloads.popitem()[1].cancel()
        while self.processes:
            _, process = self.processes.popitem()
            process.stop()
            await process.wait()

    @asynccontextmanager
    async def _using(self, model_id: str) -> AsyncIterator[ModelProcess]:
        loop = asyncio.get_running_loop()
        failure, until = self._failures.get(model_id, ("", 0.0))
        if loop.time() < until:
            raise _unavailable(failure)
        process = self._running(model_id)
        if unload := self._unloads.pop(model_id, None):
            unload.cancel()
        self._users[model_id] += 1
        try:
            # Shielded, since other calls wait for the same load.
            if failure := await asyncio.shield(process.loaded):
                process.stop()
                self._failures[model_id] = (failure, loop.time() + _FAILURE_SECONDS)
                raise _unavailable(failure)
            yield process
        finally:
            self._users[model_id] -= 1
            if not self._users[model_id] and model_id in self.processes:
                self._unloads[model_id] = loop.call_later(self._idle_seconds, self.processes[model_id].stop)

    def _running(self, model_id: str) -> ModelProcess:
        process = self.processes.get(model_id)
        if process is None or not process.alive:
            try:
                process = self.processes[model_id] = ModelProcess(model_id)
            except OSError as error:
                raise _unavailable(f"Could not start the built-in model {model_id}: {error}") from error
        return process


def _unavailable(cause: str) -> ProviderError:
    advice = "Try again, name a model's folder in SWARM_BUILTIN_MODELS, or connect a provider."
    message = f"{cause[:400].rstrip('.')}. {advice}"
    return ProviderError(message, Remedy.OTHER_MODEL, code="builtin_unavailable").scrubbed(None)


def _failure(frame: Frame) -> ProviderError:
    # What a tiny model refuses, such as a long prompt, another may accept.
    remedy = Remedy.OTHER_MODEL if frame.status == 400 else Remedy.RETRY
    return ProviderError(frame.data, remedy, status=frame.status)
