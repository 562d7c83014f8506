"""What happened in the test that is running, and what went wrong around it.

Agents swallow exceptions, so a fault is written down before it is raised, and the verdict is taken from here.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from specrunner.harness.keys import Key
from specrunner.harness.ordering import Branch
from specrunner.result import Finding, Kind
from specrunner.transcript import ToolOutline, ToolRun


class StopTest(BaseException):
    """Stops the agent after a fault. Not an Exception, so that retries do not sit it out."""


class EventLog:
    """The events of the current turn, and the faults of the whole test."""

    def __init__(self, announce: Callable[[str], None], root: Branch | None = None) -> None:
        """`announce` is told what the agent is about to do, in case its process does not survive it."""
        self.announce, self.root = announce, root or Branch()
        self.faults: list[Finding] = []
        self.is_stopped = False
        self.events: list[tuple[Key, Any]] = []
        self.inner_runs: list[tuple[Key, ToolRun]] = []
        self.edges: set[tuple[str, str]] = set()
        self.paused_nodes: dict[str, str] = {}
        """By the id of each pause."""
        self.known_tools: dict[str, None] = {}
        self.offered: dict[str, ToolOutline] = {}
        self.start_clock()

    def start_clock(self) -> None:
        self._started = time.perf_counter()

    def now(self) -> float:
        """Seconds since the test began, on the agent's clock."""
        return round(time.perf_counter() - self._started, 6)

    def note(self, finding: Finding, kind: Kind = "fault") -> None:
        if not any((each.cause, each.at) == (finding.cause, finding.at) for each in self.faults):
            self.faults.append(replace(finding, kind=kind))

    def note_stop(self, finding: Finding, kind: Kind = "fault") -> None:
        """Only the first is kept: what goes wrong after it follows from it."""
        if not self.is_stopped:
            self.is_stopped = True
            self.note(finding, kind)

    def stop(self, finding: Finding, kind: Kind = "fault") -> NoReturn:
        self.note_stop(finding, kind)
        raise StopTest(finding.cause)

    def take_events(self) -> list[tuple[Key, Any]]:
        events, self.events = self.events, []
        return sorted(events, key=lambda event: event[0])
