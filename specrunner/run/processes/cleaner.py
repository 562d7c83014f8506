"""A small process that ends all the others of a run when the main process has ended, even if that was killed.

macOS cannot tie a process to its parent. So each process of the run inherits a variable, and is found by it.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_VARIABLE = "SPECRUNNER_RUN"
_MOST_ROUNDS = 10


def start_cleaner(scratch: str) -> "Popen[bytes]":
    """It sets to work when its input is closed."""
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-P", __file__, scratch]
    cleaner = Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    os.environ[_VARIABLE] = scratch
    return cleaner


def _clean_up(scratch: str) -> None:
    import psutil

    sys.stdin.read()
    # One may start another while they are being listed.
    for _ in range(_MOST_ROUNDS):
        marked = [
            each for each in psutil.process_iter(["environ"]) if (each.info["environ"] or {}).get(_VARIABLE) == scratch
        ]
        if not marked:
            break
        for process in marked:
            with suppress(psutil.Error, OSError):
                # A program may have dropped the variable, or macOS may not show it.
                for each in [*process.children(recursive=True), process]:
                    with suppress(OSError):
                        os.killpg(each.pid, signal.SIGKILL)
                    with suppress(psutil.Error):
                        each.kill()
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _clean_up(sys.argv[1])
