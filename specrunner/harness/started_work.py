"""The threads, futures, tasks and callbacks that the agent's own code has started, and the errors that they lose."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from specrunner.harness import errors
from specrunner.harness.event_log import EventLog
from specrunner.result import Finding

_ASKED_FOR = "_specrunner_asked_for"


class StartedWork:
    """What one test has started."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self.of_turn: list[Any] = []
        self._futures: list[tuple[Any, object]] = []

    def add(self, work: Any, origin: object) -> None:
        """Futures of one `origin` were started by the same line, to run the same code."""
        self.of_turn.append(work)
        if hasattr(work, "done"):
            self._futures.append((work, origin))

    def unfinished(self) -> list[Any]:
        return [future for future, _ in self._futures if is_running(future)]

    def note_error(self, error: BaseException) -> None:
        if isinstance(error, Exception) and not self._log.is_stopped:
            raised = errors.describe(error)
            hint = "No code waits for this work, so in production the error would only be logged."
            self._log.note(Finding(f"background work raised {raised}", hint=hint, frames=raised.frames))

    def note_lost_errors(self) -> None:
        """At the end of the test, as a later turn may still ask for a result."""
        failed = list(self._failed())
        # A loop over futures ends at the first error, and that one speaks for the others.
        handled = {origin for _, origin, is_seen in failed if is_seen}
        for error, origin, _ in failed:
            if origin not in handled:
                self.note_error(error)

    def _failed(self) -> Iterator[tuple[BaseException, object, bool]]:
        for future, origin in list(self._futures):
            # asyncio keeps its own note of whether anyone has seen the error.
            is_seen = hasattr(future, _ASKED_FOR) or not getattr(future, "_log_traceback", True)
            if future.done() and not future.cancelled() and (error := future.exception()):
                yield error, origin, is_seen


def asked_for(*futures: object) -> None:
    """The agent waits for these or reads them, so what becomes of their errors is its own choice."""
    for future in futures:
        with suppress(AttributeError):
            setattr(future, _ASKED_FOR, True)


def is_running(work: Any) -> bool:
    if isinstance(work, threading.Thread):
        return work in threading.enumerate()
    if isinstance(work, asyncio.TimerHandle):
        timer: Any = work
        return bool(timer._scheduled and not timer.cancelled() and timer._loop.is_running())
    return not work.done() and (not asyncio.isfuture(work) or work.get_loop().is_running())
