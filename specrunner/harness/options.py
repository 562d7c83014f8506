"""How a test is to be run, beyond what its spec says."""

from dataclasses import dataclass
from typing import Literal

from specrunner.harness.mutation import Mutation
from specrunner.spec.recording import Recording

Mode = Literal["replay", "live", "record"]


@dataclass(frozen=True, slots=True)
class RunOptions:
    """The options of one run of one test."""

    name: str
    timeout: float
    mode: Mode = "replay"
    """It matters only to a test that needs a real model."""
    recording: Recording | None = None
    mutation: Mutation | None = None
    keeps_transcript: bool = False
    """Whether a test that passes reports its transcript too."""
    is_being_frozen: bool = False
    snapshot: str | None = None
    """The digest of the test's snapshot, and empty if it has none yet."""
