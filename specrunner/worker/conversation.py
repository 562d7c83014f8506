"""Plays a test's turns against an agent, and keeps a transcript of each."""

import itertools
import re
import time
from dataclasses import replace
from typing import Any

from specrunner.adapters.base import Agent, Driver, Mismatch
from specrunner.adapters.wrapping import start_driver
from specrunner.checks import CHECKS
from specrunner.failures import Crash
from specrunner.harness import errors
from specrunner.harness.event_log import StopTest
from specrunner.harness.roles.user import UserPlayer
from specrunner.harness.session import Session
from specrunner.intercept import agent_time, background
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.spec.test import Turn
from specrunner.transcript import (
    Ending,
    HttpRequest,
    Message,
    ModelCall,
    NodeRun,
    Retrieval,
    ThreadTurn,
    ToolRun,
    Transcript,
    common_start,
)
from specrunner.tree import KeyPath
from specrunner.worker import pauses

_AT_THE_END = frozenset((Signal.STATE, Signal.STORE, Signal.PAUSES, Signal.NODES))
_JOINED = ("model_calls", "tool_runs", "inner_runs", "edges", "app_responses", "retrievals", "thread_turns")
_OF_A_MODEL = re.compile(r"(/completions|/v1/responses|/v1/messages|[gG]enerateContent|/converse(-stream)?|/api/chat)$")
_FOR_A_MODEL = re.compile(r'"(model|contents|messages)":')


