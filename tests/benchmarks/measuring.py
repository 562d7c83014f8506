"""Times whole processes, taking turns so that a change in the machine's load falls on all alike."""

import statistics
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.support.project import COMMAND

SPECRUNNER = COMMAND
PYTHON = [sys.executable]
# These plugins are here for specrunner and its own tests. A team's pytest would not load them.
_UNUSED = [f"-pno:{name}" for name in ("hypothesispytest", "syrupy", "time_machine")]
PYTEST = [*PYTHON, "-m", "pytest", "-q", "--junitxml=pytest.xml", *_UNUSED]


def run(project, command, env=None, code=0):
    started = time.perf_counter()
    finished = subprocess.run(command, cwd=project.folder, env=project.env | (env or {}), capture_output=True)
    seconds = time.perf_counter() - started
    assert finished.returncode == code, (finished.stdout + finished.stderr).decode()[-3000:]
    return seconds


def medians(project, commands, rounds, warms_up=True):
    """`commands` maps a name to the arguments of `run`. A first, uncounted round fills the bytecode caches."""
    times = {name: [] for name in commands}
    for _ in range(rounds + 1 if warms_up else rounds):
        for name, arguments in commands.items():
            times[name].append(run(project, *arguments))
    return {name: statistics.median(each[-rounds:]) for name, each in times.items()}


def compared(title, times):
    for name, seconds in times.items():
        yield title, name, f"{seconds:.2f} s", f"{seconds / times['specrunner']:.2f}x"


def peak_megabytes(project, command, env=None):
    """The most that the process and all its descendants held at once. Shared pages count once (PSS)."""
    peak = 0
    with psutil.Popen(command, cwd=project.folder, env=project.env | (env or {}), stdout=subprocess.DEVNULL) as top:
        while top.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in [top, *top.children(recursive=True)]))
            time.sleep(0.1)
    assert top.returncode == 0
    return peak / 1e6
