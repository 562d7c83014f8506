"""Plays a test's turns against an agent, and keeps a transcript of each."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from specrunner.failures import Crash
from specrunner.harness import background, errors
from specrunner.harness.event_log import StopTest
from specrunner.harness.roles.user import Ask, UserPlayer
from specrunner.harness.session import Session
from specrunner.matchers.data import data_miss
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.values import settle
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding
from specrunner.spec.test import Turn
from specrunner.transcript import (
    Ending,
    HttpRequest,
    Message,
    ModelCall,
    NodeRun,
    Pause,
    ToolRun,
    Transcript,
    common_start,
)
from specrunner.tree import KEY, KeyPath


class Driver(Protocol):
    """One agent, for the length of one test. Only an async agent's driver ever really waits."""

    is_async: bool

    async def say(self, given: Any, thread: str, at: KeyPath) -> None: ...

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        """`answers` is by the id of each pause, and empty to go on from a breakpoint."""

    def observe(self, thread: str) -> dict[str, Any]:
        """The transcript's fields that the driver knows of, for the turn that just ended.

        `revised` has the new form of each earlier message that the turn edited, by the id() of the old.
        """


@dataclass
class Conversation:
    """`crash` is an error that no check expects."""

    session: Session
    turns: list[Transcript] = field(default_factory=list)
    threads: list[str] = field(default_factory=list)
    ended: Ending | None = None
    crash: Finding | None = None
    raised_for_test: Transcript | None = None
    _driver: Driver | None = None
    _thread: str = "main"
    _pauses: dict[str, tuple[Pause, ...]] = field(default_factory=dict)
    _ran_nodes: dict[str, None] = field(default_factory=dict)
    _revised: dict[int, Message] = field(default_factory=dict)
    _given: Any = None
    _answered_from: int = 0
    _turn_started: float | None = None

    @property
    def is_cut_short(self) -> bool:
        return self.session.log.is_stopped or self.crash is not None

    async def play(self, driver: Driver, ask: Ask) -> None:
        self._driver, plan = driver, self.session.plan
        fixed = [Turn.model_construct(input=plan.args)] if plan.tool else plan.fixed_turns()
        for index, turn in enumerate(fixed):
            await self._play_turn(driver, turn, ("turns", index) if plan.turns else ())
            if self.is_cut_short:
                return
        if plan.user:
            await self._let_the_user_speak(driver, UserPlayer(plan, plan.user, ask))

    async def _let_the_user_speak(self, driver: Driver, player: UserPlayer) -> None:
        session, recording = self.session, self.session.options.recording
        while not self.is_cut_short and self.ended is None:
            replayed_to_the_end = recording and recording.out_of_time and not session.replays["user"].remaining
            if replayed_to_the_end or session.log.now() > session.options.timeout:
                self.ended = "timeout"
            elif isinstance(turn := player.next_turn(self.turns), Turn):
                await self._play_turn(driver, turn, ("user",))
            else:
                self.ended = turn
        if session.recorder:
            session.recorder.out_of_time = self.ended == "timeout"

    async def _play_turn(self, driver: Driver, turn: Turn, at: KeyPath) -> None:
        session, error = self.session, None
        self._thread = turn.thread or self._thread
        session.script.begin_turn(len(self.turns))
        self._turn_started, self._given = session.log.now(), turn.input
        background.forget()
        try:
            if turn.input is not None:
                await driver.say(turn.input, self._thread, (*at, "args" if session.plan.tool else "input"))
            else:
                await driver.resume(self._answers(turn, at), self._thread)
            await background.wait(driver.is_async)
        except StopTest:
            pass
        except BaseException as raised:
            error = raised
        self.end_turn(error)
        if error is not None and not session.log.is_stopped:
            self._account_for(error, turn, at)
        if not self.is_cut_short:
            session.script.end_turn()

    def _account_for(self, error: BaseException, turn: Turn, at: KeyPath) -> None:
        """An error is expected by its turn's check or, once, by the test's. An exit never is."""
        plan, seen = self.session.plan, self.turns[-1]
        if isinstance(error, Exception) and "error" in (turn.expect or ()):
            return
        is_checked = any("error" in (expect or ()) for expect in (plan.expect, *plan.inherited))
        if isinstance(error, Exception) and is_checked and self.raised_for_test is None:
            self.raised_for_test = seen
            return
        assert seen.error
        what = "the tool" if plan.tool else "the agent"
        verb = "tried to end its process:" if isinstance(error, SystemExit) else "raised"
        hint = "If that is what should happen, check it with error." if isinstance(error, Exception) else ""
        self.crash = Crash(
            f"{what} {verb} {seen.error}", at, hint=hint, kind="error", frames=seen.error.frames, raised=seen.error
        )

    def _answers(self, turn: Turn, at: KeyPath) -> dict[str, Any]:
        pauses, stop = self._pauses.get(self._thread, ()), self.session.log.stop
        key = "resume_each" if turn.resume_each else "resume"
        asking = [pause for pause in pauses if pause.id]
        actual = listed(shorten(f"paused {pause}", 300) for pause in pauses)
        if not pauses:
            stop(Finding("there is nothing to resume: the graph is not paused", (*at, key, KEY)))
        if turn.resume_each:
            owner = pair_up(turn.resume_each, asking, lambda answer, pause: not data_miss(answer.value, pause.value))
            for index in set(range(len(turn.resume_each))).difference(owner.values()):
                stop(Finding("no pause has this value", (*at, key, index, "value"), actual=actual))
            return {str(asking[pause].id): settle(turn.resume_each[answer].with_) for pause, answer in owner.items()}
        if len(asking) > 1:
            stop(
                Finding(
                    "the graph has several pauses", (*at, key, KEY), actual=actual, hint="Answer them with resume_each."
                )
            )
        if bool(asking) == (turn.resume is None):
            wants = (
                "a value, and null only goes on from a breakpoint" if asking else "no value at a breakpoint: write null"
            )
            stop(Finding(f"the graph takes {wants}", (*at, key), actual=actual))
        return {str(pause.id): settle(turn.resume) for pause in asking}

    def end_turn(self, error: BaseException | None = None) -> None:
        """Close the turn in progress, if there is one."""
        log, started, self._turn_started = self.session.log, self._turn_started, None
        if started is None or self._driver is None:
            return
        seconds = log.now() - started
        by_kind: dict[type, list[Any]] = {ModelCall: [], ToolRun: [], NodeRun: [], HttpRequest: []}
        steps: dict[Any, int] = {}
        for key, event in log.take_events():
            is_node = type(event) is NodeRun
            by_kind[type(event)].append(
                replace(event, step=steps.setdefault(key[:-2], len(steps))) if is_node else event
            )
        observed = self._driver.observe(self._thread)
        self._revised.update(observed.pop("revised", ()))
        # The nodes of a graph that is called from code are known only once they have run.
        self._ran_nodes.update((node.name, None) for node in by_kind[NodeRun])
        if declared := observed.get("known_nodes"):
            observed["known_nodes"] = tuple(dict.fromkeys((*declared, *self._ran_nodes)))
        seen = Transcript(
            edges=tuple(sorted(log.edges)),
            model_calls=tuple(by_kind[ModelCall]),
            tool_runs=tuple(by_kind[ToolRun]),
            nodes=tuple(by_kind[NodeRun]),
            requests=tuple(by_kind[HttpRequest]),
            error=errors.describe(error) if error is not None and not log.is_stopped else None,
            seconds=seconds,
            answered_from=_count_given(self._given, observed.get("messages", ())),
            **observed,
        )
        if self._given is not None:
            self._answered_from = sum(len(turn.messages) for turn in self.turns) + seen.answered_from
        log.edges.clear()
        self._pauses[self._thread] = seen.pauses
        self.turns.append(seen)
        self.threads.append(self._thread)

    def whole(self) -> Transcript:
        if len(self.turns) == 1 and not self.ended:
            return self.turns[0]
        last = self.turns[-1] if self.turns else Transcript(turns=0)

        def joined(name: str) -> Any:
            return tuple(itertools.chain.from_iterable(getattr(turn, name) for turn in self.turns))

        offsets = itertools.accumulate((len({node.step for node in turn.nodes}) for turn in self.turns), initial=0)
        raised = self.raised_for_test or next((turn for turn in reversed(self.turns) if turn.error), last)
        return replace(
            last,
            messages=tuple(self._revised.get(id(each), each) for each in joined("messages")),
            **{name: joined(name) for name in ("model_calls", "tool_runs", "edges", "requests")},
            nodes=tuple(
                replace(n, step=n.step + by) for turn, by in zip(self.turns, offsets, strict=False) for n in turn.nodes
            ),
            structured=next((turn.structured for turn in reversed(self.turns) if turn.structured is not None), None),
            error=raised.error,
            answered_from=self._answered_from,
            turns=len(self.turns),
            seconds=sum(turn.seconds for turn in self.turns),
            ended=self.ended,
        )


def _count_given(given: Any, messages: tuple[Message, ...]) -> int:
    """How many of a turn's first messages are its input, and so not something that the agent said."""
    history = given.get("messages") if isinstance(given, dict) else given
    if not isinstance(history, list):
        return 0
    typed = [each.get("content", "") if isinstance(each, dict) else getattr(each, "content", each) for each in history]
    return common_start(typed, [message.content for message in messages])