class Conversation:
    """The turns of one test."""

    _agent: Agent
    _driver: Driver

    def __init__(self, session: Session) -> None:
        self.session = session
        self.turns: list[Transcript] = []
        self.as_answered: list[Transcript] = []
        """The turns, without the pauses that the agent's own code has turned into an answer."""
        self.threads: list[str] = []
        self.clock_readings: list[tuple[float, float]] = []
        """The agent's date and time at the start and the end of each turn."""
        self.observed: list[frozenset[Signal]] = []
        """What could be seen of each turn."""
        self.checked_at_once: dict[KeyPath, list[Finding]] = {}
        """By the place of each check that could not wait for the end of the test."""
        self.user = UserPlayer(session, session.plan.user) if session.plan.user else None
        self.ended: Ending | None = None
        self.crash: Finding | None = None
        """An error that no check expects."""
        self._raised_for_test: Transcript | None = None
        self._thread = "main"
        self._last_of_thread: dict[str, Transcript] = {}
        self._known_nodes: dict[str, None] = {}
        self._edited: dict[int, Message] = {}
        self._set_at: dict[object, KeyPath] = {}
        """The turn that last set the context, and the config."""
        self._answered_from = 0
        self._in_progress: tuple[Turn, float] | None = None
        self._answered_at: float | None = None
        self._real_deadline = agent_time.real_seconds() + session.options.timeout

    @property
    def is_cut_short(self) -> bool:
        return self.session.log.is_stopped or self.crash is not None

    async def play(self, agent: Agent, is_async: bool) -> None:
        plan = self.session.plan
        self.session.set_agent(agent.parts)
        self._agent, self._is_async, self._known_nodes = agent, is_async, dict.fromkeys(agent.nodes)
        self._driver = start_driver(agent, plan, self.session.options.name, is_async)
        turns = [Turn.model_construct(input=plan.args)] if plan.tool else plan.fixed_turns()
        for index, turn in enumerate(turns):
            await self._play_turn(turn, ("turns", index) if plan.turns else (), may_be_last=index == len(turns) - 1)
            if self.is_cut_short:
                return
        if self.user:
            await self._let_the_user_speak(self.user)
        self.session.started.note_lost_errors()

    async def _let_the_user_speak(self, user: UserPlayer) -> None:
        session, recording = self.session, self.session.options.recording
        while not self.is_cut_short and self.ended is None:
            replayed_to_the_end = recording and recording.out_of_time and not session.replays["user"].remaining
            if replayed_to_the_end or agent_time.real_seconds() > self._real_deadline:
                self.ended = "timeout"
            elif isinstance(turn := user.next_turn(self.as_answered), Turn):
                await self._play_turn(turn, ("user",), may_be_last=True)
            else:
                self.ended = turn
        if session.recorder:
            session.recorder.out_of_time = self.ended == "timeout"

    async def _play_turn(self, turn: Turn, at: KeyPath, may_be_last: bool) -> None:
        session, error = self.session, None
        self._thread = thread = turn.thread or self._thread
        session.script.begin_turn(len(self.turns))
        self._take_settings(turn, at)
        if turn.now:
            agent_time.set_to(turn.now)
        began = time.time()
        self._in_progress, self._answered_at, session.started.of_turn = (turn, session.log.now()), None, []
        try:
            if not turn.is_resume:
                await self._driver.send(turn.input, thread, (*at, "args" if session.plan.tool else "input"))
            else:
                waiting = self._last_of_thread.get(thread, Transcript()).pauses
                await self._driver.resume(pauses.answers(turn, waiting, at, session.log), thread)
        except StopTest:
            pass
        except Mismatch as mismatch:
            place = mismatch.finding.at
            place = (*self._set_at.get(place[0], ()), *place) if place else place
            session.log.note_stop(replace(mismatch.finding, at=place), mismatch.finding.kind)
        except BaseException as raised:
            error = raised
        self._answered_at = session.log.now()
        await background.follow(session, self._real_deadline - agent_time.real_seconds(), may_be_last, self._is_async)
        self.clock_readings.append((began, time.time()))
        session.note_races()
        self.end_turn(error)
        for name, expected in (turn.expect or {}).items():
            if CHECKS[name].looks_at_once:
                self.checked_at_once[*at, "expect", name] = list(CHECKS[name].evaluate(expected, self.turns[-1]))
        if error is not None and not session.log.is_stopped:
            self._account_for(error, turn, at)
        if not self.is_cut_short:
            session.script.end_turn()

    def _take_settings(self, turn: Turn, at: KeyPath) -> None:
        for key in ("context", "config"):
            if (value := getattr(turn, key)) is not None:
                setattr(self.session.plan, key, value)
                self._set_at[key] = at

    def _account_for(self, error: BaseException, turn: Turn, at: KeyPath) -> None:
        """An error is expected by its turn's check or, once, by the test's. An exit never is."""
        plan, seen = self.session.plan, self.turns[-1]
        if isinstance(error, Exception) and "error" in (turn.expect or ()):
            return
        is_checked = any("error" in (expect or ()) for expect in (plan.expect, *plan.inherited))
        if isinstance(error, Exception) and is_checked and self._raised_for_test is None:
            self._raised_for_test = seen
            return
        assert seen.error
        verb = "tried to end its process:" if isinstance(error, SystemExit) else "raised"
        cause = f"the {'tool' if plan.tool else 'agent'} {verb} {seen.error}"
        hint = "If that is what should happen, check it with error." if isinstance(error, Exception) else ""
        crash = Crash(cause, at, hint=hint, kind="error", frames=seen.error.frames, raised=seen.error)
        self.crash = self._driver.explain(crash, error)

    def end_turn(self, error: BaseException | None = None) -> None:
        """Close the turn in progress, if there is one."""
        if not self._in_progress:
            return
        log, (turn, started), self._in_progress = self.session.log, self._in_progress, None
        seconds, result = (self._answered_at or log.now()) - started, self._driver.result(self._thread)
        events: dict[type, list[Any]] = {ModelCall: [], ToolRun: [], NodeRun: [], HttpRequest: [], Retrieval: []}
        steps: dict[Any, int] = {}
        runs: dict[Any, int] = {}
        for key, event in log.take_events():
            if type(event) is NodeRun:
                event = NodeRun(event.name, steps.setdefault(key[:-2], len(steps)), event.start, event.end)
                # The nodes of a graph that is called from code are known only once they have run.
                self._known_nodes[event.name] = None
            elif isinstance(event, ToolRun):
                runs[key] = len(events[ToolRun])
            elif type(event) is HttpRequest:
                # The key of what happens inside a tool begins with the key of its run.
                around = (runs[key[:end]] for end in range(len(key), 0, -1) if key[:end] in runs)
                event = replace(event, tool_run=next(around, None))
            events[ToolRun if isinstance(event, ToolRun) else type(event)].append(event)
        self._known_nodes |= dict.fromkeys(result.nodes)
        seen = Transcript(
            result.messages,
            tuple(events[ModelCall]),
            tuple(events[ToolRun]),
            tuple(events[NodeRun]),
            tuple(sorted(log.edges)),
            tuple(events[HttpRequest]),
            tuple(replace(each, before=each.before or log.paused_nodes.get(each.id or "")) for each in result.pauses),
            structured=result.structured,
            result=result.tool_result,
            error=errors.describe(error) if error is not None and not log.is_stopped else None,
            seconds=seconds,
            answered_from=_count_given(turn.input, result.messages),
            known_nodes=tuple(self._known_nodes) if self._agent.nodes or result.nodes else (),
            inner_runs=tuple(run for _, run in sorted(log.inner_runs, key=lambda each: each[0])),
            streamed=result.streamed or "",
            app_responses=(result.response,) if result.response else (),
            retrievals=tuple(events[Retrieval]),
            thread_turns=(ThreadTurn(self._thread, len(result.messages), started),),
        )
        log.edges, log.inner_runs = set(), []
        if not turn.is_resume:
            self._answered_from = sum(len(each.messages) for each in self.turns) + seen.answered_from
        self._edited.update(result.edited)
        self._last_of_thread[self._thread] = seen
        self.turns.append(seen)
        self.threads.append(self._thread)
        self.as_answered.append(replace(seen, pauses=()) if result.handles_pauses else seen)
        declared = self._agent.observes | result.observed
        self.observed.append(self._signals(seen, declared if result.streamed is None else declared | {Signal.STREAM}))
        if any(CHECKS[name].reads_memory for name in turn.expect or ()):
            self.turns[-1] = self.with_memory(seen)

    def _signals(self, seen: Transcript, declared: frozenset[Signal]) -> frozenset[Signal]:
        declared = self.session.signals(declared)
        if any(_asks_a_model(request, seen) for request in seen.requests):
            # The agent talks to a model by a client that no adapter knows, and may run its tools the same way.
            declared -= {Signal.MODEL_CALLS} if self.session.log.known_tools else {Signal.MODEL_CALLS, Signal.TOOL_RUNS}
        return declared | {Signal.TOOL_MESSAGES} if _shows_tool_messages(seen, declared) else declared

    def observed_of_whole(self) -> frozenset[Signal]:
        every = frozenset(Signal).intersection(*self.observed)
        return every | (self.observed[-1] & _AT_THE_END) if self.observed else every

    def with_memory(self, seen: Transcript) -> Transcript:
        """With the state and the store as they stand now."""
        if not self.turns:
            return seen
        memory = self._driver.memory(self._thread)
        return replace(seen, state=memory.state, store=memory.store, known_keys=memory.keys)

    def whole(self) -> Transcript:
        if len(self.turns) == 1 and not self.ended:
            return self.turns[0]
        last = self.turns[-1] if self.turns else Transcript(turns=0)

        def joined(name: str) -> Any:
            return tuple(itertools.chain.from_iterable(getattr(turn, name) for turn in self.turns))

        offsets = itertools.accumulate((len({node.step for node in turn.nodes}) for turn in self.turns), initial=0)
        runs_before = itertools.accumulate((len(turn.tool_runs) for turn in self.turns), initial=0)
        raised = self._raised_for_test or next((turn for turn in reversed(self.turns) if turn.error), last)
        return replace(
            last,
            messages=tuple(self._edited.get(id(each), each) for each in joined("messages")),
            **{name: joined(name) for name in _JOINED},
            nodes=tuple(
                replace(n, step=n.step + by) for turn, by in zip(self.turns, offsets, strict=False) for n in turn.nodes
            ),
            requests=tuple(
                each if each.tool_run is None else replace(each, tool_run=each.tool_run + by)
                for turn, by in zip(self.turns, runs_before, strict=False)
                for each in turn.requests
            ),
            structured=next((turn.structured for turn in reversed(self.turns) if turn.structured is not None), None),
            error=raised.error,
            answered_from=self._answered_from,
            turns=len(self.turns),
            streamed="".join(turn.streamed for turn in self.turns),
            seconds=sum(turn.seconds for turn in self.turns),
            ended=self.ended,
        )


