"""The process that holds one model: `python -m dispatch.builtin.child MODEL STATE_FOLDER`.

It listens on no port. Orders come on standard input, and the end of that input ends the process, so it cannot
outlive its parent however that dies.
"""

import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import msgspec

from dispatch.builtin.frames import LOADING, Frame, Order, to_line
from dispatch.builtin.generation import Model
from dispatch.builtin.weights import find_weights


class Child:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._writing = threading.Lock()
        self._wanted: set[int] = set()
        self._model: Model

    def load(self, model_id: str, state_folder: Path) -> None:
        step = "download"
        try:
            folder = find_weights(model_id, state_folder)
            step = "load"
            self._model = Model(folder)
        except BaseException as error:  # a panic in Rust is not an Exception
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            self._send(Frame(LOADING, f"Could not {step} the built-in model {model_id}: {cause}", 500))
        else:
            self._send(Frame(LOADING))

    def obey(self, order: Order) -> None:
        if order.body is None:
            self._wanted.discard(order.call)
        else:
            self._wanted.add(order.call)
            threading.Thread(target=self._answer, args=(order.call, order.body)).start()

    def _answer(self, call: int, body: str) -> None:
        ending = Frame(call, last=True)
        try:
            with closing(self._model.answer(body)) as pieces:
                for piece in pieces:
                    if call not in self._wanted:
                        break
                    self._send(Frame(call, piece))
        except BaseException as error:
            ending = Frame(call, str(error), 400 if isinstance(error, ValueError) else 500, last=True)
        self._wanted.discard(call)
        self._send(ending)

    def _send(self, frame: Frame) -> None:
        with self._writing:
            self._output.write(to_line(frame))
            self._output.flush()


def main(model_id: str, state_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent lets calls in flight finish
    child = Child(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # mistralrs logs to standard output
    try:
        threading.Thread(target=child.load, args=(model_id, Path(state_folder))).start()
        for line in sys.stdin.buffer:
            child.obey(msgspec.json.decode(line, type=Order))
    finally:
        os._exit(0)  # without waiting for a download or an answer


if __name__ == "__main__":
    main(*sys.argv[1:])
