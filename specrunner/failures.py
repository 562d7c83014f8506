"""The findings that other code must tell apart. It does so by their type, and never by their words."""

from dataclasses import dataclass

from specrunner.result import Finding
from specrunner.transcript import Raised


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


class NetworkAttempt(Finding):
    """A request or a connection that no mock answers."""


class OwnFault(Finding):
    """Something went wrong in specrunner, and not in the agent or the spec."""


class NotObserved(Finding):
    """A check needs something that cannot be seen in this kind of agent."""


class Timeout(Finding):
    """The test was still running when its time was up."""