def _asks_a_model(request: HttpRequest, seen: Transcript) -> bool:
    """Other services have such paths too. Beside a model that is seen, it takes a body of the right kind as well."""
    return bool(_OF_A_MODEL.search(request.url) and (not seen.model_calls or _FOR_A_MODEL.search(request.body)))


def _shows_tool_messages(seen: Transcript, observed: frozenset[Signal]) -> bool:
    """Whether the agent returned all that its model was last sent of them. With no tool involved, none is missed."""
    shown = sum(message.role == "tool" for message in seen.messages)
    if not shown:
        return Signal.MODEL_CALLS in observed and not (seen.tool_runs or seen.tool_calls)
    sent = seen.model_calls[-1].messages if seen.model_calls else ()
    of_this_turn = itertools.takewhile(lambda message: message.role != "user", reversed(sent))
    return shown >= sum(message.role == "tool" for message in of_this_turn)


def _count_given(given: Any, messages: tuple[Message, ...]) -> int:
    """How many of a turn's first messages are its input, and so not something that the agent said."""
    history = given.get("messages") if isinstance(given, dict) else given
    if not isinstance(history, list):
        return 0
    typed = [each.get("content", "") if isinstance(each, dict) else getattr(each, "content", each) for each in history]
    return common_start(typed, [message.content for message in messages])
