"""What the main process and its workers say to each other."""

from dataclasses import dataclass, field
from typing import Any

from specrunner.harness.probe import Probe
from specrunner.harness.session import ReplayDetails, RunOptions
from specrunner.load.test import Setup
from specrunner.result import Finding, Metrics
from specrunner.transcript import Frame, Outline, Transcript, Verdict


@dataclass(frozen=True, slots=True)
class Job:
    """One test to play, or a `probe` of its agent, or only a look at whether its real models can be built."""

    plan: bytes
    options: RunOptions
    outlines: bool = False
    only_checks_models: bool = False
    probe: Probe | None = None


@dataclass(frozen=True, slots=True)
class Prepare:
    """Import the agent, in the world of this job. Answered by a Report."""

    setup: Setup
    job: Job
    traces: bool = False
    watches_files: bool = False


@dataclass(slots=True)
class Report:
    """How a job, or an import, went.

    `is_fresh` says that the process can take another job or, after an import, be forked. `libraries` and `files` are
    what it has imported and read since its last report. `depends_on_test` is set by an import that used a mock, a
    model or the network, and so holds for one test alone.
    """

    findings: tuple[Finding, ...] = ()
    score: float | None = None
    seconds: float = 0
    output: str = ""
    verdicts: tuple[Verdict, ...] = ()
    metrics: Metrics | None = None
    transcript: Transcript | None = None
    outline: Outline | None = None
    recording: dict[str, Any] | None = None
    played: ReplayDetails | None = None
    is_fresh: bool = False
    depends_on_test: bool = False
    started_a_process: bool = False
    is_our_fault: bool = False
    libraries: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


def timeout_finding(seconds: float, doing: str, frames: tuple[Frame, ...] = ()) -> Finding:
    cause = f"the test ran past its timeout of {seconds:g} s {doing}".rstrip()
    return Finding(cause, ("timeout",), hint="If it needs longer, raise timeout.", kind="error", frames=frames)
