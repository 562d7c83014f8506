"""Makes a process ready for an agent's import, once, however often that agent is then imported in it or its forks."""

import os
import sys
import threading
from collections.abc import Callable
from datetime import datetime

from specrunner.adapters.registry import Adapters
from specrunner.harness.project import find_project
from specrunner.intercept import audit, clock, environment
from specrunner.worker import file_uses
from specrunner.worker.protocol import Prepare
from specrunner.worker.recorded_import import RecordedImport
from specrunner.worker.seal import Seal

_MOST_FILES_TRIED = 128


class Preparation:
    """The project of an agent, with the environment and the patches that its setup asks for."""

    def __init__(self, order: Prepare, scratch: str, adapters: Adapters, install: Callable[[str], None]) -> None:
        self._order, self._scratch, self._install = order, scratch, install
        if order.watches_files:
            # Bytecode is trusted by size and whole seconds, which a quick edit can leave as they were.
            sys.dont_write_bytecode = True
            file_uses.ignore(scratch)
            install("watch")
        self.project = find_project(order.setup)
        environment.prepare(order.setup, self.project, order.traces)
        adapters.set_tracing(order.traces)
        if not order.setup.live:
            install("offline")
        install("process")
        install("clock")
        if order.setup.is_recorded:
            install("randomness")
        self.seal: Seal | None = None
        self.recorded: RecordedImport | None = None

    def begin_import(self) -> None:
        setup = self._order.setup
        self.recorded = RecordedImport(setup) if setup.is_recorded else None
        now = datetime.fromisoformat(setup.now) if setup.now else None
        clock.begin_import(self.recorded.moment if self.recorded else now)
        if self.seal:
            self.seal.begin_import()
        else:
            self.seal = Seal(self._order, self.project, self._scratch, self._install)
            self.project.enter(setup.pythonpath)


def is_self_contained(handles_before: int) -> bool:
    """A fork would lack its parent's threads, and share each file's position and each socket with its twins."""
    return threading.active_count() == 1 and open_handles() == handles_before and not audit.started_a_process


def open_handles() -> int:
    if os.path.isdir("/dev/fd") and sys.platform != "win32":
        return len(os.listdir("/dev/fd"))
    return sum(map(_is_open, range(_MOST_FILES_TRIED)))


def _is_open(descriptor: int) -> bool:
    try:
        os.get_inheritable(descriptor)
    except OSError:
        return False
    return True
