"""The test that is running in this process. A process global, as a context variable is lost in an agent's threads."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NoReturn
from urllib.parse import urlsplit

from specrunner.harness import lanes
from specrunner.harness.exchange import Answerer
from specrunner.harness.http_mocks import HttpMocks
from specrunner.harness.ledger import Halt, Ledger
from specrunner.harness.mutation import Mutation
from specrunner.harness.script import Script
from specrunner.harness.tool_mocks import ToolMocks
from specrunner.result import Finding
from specrunner.spec.test import Plan

if TYPE_CHECKING:
    from specrunner.harness.recorder import Recorder
    from specrunner.harness.replay import Replay
    from specrunner.spec.recording import Recording

Mode = Literal["replay", "live", "record"]


@dataclass(frozen=True, slots=True)
class Conditions:
    """How one test is to be run. `mode` matters only to a test that needs a real model."""

    name: str
    timeout: float
    mode: Mode = "replay"
    recording: "Recording | None" = None
    mutation: Mutation | None = None
    keeps_transcript: bool = False


class Session:
    def __init__(self, plan: Plan, conditions: Conditions, announce: Callable[[str], None]) -> None:
        self.plan, self.conditions = plan, conditions
        self.ledger = Ledger(announce)
        self.is_live = plan.live and conditions.mode != "replay"
        self.touched_world = False
        self.real_tools: frozenset[str] = frozenset()
        self.output_tools: frozenset[str] = frozenset()
        self.real_calls = 0
        self.tokens: Counter[str] = Counter()
        self.script = Script(plan, self.ledger)
        self.tool_mocks = ToolMocks(plan, self.ledger)
        recording = conditions.recording
        self.http_mocks = HttpMocks(plan.http_mocks, recording.http_mocks if recording else [], self.ledger)
        self.replays: dict[str, Replay] = self._replays(recording) if recording else {}
        self.recorder: Recorder | None = None
        if conditions.mode == "record" and plan.needs_real_model:
            from specrunner.harness import recorder, volatile

            self.recorder = recorder.Recorder(volatile.Volatile(plan.replay_ignore))

    def _replays(self, recording: "Recording") -> "dict[str, Replay]":
        from specrunner.harness.replay import Replay
        from specrunner.harness.volatile import Volatile

        lenient, strict = Volatile(self.plan.replay_ignore), Volatile(self.plan.replay_ignore, dates=False)
        return {
            "agent": Replay(recording.responses if self.plan.live else [], "the agent's model", lenient, self.ledger),
            "user": Replay(recording.user, "the simulated user", lenient, self.ledger),
            "judge": Replay(recording.judge, "the judge", strict, self.ledger),
        }

    @property
    def stand_in(self) -> Answerer:
        """What answers for the agent's model when it does not run live."""
        return self.replays["agent"] if self.plan.live and self.replays else self.script

    def reachable_hosts(self) -> list[str]:
        from urllib.request import getproxies

        # A request through a proxy has been held to allow_hosts by its URL before it gets this far.
        proxies = [urlsplit(url).netloc.rpartition("@")[2] for name, url in getproxies().items() if name != "no"]
        return [*self.plan.allow_hosts, *filter(None, proxies)] if self.plan.allow_hosts else []

    def refuse_request(self, finding: Finding) -> NoReturn:
        self.ledger.halt(finding, "stale" if self.plan.live and self.replays else "fault")


running: Session | None = None


def begin(session: Session | None) -> None:
    global running
    running = session
    lanes.start_over()


def current() -> Session:
    """For the seams. A thread that outlives its test is stopped here, and never reaches a real model or service."""
    if running is None:
        raise Halt("no test is running")
    running.touched_world = True
    return running
