"""Keeps an agent's libraries loaded while its own code is imported again. A process that holds only those is a base.

With fork there is one base, and each import is made in a fork of it. Without, each worker is a base of its own, which
takes the user's code out again after a test.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

from specrunner.load.test import Setup
from specrunner.run.processes.launcher import CannotFork, Process
from specrunner.run.processes.supervisor import Supervisor
from specrunner.worker.protocol import FileUse, ImportStep, Prepare, Report

_MOST_MISSES = 3


class Bases:
    """Those of one setup."""

    def __init__(self, processes: Supervisor, setup: Setup) -> None:
        self._processes, self._setup, self._lock = processes, setup, threading.Lock()
        self.order: Callable[[Process], Prepare] | None = None
        self.are_wanted = self.is_checked = False
        self.files: set[FileUse] = set()
        self._steps: list[ImportStep] = []
        self._unusable: set[str] = set()
        """Modules whose import starts a thread, opens a file or needs a test. The agent imports them itself."""
        self._to_fork: Process | None = None
        self._waiting: deque[Future[Process | None]] = deque()
        self._misses = 0
        """Bases in a row that were of no use."""

    @property
    def are_worth_trying(self) -> bool:
        return self._misses < _MOST_MISSES

    def __bool__(self) -> bool:
        return bool(self._to_fork or self._waiting)

    def take(self, late: list[str]) -> Process | None:
        """A process that waits for the agent's import. `late` are the libraries that tests have imported."""
        if not self._processes.forks:
            with suppress(IndexError):
                while True:
                    if process := self._waiting.popleft().result():
                        return process
            return self._start()
        with self._lock:
            while self.are_worth_trying and (base := self._to_fork or self._start()):
                self._to_fork = base
                try:
                    return self._processes.adopt(base.fork(name for name in late if name not in self._unusable))
                except (CannotFork, OSError, EOFError):
                    # Its forks would die with it, so it stays until the end.
                    self._to_fork, self._misses = None, self._misses + 1
                    self._unusable.update(late)
        return None

    def _start(self) -> Process | None:
        while self.are_wanted and self.are_worth_trying and self.order and (steps := self._steps):
            process = self._processes.start(self._setup)
            order = self.order(process)
            steps = [*steps, replace(steps[-1], modules=list(order.libraries))]
            usable = (replace(each, modules=[m for m in each.modules if m not in self._unusable]) for each in steps)
            report = self._processes.ask(process, "preload", replace(order, steps=tuple(usable)))
            self.files.update(report.files)
            if report.is_fresh:
                process.is_a_base, process.has_imported_libraries = True, False
                return process
            self._processes.kill(process, report)
            self._unusable.update(report.libraries)
            self._misses += 1
        return None

    def accepts(self, report: Report) -> bool:
        """Whether an import in a base went as the last one without did."""
        steps = self._steps
        if report.findings or not (report.steps and steps) or report.steps[-1].variables != steps[-1].variables:
            return False
        known = {name for step in steps for name in step.modules}
        steps[-1:-1] = [step for step in report.steps if not known.issuperset(step.modules)]
        self.is_checked = True
        if self._processes.forks:
            self._misses = 0
        return True

    def learn(self, steps: list[ImportStep], was_refused: bool) -> None:
        """From an import without a base. `was_refused` if it went otherwise in one."""
        self._steps = steps
        if was_refused:
            self._misses, self.is_checked = self._misses + 1, False
            self.drop(has_forks=True)

    def recycle(self, process: Process, last: Report | None) -> None:
        """Without fork, try to make a worker a base again."""
        self.are_wanted = True
        self._in_background(partial(self._unloaded, process, last))

    def fill_up(self, count: int) -> None:
        """Without fork, have so many wait for the next import."""
        self.are_wanted = True
        before = [self._waiting.popleft() if self._waiting else None for _ in range(count)]
        for ready in before:
            self._in_background(partial(self._kept_or_new, ready))

    def _kept_or_new(self, ready: Future[Process | None] | None) -> Process | None:
        return (ready.result() if ready else None) or self._start()

    def _in_background(self, make: Callable[[], Process | None]) -> None:
        self._waiting.append(ready := Future[Process | None]())

        def make_ready() -> None:
            try:
                ready.set_result(make())
            except Exception:
                # Whoever needs a process then starts one, and learns what is wrong.
                ready.set_result(None)

        threading.Thread(target=make_ready, daemon=True).start()

    def _unloaded(self, process: Process, last: Report | None) -> Process | None:
        if process.may_unload and not process.is_dead and self._processes.ask(process, "unload", None).is_fresh:
            self._misses = 0
            return process
        self._processes.kill(process, last)
        # The next base will have the libraries that this one lacked.
        self._misses += process.is_a_base and not process.has_imported_libraries
        return None

    def drop(self, has_forks: bool = False) -> None:
        def kill(ready: Future[Process | None]) -> None:
            if process := ready.result():
                self._processes.kill(process)

        base, self._to_fork = self._to_fork, None
        if base and not has_forks:
            self._processes.kill(base)
        with suppress(IndexError):
            while True:
                self._waiting.popleft().add_done_callback(kill)
