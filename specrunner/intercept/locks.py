"""Locks that tell when a thread waits for them. Python's own are written in C, and cannot be patched."""

import _thread
import sys
import threading
from typing import Any

from specrunner.intercept import waiting
from specrunner.intercept.callers import is_users_frame
from specrunner.intercept.waits import acquire


class _LockType(type):
    """It lets `threading.Lock` stand for both kinds of lock."""

    def __call__(cls) -> Any:
        return super().__call__() if is_users_frame(sys._getframe(1)) else _thread.allocate_lock()

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _thread.LockType) or super().__instancecheck__(instance)


class Lock(metaclass=_LockType):
    """A lock of the user's own code, which may sleep while it holds one. Libraries get the faster, real kind."""

    # The check for what a test leaves behind looks into that module's objects, and not into ours.
    __module__ = "threading"

    def __init__(self) -> None:
        self._lock, self._is_held = _thread.allocate_lock(), False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        is_acquired = self._lock.acquire(False)
        if blocking and not is_acquired:
            limit = None if timeout == -1 else timeout
            is_acquired = waiting.wait(lambda most: acquire(self._lock, most), limit, lambda: not self._is_held)
        if is_acquired:
            self._is_held = True
        return is_acquired

    def release(self) -> None:
        self._is_held = False
        self._lock.release()

    def locked(self) -> bool:
        return self._lock.locked()

    __enter__ = acquire

    def __exit__(self, *raised: object) -> None:
        self.release()


def _reentrant_lock() -> Any:
    if not is_users_frame(sys._getframe(1)):
        return _thread.RLock()
    lock = vars(threading)["_PyRLock"]()
    lock._block = type.__call__(Lock)
    return lock


def patch_locks(original: Any) -> None:
    vars(threading).update(Lock=Lock, RLock=_reentrant_lock)
