"""How tests came out. Every report is made from this alone."""

from dataclasses import dataclass, field, replace
from typing import Literal

from specrunner.phrasing import shell_word
from specrunner.source import Place
from specrunner.transcript import Frame, Transcript, Verdict
from specrunner.tree import KeyPath

Outcome = Literal["passed", "failed", "error", "invalid", "skipped", "not_run"]
Kind = Literal["check", "aftermath", "fault", "stale", "error"]
WHOLE_RUN = "specrunner"
"""Stands for the file of a result that belongs to no spec, such as a gate over all tests."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong."""

    cause: str
    at: KeyPath = ()
    """The path of keys to it in the test."""
    expected: str | None = None
    actual: str | None = None
    hint: str = ""
    kind: Kind = "check"
    """A `check` does not hold, or does not in the `aftermath` of a run that was cut short; the script, a mock or the
    network guard found a `fault`; the recording is `stale`; the test could not be carried out, an `error`."""
    frames: tuple[Frame, ...] = ()
    place: Place | None = None
    change: str = ""
    """Findings that share it are one change to the agent, seen by several tests."""

    def under(self, *path: str | int, lead: str = "") -> "Finding":
        return replace(self, at=(*path, *self.at), cause=lead + self.cause)


@dataclass(frozen=True, slots=True)
class Gate:
    """A pass rate that `size` tests must reach together."""

    file: str
    name: str
    threshold: str
    """An exact fraction, such as `9/10`."""
    size: int
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """Which test this is."""

    file: str
    name: str
    parent: str = ""
    """Its name in the file."""
    line: int = 1
    tags: tuple[str, ...] = ()
    agent: str = ""
    row: str | None = None
    trial: str | None = None
    """The repeats of one row share it."""
    gates: tuple[Gate, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}"

    def command(self, *options: str) -> str:
        """The command that runs this test, or the whole file for a gate or an invalid spec."""
        target = self.id if self.parent else self.file
        return " ".join(["specrunner", shell_word(f"./{target}" if target.startswith("-") else target), *options])


@dataclass(frozen=True, slots=True)
class Metrics:
    """What a test did and spent."""

    turns: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    tool_calls_by_tool: dict[str, int] = field(default_factory=dict)
    tool_errors: int = 0
    loops: int = 0
    tokens: dict[str, int] = field(default_factory=dict)
    """By who spent them: agent, user or judge."""
    model_source: Literal["script", "recording", "live"] = "script"
    """Where the replies came from."""


class RecordedNote(str):
    """The note of a test whose recording this run wrote."""

    LEAD = "Recorded in "
    UNTRIED = ". Not replayed yet, as that would have used a host in allow_hosts again."


@dataclass(frozen=True, slots=True)
class Result:
    """How one test or gate came out."""

    case: Case
    outcome: Outcome
    findings: tuple[Finding, ...] = ()
    note: str = ""
    tolerated: bool = False
    """It failed, and every gate over it is met."""
    score: float | None = None
    """The share of checks met."""
    seconds: float = 0
    output: str = ""
    verdicts: tuple[Verdict, ...] = ()
    metrics: Metrics | None = None
    transcript: Transcript | None = None

    @property
    def status(self) -> Literal["passed", "failed", "error", "skipped"]:
        """The outcome as CI servers count it."""
        if self.tolerated or self.outcome == "not_run":
            return "skipped"
        return "error" if self.outcome == "invalid" else self.outcome

    @property
    def label(self) -> str:
        return "tolerated" if self.tolerated else self.outcome

    @property
    def lacks_recording(self) -> bool:
        """Whether it is skipped for want of a recording. A test that its author skips has no metrics."""
        return self.outcome == "skipped" and self.metrics is not None and not self.findings

    @property
    def is_known_bug(self) -> bool:
        return self.outcome == "skipped" and bool(self.findings)

    @property
    def is_red(self) -> bool:
        return self.status in ("failed", "error")


@dataclass(frozen=True, slots=True)
class AgentCoverage:
    """Each part of an agent, and whether a test reached it. An edge is written `from -> to`."""

    agent: str
    tools: dict[str, bool]
    nodes: dict[str, bool]
    edges: dict[str, bool]

    @property
    def parts(self) -> dict[str, dict[str, bool]]:
        return {"tool": self.tools, "node": self.nodes, "edge": self.edges}


@dataclass(frozen=True, slots=True)
class Shard:
    """Part `number` of `count` of a suite."""

    number: int
    count: int
    suite: str
    """A digest of all the tests that were shared out."""


@dataclass(frozen=True, slots=True)
class Run:
    """A whole run."""

    version: Literal[1]
    specrunner: str
    started: str
    seconds: float
    tests: tuple[Result, ...]
    gates: tuple[Result, ...] = ()
    """A result for each pass-rate or coverage gate."""
    coverage: tuple[AgentCoverage, ...] = ()
    shard: Shard | None = None
    junit_file_attribute: bool = True

    @property
    def results(self) -> tuple[Result, ...]:
        return self.tests + self.gates

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.is_red]


def outcome_of(findings: tuple[Finding, ...]) -> Outcome:
    if any(finding.kind == "error" for finding in findings):
        return "error"
    return "failed" if findings else "passed"
