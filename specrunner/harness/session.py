"""The test that is running in this process. A process global, as a context variable is lost in an agent's threads."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from specrunner.harness import ordering
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.http_mocks import HttpMocks, unmocked
from specrunner.harness.model.exchange import Answerer
from specrunner.harness.model.script import Script
from specrunner.harness.mutation import Mutation
from specrunner.harness.tools.mocks import ToolMocks
from specrunner.spec.test import Plan
from specrunner.spec.world import HttpMock
from specrunner.transcript import Frame, HttpRequest, Transcript

if TYPE_CHECKING:
    from specrunner.harness.recording.http import ReplayedHttp
    from specrunner.harness.recording.recorder import Recorder
    from specrunner.harness.recording.replay import Replay
    from specrunner.spec.recording import Recording

Mode = Literal["replay", "live", "record"]


@dataclass(frozen=True, slots=True)
class RunOptions:
    """How one test is to be run. `mode` matters only to a test that needs a real model."""

    name: str
    timeout: float
    mode: Mode = "replay"
    recording: "Recording | None" = None
    mutation: Mutation | None = None
    keeps_transcript: bool = False
    is_being_frozen: bool = False


@dataclass(frozen=True, slots=True)
class ReplayDetails:
    """A replay in enough detail to write it down as a script.

    `spoken` has the simulated user's turns as they would be typed. `answered` has each call to the agent's model with
    the index of its recorded response.
    """

    turns: tuple[Transcript, ...]
    spoken: tuple[dict[str, Any], ...]
    answered: tuple[tuple[ordering.Key, int], ...]


class Session:
    def __init__(self, plan: Plan, options: RunOptions, announce: Callable[[str], None]) -> None:
        self.plan, self.options = plan, options
        self.log = EventLog(announce)
        self.is_live = plan.live and options.mode != "replay"
        self.depends_on_test = False
        self.real_tools: frozenset[str] = frozenset()
        self.output_tools: frozenset[str] = frozenset()
        self.real_calls = itertools.count(1)
        self.tokens: Counter[str] = Counter()
        self.spoken: list[dict[str, Any]] = []
        self.script = Script(plan, self.log)
        self.tool_mocks = ToolMocks(plan, self.log)
        recording = options.recording
        self.http_mocks = HttpMocks(plan.http_mocks, self.log)
        self.replayed_http: ReplayedHttp | None = None
        self.replays: dict[str, Replay] = self._replays(recording) if recording else {}
        self.recorder: Recorder | None = None
        if options.mode == "record" and plan.needs_real_model:
            from specrunner.harness.recording import normalizer, recorder

            self.recorder = recorder.Recorder(normalizer.Normalizer(plan.replay_ignore))

    def _replays(self, recording: "Recording") -> "dict[str, Replay]":
        from specrunner.harness.recording.http import ReplayedHttp
        from specrunner.harness.recording.normalizer import Normalizer
        from specrunner.harness.recording.replay import Replay

        normalizer, log, live = Normalizer(self.plan.replay_ignore), self.log, self.plan.live
        self.replayed_http = ReplayedHttp(recording.http_mocks, normalizer, log) if live else None
        responses = recording.responses if live else []
        return {
            "agent": Replay(responses, "the agent's model", normalizer, log, self.replayed_http),
            "user": Replay(recording.user, "the simulated user", normalizer, log),
            "judge": Replay(recording.judge, "the judge", normalizer, log, minds_dates=True),
        }

    @property
    def stand_in(self) -> Answerer:
        """What answers for the agent's model when it does not run live."""
        return self.replays["agent"] if self.plan.live and self.replays else self.script

    def played(self, turns: list[Transcript]) -> ReplayDetails | None:
        if not self.options.is_being_frozen:
            return None
        return ReplayDetails(tuple(turns), tuple(self.spoken), tuple(sorted(self.replays["agent"].answered)))

    def answer_request(self, request: HttpRequest, key: ordering.Key, is_allowed: bool) -> HttpMock | None:
        """The mock or the recorded answer for a request, or None if it is to go out."""
        replayed = self.replayed_http
        mock = self.http_mocks.answer(request, key) or (replayed.answer(request) if replayed else None)
        if not (mock or is_allowed or self.is_live):
            self.refuse(request)
        return mock

    def refuse(self, request: HttpRequest, frames: tuple[Frame, ...] = ()) -> NoReturn:
        finding = self.replayed_http.difference(request) if self.replayed_http else unmocked(request)
        for near_miss in self.http_mocks.near_miss(request):
            self.log.note(near_miss)
        self.log.stop(replace(finding, frames=frames), "stale" if self.replayed_http else "fault")


running: Session | None = None


def begin(session: Session | None) -> None:
    global running
    running = session
    ordering.start_over()


def current() -> Session:
    """For the seams. A thread that outlives its test is stopped here, and never reaches a real model or service."""
    if running is None:
        raise StopTest("no test is running")
    running.depends_on_test = True
    return running
