"""Puts the agent's clock in the place of Python's, for the import and for each test."""

import os
import queue
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from specrunner.harness import session
from specrunner.harness.gateways.live import is_own_call
from specrunner.intercept import agent_time, waiting, waits
from specrunner.intercept.imports import before_import

real_seconds = agent_time.real_seconds

_starts_at: float | None = None
_skipped_by_import = 0.0


def begin_import(now: datetime | None) -> None:
    """All the tests of one import have the same `now`."""
    global _starts_at
    waiting.free_in_process, _starts_at = os.getpid(), agent_time.enter_zone(now) if now else None
    if _starts_at is not None:
        # It stands still, or a test would begin before a time that the import has read.
        agent_time.set_date(_starts_at, ticks=False)


def begin_test() -> None:
    global _skipped_by_import
    waiting.free_in_process = os.getpid()
    _skipped_by_import = agent_time.skipped
    if _starts_at is not None or _skipped_by_import:
        agent_time.use_real_date()
        agent_time.set_date((time.time() if _starts_at is None else _starts_at) + _skipped_by_import)


def end() -> None:
    """After each test, and after libraries were imported ahead of the agent."""
    waiting.free_in_process = None
    agent_time.use_real_date()
    agent_time.restore_zone()
    # Time cannot go back for a thread that is waiting. The process then counts as changed, and is replaced.
    if threading.active_count() == 1:
        agent_time.skipped = _skipped_by_import


def connect(original: Any, *args: Any) -> Any:
    if (running := session.running) and running.plan.allow_hosts and not is_own_call.get():
        running.uses_real_service = waiting.has_connected = True
    return original(*args)


class _Builtin:
    """A function of the module `time`. Unlike one written in Python, it does not become a method in a class."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.__module__, self.__name__, self.__qualname__, self._function = "time", name, name, function

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    def __reduce__(self) -> str:
        return self.__name__


def patch_time(sleep: Any) -> None:
    """time-machine sets the date. It leaves alone the clocks that measure how long something takes."""
    before_import("time_machine", agent_time.import_time_machine)
    ahead = time.monotonic() - real_seconds()
    functions: dict[str, Callable[..., Any]] = {
        "sleep": partial(waits.sleep, sleep),
        "perf_counter": agent_time.seconds,
        "perf_counter_ns": lambda: int(agent_time.seconds() * 1e9),
        "monotonic": lambda: agent_time.seconds() + ahead,
        "monotonic_ns": lambda: int((agent_time.seconds() + ahead) * 1e9),
    }
    vars(time).update({name: _Builtin(name, function) for name, function in functions.items()})
    vars(threading)["_time"] = vars(queue)["time"] = time.monotonic


def in_real_time(original: Any, /, *args: Any) -> Any:
    """For a deadline that native code will hold against the machine's clock."""
    token = is_own_call.set(True)
    try:
        return original(*args)
    finally:
        is_own_call.reset(token)
