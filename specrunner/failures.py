"""The findings that other code must tell apart. It does so by their type, and never by their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from specrunner.result import Finding
from specrunner.transcript import FoundDocument, Raised


@dataclass(frozen=True, slots=True)
class Crash(Finding):
    """An exception that no check expects. `raised` is None where specrunner itself refused to go on."""

    raised: Raised | None = None


class LoadFailure(Crash):
    """The agent, a tool or a mock cannot be imported or built."""


class ModelUnavailable(LoadFailure):
    """A real model lacks its key or its package."""


class LacksMemory(Crash):
    """The test or the graph's own code needs a checkpointer or a store that the graph does not have."""


@dataclass(frozen=True, slots=True)
class StoreRefusal(Crash):
    """The agent gave its store a value that is no mapping."""

    namespace: tuple[str, ...] = ()
    key: str = ""


class NetworkAttempt(Finding):
    """A request or a connection that no mock answers."""


@dataclass(frozen=True, slots=True)
class PrebuiltIndex(Finding):
    """A made-up vector was sent to an index of real ones. `example` is a document that it holds."""

    example: FoundDocument | None = None


@dataclass(frozen=True, slots=True)
class NeedsRequest(Finding):
    """A web app is named with no request. `guesses` are those that its routes suggest, the likeliest first."""

    guesses: Sequence[dict[str, Any]] = ()


class ScriptMisfit(Finding):
    """The agent asked its model more or less often than the script says. A check may show why."""


@dataclass(frozen=True, slots=True)
class SnapshotTaken(Finding):
    """The run differs from its snapshot. The main process, which has that, says how."""

    entries: Sequence[tuple[str, str]] = ()


class SideEffect(Finding):
    """The agent was about to start a program, or to change a file that is not private to the test."""


class OwnFault(Finding):
    """Something went wrong in specrunner, and not in the agent or the spec."""


class NotObserved(Finding):
    """A check needs something that cannot be seen in this kind of agent."""


class Timeout(Finding):
    """The test was still running when its time was up."""
