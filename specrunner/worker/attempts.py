"""Connections that were refused outside Python. The main process notes each in a file, which the worker reads."""

import json
import os
import time
from contextlib import suppress

from specrunner.harness.errors import refused_connection
from specrunner.result import Finding

_SECONDS_TO_SETTLE = 2


def is_worker(scratch: str, pid: int) -> bool:
    return os.path.exists(os.path.join(scratch, f"{pid}.out"))


def note_attempt(scratch: str, worker: int, address: str, program: str) -> None:
    with open(os.path.join(scratch, f"{worker}.attempts"), "a", encoding="utf-8") as file:
        print(json.dumps([address, program]), file=file)


def first_attempt(scratch: str, pid: int) -> Finding | None:
    """A worker that has one takes no further test."""
    if not os.access(path := os.path.join(scratch, f"{pid}.attempts"), os.F_OK):
        return None
    with open(path, encoding="utf-8") as file:
        address, program = json.loads(file.readline() or '["an address", ""]')
    return refused_connection(address, f"the program {program}" if program else "the agent")


def let_children_settle() -> None:
    """A program that the agent did not wait for may be about to connect."""
    import psutil

    deadline, quiet = time.monotonic() + _SECONDS_TO_SETTLE, 0
    while quiet < 3 and time.monotonic() < deadline:
        with suppress(psutil.Error):
            # One that has ended counts, as the list may have been made just before it started another.
            if not (states := {child.status() for child in psutil.Process().children(recursive=True)}):
                return
            quiet = 0 if states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP} else quiet + 1
        time.sleep(0.01)
