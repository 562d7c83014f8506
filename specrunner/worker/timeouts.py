"""How the main process gets the attention of a worker whose test hangs."""

import _thread
import math
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from specrunner.intercept import waiting


def when_asked(answer: Callable[[Any], None], asked: Connection | None) -> None:
    """`answer` gets the frame of the main thread. Without a connection to be asked on, a signal asks."""
    if asked is None:
        signal.signal(signal.SIGUSR1, lambda number, frame: answer(frame))
        return
    main = threading.get_ident()

    def listen() -> None:
        with suppress(OSError, EOFError):
            asked.recv()
            answer(sys._current_frames()[main])

    # A thread that `threading` does not list, and that never keeps the clock from skipping a wait.
    waiting.waits[_thread.start_new_thread(listen, ())] = waiting.Wait(math.inf, lambda: False)
