"""Replies that the test provider keeps back until a test lets them go."""

import asyncio
import json
import threading

from tests.support.provider import Raw


class Gate(threading.Event):
    def before(self, reply):
        async def held(request):
            while not self.is_set():  # noqa: ASYNC110 - it is set from another thread
                await asyncio.sleep(0.01)
            return reply

        return held

    def between(self, opening, rest, field="content"):
        """A stream that stops after its opening."""

        def event(delta, finish=None):
            chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
            return f"data: {json.dumps(chunk)}\n\n".encode()

        def body():
            yield event({field: opening})
            while not self.is_set():
                yield b": waiting\n\n"
            yield event({"content": rest}, "stop") + b"data: [DONE]\n\n"

        return Raw(body(), pause=0.02)
