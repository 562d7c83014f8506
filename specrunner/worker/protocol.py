"""What the main process and its workers say to each other."""

from dataclasses import dataclass, field
from typing import Any, Literal

from specrunner.failures import Timeout
from specrunner.harness.keys import Key
from specrunner.harness.options import RunOptions
from specrunner.harness.probe import Probe
from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.timeline import Timeline
from specrunner.load.test import Setup
from specrunner.result import Finding, Metrics
from specrunner.transcript import Frame, Outline, Transcript, Verdict

Use = Literal["read", "written", "listed", "probed"]
FileUse = tuple[str, Use]
"""A path, and what the agent did with it. To probe is to ask whether it is there."""


@dataclass(frozen=True, slots=True)
class Job:
    """One test to run, or a `probe` of its agent, or only a look at whether its real models can be built."""

    plan: bytes
    options: RunOptions
    outlines: bool = False
    only_checks_models: bool = False
    probe: Probe | None = None


@dataclass(frozen=True, slots=True)
class ImportStep:
    """Libraries that were imported one after another, with what they could read at that time."""

    modules: list[str]
    variables: dict[str, str]
    path: list[str]


@dataclass(frozen=True, slots=True)
class Prepare:
    """An order to import the agent, or only its libraries, with the mocks of this job in place."""

    setup: Setup
    job: Job
    traces: bool = False
    watches_files: bool = False
    proxy_port: int | None = None
    """It is set where the kernel does not guard the network."""
    libraries: tuple[str, ...] = ()
    """Those that earlier tests imported late."""
    restores: bool = False
    """Whether to undo what is left behind, as a new process would be slow."""
    steps: tuple[ImportStep, ...] = ()
    """The libraries to import ahead of the agent."""
    checks_order: bool = False
    """Whether to make sure that it made no difference to import them ahead."""


@dataclass(frozen=True, slots=True)
class ReplayDetails:
    """A replay in enough detail to write it down as a script."""

    turns: tuple[Transcript, ...]
    spoken: tuple[dict[str, Any], ...]
    """The simulated user's turns, as they would be typed."""
    answered: tuple[tuple[Key, int], ...]
    """Each call to the agent's model, with the index of its recorded response."""
    timeline: Timeline
    made: MadeIds


@dataclass(slots=True)
class Report:
    """How a job, or an import, went."""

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
    ran_to_its_end: bool = False
    """Whether the checks saw a whole conversation."""
    traces: tuple[bytes, ...] = ()
    """The requests with traces that LangSmith's clients made, which only the main process may send."""
    is_fresh: bool = False
    """Whether the process can take another job or, after an import, be forked."""
    may_unload: bool = False
    """Whether it is worth trying to take the user's code out of the process, so as to import it again."""
    steps: list[ImportStep] = field(default_factory=list)
    """Of an import. There are none if its libraries must not be imported ahead."""
    depends_on_test: bool = False
    """Whether an import used a mock, a model or the network."""
    started_a_process: bool = False
    libraries: list[str] = field(default_factory=list)
    """Those imported since the last report."""
    files: list[FileUse] = field(default_factory=list)
    """The user's files that were used since the last report, if they are being watched."""


def timeout_finding(seconds: float, doing: str, frames: tuple[Frame, ...] = ()) -> Finding:
    cause = f"the test ran past its timeout of {seconds:g} s {doing}".rstrip()
    return Timeout(cause, ("timeout",), hint="If it needs longer, raise timeout.", kind="error", frames=frames)
