"""Makes waiting free: when every thread waits, the one whose time ends first moves the clock there.

A thread that is not listed here is at work, whatever it does. So what is not understood costs time, and is never cut
short.
"""

import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from specrunner.harness import session
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.gateways.live import is_own_call
from specrunner.intercept import agent_time

# Between two looks at the other threads, in real seconds. The longer a wait has lasted, the longer the pause.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.00005, 0.01
# An agent that sleeps for ever must not reach dates that Python cannot hold.
_MOST_SKIPPED = 100 * 365 * 86_400
# How long an agent may go on waiting after its test was stopped, in seconds of its clock.
_SECONDS_TO_END = 30
_LONGEST_UNCHECKED = 300
T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Wait:
    """What one thread is waiting for."""

    deadline: float
    can_go_on: Callable[[], bool]
    """Whether it has what it waits for. This must stay true until the thread has woken, however late that is."""


waits: dict[int, Wait] = {}
"""By the id of the thread."""
have_waited: set[int | None] = set()
has_connected = False
"""The next test could use such a connection unnoticed, so it gets a new process."""
free_in_process: int | None = None
"""The id of the process that is running a test. In a process that the agent forks, time is real."""


@dataclass(slots=True)
class _Watch:
    """The thread that runs a test."""

    thread: int
    log: EventLog
    deadline: float = math.inf

    def end_if_hung(self) -> None:
        """A fault may have ended the very worker that it waits for, at one go or by asking again and again."""
        if self.log.is_stopped:
            self.deadline = min(self.deadline, agent_time.seconds() + _SECONDS_TO_END)
        if self.log.faults and free_in_process == os.getpid():
            seen = waits.copy()
            is_late = agent_time.seconds() > self.deadline
            if (is_late or all(each.deadline == math.inf for each in seen.values())) and _are_all_idle(seen):
                self.log.is_stopped = True
                raise StopTest(self.log.faults[0].cause)


_watch: _Watch | None = None


@contextmanager
def ending_if_hung(log: EventLog) -> Iterator[None]:
    """Inside, this thread is stopped if the test has failed and nothing is left to wait for."""
    global _watch
    _watch = _Watch(threading.get_ident(), log)
    try:
        yield
    finally:
        _watch = None


def wait(block: Callable[[float | None], T], timeout: float | None, can_go_on: Callable[[], bool]) -> T:
    """`block` really waits for at most so many seconds, and returns something true if what it waits for came."""
    thread = threading.get_ident()
    # A signal handler or a finalizer may wait in the middle of another wait. A thread pool often waits for 0 s.
    if thread in waits or timeout == 0 or is_own_call.get():
        return block(timeout)
    waits[thread] = own = Wait(math.inf if timeout is None else agent_time.seconds() + timeout, can_go_on)
    have_waited.add(thread)
    try:
        watch = _watch if _watch and _watch.thread == thread else None
        if timeout is None and not watch:
            return block(None)
        started = agent_time.real_seconds()
        while True:
            if watch:
                watch.end_if_hung()
            if timeout is not None and is_next(own) and _may_skip(own.deadline - agent_time.seconds()):
                agent_time.skip_to(own.deadline)
            left = own.deadline - agent_time.seconds()
            pause = _LONGEST_PAUSE if timeout is None else pause_since(started)
            if (result := block(max(0, min(left, pause)))) or left <= 0:
                return result
    finally:
        del waits[thread]


def pause_since(started: float) -> float:
    return min(_LONGEST_PAUSE, _SHORTEST_PAUSE + (agent_time.real_seconds() - started) / 10)


def is_next(own: Wait) -> bool:
    """Whether nothing can happen in this process before this wait's time is up."""
    seen = waits.copy()
    return min(seen.values(), key=lambda each: each.deadline) is own and _are_all_idle(seen)


def _are_all_idle(seen: dict[int, Wait]) -> bool:
    # The first has the threads that have yet to start, and the second those that `threading` did not start.
    threads = threading.enumerate()
    if not seen.keys() >= {*(each.ident for each in threads), *sys._current_frames()}:
        return False
    if any(each.can_go_on() for each in seen.values()) or _native_code_runs({each.native_id for each in threads}):
        return False
    # Otherwise a thread woke meanwhile, and may have woken one that had been looked at.
    return waits == seen


def _may_skip(seconds: float) -> bool:
    return 0 < seconds < _MOST_SKIPPED - agent_time.skipped and free_in_process == os.getpid() and not why_real(seconds)


def why_real(seconds: float) -> str | None:
    """Why a wait is not skipped. A thread may be asking between its sleeps about what goes on outside the process."""
    if (running := session.running) and running.is_live:
        return "the agent runs live"
    if running and running.skips_every_wait:
        return None
    if running and running.uses_real_service:
        return "the agent has used a real service"
    if seconds > _LONGEST_UNCHECKED and running and not running.plan.is_about_time:
        return "five minutes in which nothing happens count as a hang, unless the test has now, delay or seconds"
    if hasattr(signal, "getitimer") and signal.getitimer(signal.ITIMER_REAL)[0]:
        return "the agent has set an alarm signal"
    return "a child process is running" if has_a_child() else None


def has_a_child() -> bool:
    # This is quick, but tells nothing of the others once one child has ended.
    if hasattr(os, "waitid"):
        try:
            if os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
                return True
        except ChildProcessError:
            return False
    import psutil

    try:
        return any(child.status() != psutil.STATUS_ZOMBIE for child in psutil.Process().children())
    except psutil.Error:
        return True


def _native_code_runs(python_threads: set[int | None]) -> bool:
    """A library may compute in threads that Python does not know. Only Linux shows them."""
    if sys.platform != "linux":
        return False
    # After a fork, Python still has its parent's id for the main thread.
    for thread in set(map(int, os.listdir("/proc/self/task"))) - python_threads - {os.getpid()}:
        with suppress(OSError), open(f"/proc/self/task/{thread}/stat", "rb") as status:
            if status.read().rpartition(b") ")[2].startswith((b"R", b"D")):
                return True
    return False
