"""Makes sure that no process outlives the run."""

import os
import signal
import struct
import sys
import time
from contextlib import suppress

_DIE_WITH_PARENT, _ADOPT_ORPHANS = 1, 36
_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_SECONDS_TO_END = 0.1


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def take_descendants_along() -> None:
    """On Windows: when this process ends, in whatever way, so does every process that it has started since."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        # Only this process holds the job, and Windows ends all its members when that handle is closed.
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = struct.pack("16xI124x" if sys.maxsize > 2**32 else "16xI92x", _KILL_ON_JOB_CLOSE)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))


def adopt_orphans() -> bool:
    """Unless a shell has left this process children of its own, such as a `tee`, which are not ours to end."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        _prctl(_ADOPT_ORPHANS, 1)
        return True
    except AttributeError:
        pass
    return False


def detach(parent: int | None) -> None:
    """In a new worker: start a process group, out of the reach of Ctrl-C, and follow `parent` in death."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if hasattr(os, "setsid"):
        os.setsid()
        # So that a program that leaves its parent can still be traced to its test.
        _prctl(_ADOPT_ORPHANS, 1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        take_descendants_along()
    if parent:
        _prctl(_DIE_WITH_PARENT, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)


def kill(pid: int, with_descendants: bool) -> None:
    """Its group, or on Windows its job, goes with it. Those that have left the group take a slow search."""
    if with_descendants:
        _kill_descendants(pid)
    with suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    with suppress(OSError, AttributeError):
        os.killpg(pid, signal.SIGKILL)


def _kill_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def wait_for_children() -> None:
    """Wait for the processes that were killed, and kill any that a tool left running."""
    for _ in range(10):
        deadline = time.monotonic() + _SECONDS_TO_END
        try:
            while time.monotonic() < deadline:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(0.001)
        except ChildProcessError:
            return
        _kill_descendants(os.getpid())
