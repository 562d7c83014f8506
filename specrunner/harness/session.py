"""The test that is running in this process. A process global, as a context variable is lost in an agent's threads."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from types import FunctionType
from typing import Any, Protocol

from specrunner.harness import ordering
from specrunner.harness.embedded import EmbeddedTexts, has_an_unseen_index
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.keys import Key
from specrunner.harness.mocks.http import HttpMocks
from specrunner.harness.mocks.retrievers import RetrieverMocks
from specrunner.harness.mocks.tools import ToolMocks
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.script import Script
from specrunner.harness.options import RunOptions
from specrunner.harness.parts import Parts
from specrunner.harness.recording.comparison import normalizers
from specrunner.harness.recording.http import ReplayedHttp
from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.recording.recorder import Recorder
from specrunner.harness.recording.replay import Replay
from specrunner.harness.started_work import StartedWork
from specrunner.signals import Signal
from specrunner.spec.real_models import Models, RealModel
from specrunner.spec.recording import Recording
from specrunner.spec.test import Plan
from specrunner.spec.web import WebAgent


class Frameworks(Protocol):
    """What the harness must ask the adapters."""

    def is_pause(self, error: BaseException) -> bool: ...

    def connect(self, model: RealModel, request: Request, schema: dict[str, Any]) -> Callable[[], Reply]:
        """A function that asks the judge's or the simulated user's model for data."""

    def connect_in_place(self, model: RealModel, request: Request) -> Callable[[], Reply]:
        """A function that asks this model in place of the one that the agent's request is for."""

    def has_tool(self, name: str) -> bool: ...


class Session:
    """All the state of one test. Nothing else in the harness outlasts a call, so a new session is a full reset."""

    def __init__(self, plan: Plan, options: RunOptions, frameworks: Frameworks, log: EventLog) -> None:
        self.plan, self.options, self.frameworks = plan, options, frameworks
        self.log = log
        self.is_live = plan.live and options.mode != "replay"
        self.depends_on_test = False
        """Whether a model, a mock or the network was used. An import that did so is good for this test alone."""
        self.uses_real_service = self.skips_every_wait = False
        self.started = StartedWork(log)
        self.cleanup, self.lock = ExitStack(), threading.Lock()
        self.adapter_cache: dict[Any, Any] = {}
        self.provider_memory: dict[str, Any] = {}
        self.failed_requests: dict[object, tuple[float, Any]] = {}
        """What an SDK gets when it tries one again."""
        self.traces: list[bytes] = []
        self.has_unseen_tools = False
        self.parts = Parts()
        self.unwatched_functions: dict[str, FunctionType] = {}
        self.running_tools: dict[Key, Any] = {}
        self.real_calls = itertools.count(1)
        self.tokens: Counter[str] = Counter()
        self.script = Script(plan, log)
        self.tool_mocks, self.http_mocks = ToolMocks(plan, log), HttpMocks(plan.http_mocks, log)
        self.retriever_mocks, self.embedded = RetrieverMocks(plan.retriever_mocks, log), EmbeddedTexts()
        self.has_seen_a_search = False
        self.replayed_http: ReplayedHttp | None = None
        self.replays: dict[str, Replay] = {}
        """By role: agent, user and judge."""
        self.made = MadeIds()
        if options.recording:
            self._replay(options.recording)
        self.recorder = Recorder(plan, self.made) if options.mode == "record" and plan.needs_real_model else None

    def _replay(self, recording: Recording) -> None:
        log, models = self.log, self.plan.models or Models()
        self.normalizer, of_judge = normalizers(recording, self.plan, self.made, log.now)
        if self.plan.live:
            self.replayed_http = ReplayedHttp(recording.http_mocks, self.normalizer, log)
            self.replays["agent"] = Replay(recording.responses, "agent", models.agent, self.normalizer, log)
        self.replays["user"] = Replay(recording.user, "user", models.user, self.normalizer, log)
        self.replays["judge"] = Replay(recording.judge, "judge", models.judge, of_judge, log)

    def set_agent(self, parts: Parts) -> None:
        self.parts, self.unwatched_functions = parts, dict(parts.functions)
        self.embedded.begin_turns()
        self.log.known_tools.update(dict.fromkeys([*parts.tools, *parts.other_tools]))

    def signals(self, declared: frozenset[Signal]) -> frozenset[Signal]:
        """What an agent declares that it shows, put right by what the test knows."""
        unseen = {Signal.TOOL_RUNS: self.has_unseen_tools, Signal.RESPONSE: not isinstance(self.plan.agent, WebAgent)}
        unseen[Signal.RETRIEVALS] = not self.has_seen_a_search and has_an_unseen_index()
        seen = declared if self.plan.deployed_at else declared | {Signal.REQUESTS}
        return seen.difference(each for each, is_unseen in unseen.items() if is_unseen)

    def note_races(self) -> None:
        order_has_changed = self.log.root.timeline.review()
        self.script.entries.check_for_late_races(order_has_changed)
        self.http_mocks.entries.check_for_late_races(order_has_changed)
        self.retriever_mocks.entries.check_for_late_races(order_has_changed)
        for entries in self.tool_mocks.by_key.values():
            entries.check_for_late_races(order_has_changed)

    def note_unused(self) -> None:
        """Whatever was set up for the test and never asked for."""
        for finding in (*self.tool_mocks.unused(), *self.http_mocks.unused(), *self.retriever_mocks.unused()):
            self.log.note(finding)
        self.script.finish()
        for replay in (*self.replays.values(), self.replayed_http):
            if replay:
                replay.finish()


running: Session | None = None


def begin(session: Session | None) -> None:
    global running
    running = session


def current() -> Session:
    """For the gateways. A thread that outlives its test is stopped here, and never reaches a real model or service."""
    if running is None:
        raise StopTest("no test is running")
    running.depends_on_test = True
    return running


def current_branch() -> ordering.Branch:
    return ordering.current(running.log.root if running else ordering.Branch())
