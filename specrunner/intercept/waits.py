"""Each way in which a thread or an event loop waits, told to `waiting.py`."""

import _thread
import asyncio
import queue
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from specrunner.intercept import waiting


def sleep(original: Any, seconds: Any, /) -> None:
    if seconds > 0:
        waiting.wait(original, float(seconds), lambda: False)
    else:
        original(seconds)


def acquire(lock: Any, timeout: float | None) -> Any:
    return lock.acquire(True, -1 if timeout is None else max(timeout, 0))


def on_condition(original: Any, condition: Any, timeout: float | None = None) -> Any:
    """Events, queues, futures, semaphores, barriers and timers all wait here.

    It does what the original does. That cannot be called for one short time after another, as it would miss a notice.
    """
    if not condition._is_owned():
        return original(condition, timeout)
    (waiter := _thread.allocate_lock()).acquire()
    condition._waiters.append(waiter)
    saved, is_notified = condition._release_save(), False
    try:
        is_notified = waiting.wait(
            lambda most: acquire(waiter, most), timeout, lambda: waiter not in condition._waiters
        )
        return is_notified
    finally:
        condition._acquire_restore(saved)
        if not is_notified:
            with suppress(ValueError):
                condition._waiters.remove(waiter)


def join(original: Any, thread: threading.Thread, timeout: float | None = None) -> None:
    def block(most: float | None) -> bool:
        original(thread, most)
        return not thread.is_alive()

    waiting.wait(block, timeout, lambda: thread not in threading.enumerate())


def in_loop(original: Any, selector: Any, timeout: float | None = None) -> Any:
    loop: Any = asyncio._get_running_loop()
    if timeout == 0 or not (hasattr(loop, "_selector") and loop._selector is selector):
        return original(selector, timeout)
    # A loop has one socket of its own, by which other threads wake it. Any other may bring something at any time.
    watched = selector.get_map() if hasattr(selector, "get_map") else selector._cache
    if len(watched) > 1:
        return original(selector, timeout)
    return waiting.wait(lambda most: original(selector, most), timeout, lambda: bool(loop._ready))


def patch_simple_queue(simple: Any) -> None:
    """The threads of a pool wait here. The class is written in C, so only a subclass can be patched."""

    class SimpleQueue(simple):  # type: ignore[misc]
        __module__ = "queue"

        def __new__(cls, *args: Any, **kwargs: Any) -> Any:
            made = simple.__new__(cls, *args, **kwargs)
            # The queue itself is empty a moment before the thread that took the item stops counting as waiting.
            made._untaken = deque()
            return made

        def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
            self._untaken.append(None)
            simple.put(self, item)

        def get(self, block: bool = True, timeout: float | None = None) -> Any:
            taken = waiting.wait(self._take, timeout, lambda: bool(self._untaken)) if block else self._take(0)
            if not taken:
                raise queue.Empty
            self._untaken.pop()
            return taken[0]

        def _take(self, most: float | None) -> list[Any]:
            try:
                return [simple.get(self, True, most)]
            except queue.Empty:
                return []

        def put_nowait(self, item: Any) -> None:
            SimpleQueue.put(self, item)

        def get_nowait(self) -> Any:
            return SimpleQueue.get(self, False)

    vars(queue)["SimpleQueue"] = SimpleQueue
