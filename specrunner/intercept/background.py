"""Follows work that the agent's own code starts and does not wait for, such as an audit request sent from a thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from specrunner.harness import session
from specrunner.harness.event_log import StopTest
from specrunner.harness.session import Session
from specrunner.harness.started_work import is_running
from specrunner.harness.user_code import is_users_file
from specrunner.intercept import agent_time, waiting
from specrunner.intercept.callers import caller

FOLLOWED_FOR = 300
"""Seconds of the agent's clock."""
# Work that really takes time may be a server that never ends. Every test pays for a thread that the import started.
_REAL_SECONDS, _REAL_SECONDS_FOR_OLDER = 10.0, 2.0
_IS_USERS = "_specrunner_is_users"


def note(work: Any) -> bool:
    """Take a thread, future, task or timer, if it was the user's code that called the patch."""
    frame = caller()
    if not (session.running and is_users_file(frame.f_code.co_filename)):
        return False
    coroutine = work.get_coro() if isinstance(work, asyncio.Task) else None
    session.running.started.add(work, (frame.f_code, frame.f_lineno, getattr(coroutine, "cr_code", None)))
    if isinstance(work, threading.Thread):
        setattr(work, _IS_USERS, True)
    return True


def start(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    note(work := original(*args, **kwargs))
    return work


def noting_errors(run: Callable[[], None]) -> Callable[[], None]:
    def run_and_note() -> None:
        try:
            run()
        except StopTest:
            # Its fault is in the log, and a traceback would bury what the agent printed.
            pass
        except Exception as error:
            if session.running:
                session.running.started.note_error(error)
            raise

    return run_and_note


def in_callback(original: Any, loop: Any, context: dict[str, Any]) -> None:
    """An event loop only logs the error of a callback."""
    callback = getattr(context.get("handle"), "_callback", None)
    code = getattr(getattr(callback, "func", callback), "__code__", None)
    if session.running and code and is_users_file(code.co_filename):
        session.running.started.note_error(context["exception"])
    original(loop, context)


async def follow(running: Session, real_seconds_left: float, is_last_turn: bool, in_loop: bool) -> None:
    """Let the work finish within its turn, so that checks see what it did, on every run."""
    if threading.active_count() == 1 and not any(map(is_running, running.started.of_turn)):
        return
    follower = _Follower(running, min(_REAL_SECONDS, real_seconds_left / 2), is_last_turn)
    # Asked again in the loop, where a timer that has just ended has also run, and may have started more.
    while follower.has_work():
        if in_loop:
            with ThreadPoolExecutor(1) as pool:
                await asyncio.get_running_loop().run_in_executor(pool, follower.follow)
        else:
            follower.follow()


class _Follower:
    """The wait for background work after one turn.

    Threads from the import or from an earlier turn may have been handed a job. Their timers are followed only after the
    last turn, or a sweeper would put five minutes between any two turns.
    """

    def __init__(self, running: Session, real_seconds: float, is_last_turn: bool) -> None:
        self._running, self._is_last_turn, self._is_over = running, is_last_turn, False
        self._started, self._real_seconds = agent_time.real_seconds(), real_seconds
        self._deadline = agent_time.seconds() + FOLLOWED_FOR

    def has_work(self) -> bool:
        return not (self._is_over or self._running.log.is_stopped) and (self._has_new_work() or self._has_older_work())

    def _has_new_work(self) -> bool:
        return any(map(is_running, list(self._running.started.of_turn)))

    def _has_older_work(self) -> bool:
        # One that has never been seen to wait is most likely a server, which listens on a socket.
        threads = (each.ident for each in threading.enumerate() if hasattr(each, _IS_USERS))
        return not waiting.have_waited.isdisjoint(threads) or bool(self._running.started.unfinished())

    def follow(self) -> None:
        thread = threading.get_ident()
        try:
            while self.has_work():
                is_new = self._has_new_work()
                limit = self._real_seconds if is_new else min(self._real_seconds, _REAL_SECONDS_FOR_OLDER)
                real_left = self._started + limit - agent_time.real_seconds()
                waiting.waits[thread] = own = self._wait(is_new, real_left)
                # The clock is not moved to the deadline: nothing would happen on the way.
                self._is_over = (real_left <= 0 and not (is_new and self._hurry())) or waiting.is_next(own)
                if not self._is_over:
                    agent_time.real_sleep(waiting.pause_since(self._started))
        finally:
            waiting.waits.pop(thread, None)
            self._running.skips_every_wait = False

    def _hurry(self) -> bool:
        """What goes on outside has had its time. Timers that are still to come must not go unseen."""
        if self._running.is_live or self._running.skips_every_wait or not waiting.why_real(0):
            return False
        self._running.skips_every_wait, self._started = True, agent_time.real_seconds()
        self._real_seconds /= 2
        return True

    def _wait(self, is_new: bool, real_left: float) -> waiting.Wait:
        deadline = self._deadline if is_new or self._is_last_turn else agent_time.seconds()
        if self._running.is_live or (self._running.uses_real_service and not is_new):
            deadline = min(deadline, agent_time.seconds() + real_left)
        return waiting.Wait(deadline, lambda: not self.has_work() or self._has_new_work() != is_new)
