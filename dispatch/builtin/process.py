"""The parent's end of one model's process.

Threads work the pipes, since not every event loop on Windows can.
"""

import asyncio
import itertools
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from dispatch.builtin.frames import LOADING, Frame, Order, to_line
from dispatch.builtin.progress import state_folder

# A model's threads wait for each other by spinning, so one busy core slows it tenfold. Two models may run at
# once, beside a browser.
_THREADS = min(max(1, ((os.cpu_count() or 1) - 1) // 2), 4)
_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NO_COLOR": "1",
    "RUST_LOG": "error",
    "RAYON_NUM_THREADS": str(_THREADS),
}


class ModelProcess:
    def __init__(self, model_id: str) -> None:
        folder = state_folder()
        folder.mkdir(exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        with (folder / "models.log").open("ab") as log:
            self._process = subprocess.Popen(
                # -P keeps the working folder off the import path.
                [sys.executable, "-P", "-m", "dispatch.builtin.child", model_id, str(folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_ENVIRONMENT | inherited,
            )
        self.alive = True
        self._model_id = model_id
        self._loop = asyncio.get_running_loop()
        # Empty once the model is ready, or else why it never will be.
        self.loaded: asyncio.Future[str] = self._loop.create_future()
        self._numbers = itertools.count(LOADING + 1)
        self._calls: dict[int, asyncio.Queue[Frame]] = {}
        self._orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        threading.Thread(target=self._write_orders, daemon=True).start()
        threading.Thread(target=self._read_frames, daemon=True).start()

    @contextmanager
    def call(self, body: bytes) -> Iterator[asyncio.Queue[Frame]]:
        """Leaving early stops the model."""
        number = next(self._numbers)
        frames = self._calls[number] = asyncio.Queue()
        self._orders.put(Order(number, body.decode()))
        if not self.alive:
            self._ended()
        try:
            yield frames
        finally:
            del self._calls[number]
            self._orders.put(Order(number, None))

    def stop(self) -> None:
        self.alive = False
        self._orders.put(None)
        self._process.kill()

    async def wait(self) -> None:
        await asyncio.to_thread(self._process.wait)

    def _deliver(self, frame: Frame) -> None:
        if frame.call == LOADING:
            self.loaded.set_result(frame.data)
        elif frame.call in self._calls:
            self._calls[frame.call].put_nowait(frame)

    def _ended(self) -> None:
        self.stop()
        message = (
            f"The process of the built-in model {self._model_id} ended (code {self._process.returncode}). "
            "It may be short of memory; see builtin/models.log in the data folder."
        )
        if not self.loaded.done():
            self.loaded.set_result(message)
        for number, frames in self._calls.items():
            frames.put_nowait(Frame(number, message, 500, last=True))

    def _write_orders(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:  # the reader reports the end
            while order := self._orders.get():
                pipe.write(to_line(order))
                pipe.flush()

    def _read_frames(self) -> None:
        assert self._process.stdout
        with suppress(RuntimeError), self._process.stdout as pipe:  # the loop has closed
            for line in pipe:
                with suppress(msgspec.DecodeError):  # a library's greeting, or a line cut by a crash
                    self._loop.call_soon_threadsafe(self._deliver, msgspec.json.decode(line, type=Frame))
            self._process.wait()
            self._loop.call_soon_threadsafe(self._ended)
