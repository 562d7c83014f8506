"""Marks for tests that cannot work on every operating system."""

import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
SPAWN = {"SPECRUNNER_START_METHOD": "spawn"}


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def only_on(system, reason):
    return pytest.mark.skipif(sys.platform != system, reason=reason)


needs_a_shell = not_on_windows("It needs a POSIX shell, or symbolic links.")
needs_signals = not_on_windows("Windows cannot send a signal to one process.")
with_fork = only_on("linux", "Workers are forked on Linux only.")
START_METHODS = pytest.mark.parametrize("start", [pytest.param({}, marks=with_fork), SPAWN], ids=["fork", "spawn"])
