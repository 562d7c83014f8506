"""What was refused outside a worker's own Python. Whoever refuses it notes it in a file, which the worker reads."""

import os
import pickle
import time
from contextlib import suppress
from dataclasses import replace

from specrunner import seccomp
from specrunner.harness.errors import refused_connection
from specrunner.result import Finding

_SECONDS_TO_SETTLE = 2


def is_worker(scratch: str, pid: int) -> bool:
    return os.path.exists(os.path.join(scratch, f"{pid}.out"))


def note_attempt(scratch: str, worker: int, finding: Finding) -> None:
    with open(os.path.join(scratch, f"{worker}.attempts"), "ab") as file:
        file.write(pickle.dumps(finding if finding.kind == "error" else replace(finding, kind="fault")))


def first_attempt(scratch: str, pid: int) -> Finding | None:
    """A worker that has one takes no further test."""
    if not os.access(path := os.path.join(scratch, f"{pid}.attempts"), os.F_OK):
        return None
    with open(path, "rb") as file:
        noted = file.read()
    return pickle.loads(noted) if noted else replace(refused_connection("an address"), kind="fault")


def give_roots(scratch: str, roots: tuple[list[str], str, str]) -> None:
    """Tell the main process which folders hold the user's files. It looks for them while they are being written."""
    with open(path := os.path.join(scratch, f"{os.getpid()}.new"), "wb") as file:
        pickle.dump(roots, file)
    os.replace(path, os.path.join(scratch, f"{os.getpid()}.roots"))


def take_roots(scratch: str, host: int) -> tuple[list[str], str, str] | None:
    with suppress(FileNotFoundError), open(path := os.path.join(scratch, f"{host}.roots"), "rb") as file:
        os.remove(path)
        roots: tuple[list[str], str, str] = pickle.load(file)
        return roots
    return None


def let_children_settle() -> None:
    """A program that the agent did not wait for may be about to connect."""
    import psutil

    deadline, quiet = time.monotonic() + _SECONDS_TO_SETTLE, 0
    while quiet < 3 and time.monotonic() < deadline:
        # One that waits for the main process only seems to be at rest.
        seccomp.wait_for_answers()
        with suppress(psutil.Error):
            # One that has ended counts, as the list may have been made just before it started another.
            if not (states := {child.status() for child in psutil.Process().children(recursive=True)}):
                return
            quiet = 0 if states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP} else quiet + 1
        time.sleep(0.01)
