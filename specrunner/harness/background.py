"""Work that the agent's own code starts and does not wait for, such as an audit request sent from a thread."""

import asyncio
import sys
import threading
import time
from typing import Any

from specrunner.harness import session
from specrunner.harness.user_code import is_users_file

# Long enough for work whose services are mocked. A loop that never ends costs this once.
LONGEST_WAIT = 2.0


def note(work: Any) -> None:
    """Take a thread, future or task, if it was the user's code that called the patch."""
    frame: Any = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("specrunner."):
        frame = frame.f_back
    if session.running and is_users_file(frame.f_code.co_filename):
        session.running.background.append(work)


async def wait(started: list[Any], in_loop: bool) -> None:
    """Let it finish within its turn, so that checks see what it did, on every run."""
    deadline = time.monotonic() + LONGEST_WAIT
    while any(map(_is_running, list(started))) and time.monotonic() < deadline:
        if in_loop:
            await asyncio.sleep(0.002)
        else:
            time.sleep(0.002)


def _is_running(work: Any) -> bool:
    if isinstance(work, threading.Thread):
        return work.is_alive()
    return not work.done() and (not asyncio.isfuture(work) or work.get_loop().is_running())
