"""Starts worker processes. The first one imports the agent's framework while the main process reads the specs."""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from specrunner.patches import PatchFailed
from specrunner.run.processes.cleaner import start_cleaner
from specrunner.usage import what_ran_out
from specrunner.worker import entry, lifetime

START_METHOD = "SPECRUNNER_START_METHOD"

# A warm-up costs about as much as it saves this many workers, and most agents never need so many.
_FORKS_BEFORE_WARM_UP = 10
_SECONDS_TO_DIE = 1


class Broken(Exception):
    """specrunner itself cannot go on."""


def cannot_start(error: OSError) -> Broken:
    return Broken(f"A worker process could not be started: {what_ran_out(error)}")


class CannotFork(Exception):
    """A library that it has just imported started a thread or opened a file, which a copy would lack or share."""


class Process:
    """A worker process, as the main process holds it."""

    def __init__(self, connection: Connection, pid: int, parent: "Process | None" = None, spawned: Any = None) -> None:
        self.connection, self.pid = connection, pid
        self.questions: Connection | None = None
        """Where there are no signals, a thread of the worker listens to this."""
        self._parent, self._spawned = parent, spawned
        self._lock = threading.Lock()
        self._ended: list[int] = []
        self._preloaded: set[str] = set()
        self._forks = 0
        self._is_ready = parent is not None
        self.is_dead = self.is_a_base = self.may_unload = self.has_imported_libraries = False
        self.proxy_port: int | None = parent.proxy_port if parent else None

    def receive(self) -> Any:
        if isinstance(message := self.connection.recv(), PatchFailed):
            raise Broken(str(message))
        if isinstance(message, OSError):
            raise cannot_start(message)
        return message

    def wait_until_ready(self) -> None:
        if not self._is_ready:
            self.receive()
            self._is_ready = True

    def fork(self, libraries: Iterable[str], may_warm_up: bool = False) -> "Process":
        """A copy of this process, made after it has imported these libraries too."""
        from multiprocessing.reduction import send_handle

        try:
            ours, theirs = multiprocessing.Pipe()
        except OSError as error:
            raise cannot_start(error) from None
        with self._lock, theirs:
            self.wait_until_ready()
            new = [name for name in libraries if name not in self._preloaded]
            self._preloaded.update(new)
            ended, self._ended = self._ended, []
            self._forks += 1
            warms_up = may_warm_up and self._forks == _FORKS_BEFORE_WARM_UP
            self.connection.send(("fork", (new, warms_up, ended)))
            send_handle(self.connection, theirs.fileno(), self.pid)
            if (pid := self.receive()) is None:
                raise CannotFork
            return Process(ours, pid, self)

    def ask_where(self) -> None:
        """Have a hung worker report where it stands."""
        if self.questions:
            self.questions.send(None)
        else:
            os.kill(self.pid, signal.SIGUSR1)

    def kill(self, with_descendants: bool = False) -> None:
        if not self.is_dead:
            self.is_dead = True
            lifetime.kill(self.pid, with_descendants)

    def release(self) -> None:
        """Have a killed process cleared away, some time later."""
        self.connection.close()
        if self._parent:
            with self._parent._lock:
                self._parent._ended.append(self.pid)

    def exit_code(self) -> int | None:
        """Have a killed process cleared away now. The code is negative for a signal."""
        self.connection.close()
        if self._spawned:
            self._spawned.join()
            return self._spawned.exitcode  # type: ignore[no-any-return]
        with suppress(OSError, EOFError):
            if self._parent:
                with self._parent._lock:
                    self._parent.connection.send(("reap", self.pid))
                    return self._parent.connection.recv()  # type: ignore[no-any-return]
        return None


class Launcher:
    """The source of new processes. Make it before any thread is started."""

    def __init__(self, targets: tuple[str, ...] = ()) -> None:
        """`targets` are the specs or the agent that the command names."""
        self._targets = targets
        # Fork is safe on Linux only. Elsewhere each worker is a new interpreter.
        self.forks = os.environ.get(START_METHOD, "fork" if sys.platform == "linux" else "spawn") != "spawn"
        self.scratch = tempfile.mkdtemp(prefix="specrunner-")
        self._owns_all_children = lifetime.adopt_orphans()
        lifetime.take_descendants_along()
        self._cleaner = None if self.forks or sys.platform == "win32" else start_cleaner(self.scratch)
        self._first = self._fork_root() if self.forks else self._spawn()
        self._spare = [] if self.forks else [self._first]

    def _fork_root(self) -> Process:
        ours, theirs = multiprocessing.Pipe()
        parent = os.getpid()
        if not (pid := os.fork()):
            ours.close()
            entry.main(theirs, self.scratch, parent, self._targets)
        theirs.close()
        return Process(ours, pid)

    def _spawn(self) -> Process:
        ours, theirs = multiprocessing.Pipe()
        heard, asked = (None, None) if hasattr(signal, "SIGUSR1") else multiprocessing.Pipe(duplex=False)
        # Linux ties a child to the thread that started it, so a spawned worker cannot follow its parent in death.
        arguments = (theirs, self.scratch, None, self._targets, heard)
        process = multiprocessing.get_context("spawn").Process(target=entry.main, args=arguments)
        process.start()
        theirs.close()
        assert process.pid
        started = Process(ours, process.pid, spawned=process)
        started.questions = asked
        return started

    def start(self, libraries: Iterable[str]) -> Process:
        """A process that has no agent yet. Call wait_until_ready on it."""
        if self.forks:
            return self._first.fork(libraries)
        with suppress(IndexError):
            return self._spare.pop()
        return self._spawn()

    def stop(self) -> None:
        self._first.kill()

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *raised: object) -> None:
        self.stop()
        if self._cleaner:
            self._cleaner.communicate()
        # Windows does not remove a file that a dying process still holds.
        for process in multiprocessing.active_children():
            process.join(_SECONDS_TO_DIE)
        if self._owns_all_children:
            lifetime.wait_for_children()
        shutil.rmtree(self.scratch, ignore_errors=True)
