"""Reaches a graph that the agent runs inside its own function, class, chain or endpoint."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from specrunner.adapters.base import Agent, Driver, Memory, Mismatch, TurnResult
from specrunner.failures import Crash
from specrunner.harness import hooks
from specrunner.harness.parts import Parts
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Message
from specrunner.tree import KEY, KeyPath


class InnerGraphs(Protocol):
    """The graphs of one framework that have run inside the agent."""

    def begin_turn(self) -> None: ...

    def end_turn(self) -> None: ...

    def can_resume(self, thread: str) -> bool: ...

    async def resume(self, answers: dict[str, Any], thread: str) -> None: ...

    def result(self, thread: str) -> TurnResult: ...

    def memory(self, thread: str) -> Memory: ...


class WrappingDriver(Driver):
    """Another driver, with what the graphs inside its agent show. An adapter's patches set `inner`."""

    def __init__(self, start: Callable[[], Driver], plan: Plan, agent: Agent, is_async: bool) -> None:
        self.plan, self.parts, self.is_async = plan, agent.parts, is_async
        self._settings_taken = agent.settings_taken
        self.inner: InnerGraphs | None = None
        self.mismatch: Mismatch | None = None
        """It is kept here, as the agent may swallow it."""
        self._is_resumed = False
        hooks.cache()[WrappingDriver] = self
        self._outer = start()

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        self._is_resumed = False
        if self.inner:
            self.inner.begin_turn()
        try:
            await self._outer.send(given, thread, at)
        finally:
            if self.mismatch:
                raise self.mismatch
        if self.inner:
            self.inner.end_turn()
        elif not _may_build_a_graph(self.parts):
            self._refuse_lost_settings(at)

    def _refuse_lost_settings(self, at: KeyPath) -> None:
        plan = self.plan
        turn = plan.fixed_turns()[int(at[1])] if at[0] == "turns" else None
        given = {"context": plan.context, "config": plan.config and plan.config.configurable, "store": plan.store}
        for key, value in given.items():
            is_own = key not in plan.project_settings or getattr(turn, key, None)
            if value and is_own and key not in self._settings_taken:
                hint = "Give these values in the way that the agent takes them, such as in input or request."
                raise Mismatch(f"the agent has no graph, so this {key} reaches nothing", (key, KEY), hint)

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        self._is_resumed = bool(self.inner and self.inner.can_resume(thread))
        await (self.inner if self.inner and self._is_resumed else self._outer).resume(answers, thread)

    def result(self, thread: str) -> TurnResult:
        if not self.inner:
            return self._outer.result(thread)
        inner = self.inner.result(thread)
        if self._is_resumed:
            return inner
        outer = self._outer.result(thread)
        is_handled = bool(inner.pauses) and not outer.pauses and self._has_answered(outer, thread)
        outer = _with_tool_messages(outer, inner.messages) if outer.response else outer
        pauses, observed = inner.pauses or outer.pauses, inner.observed | outer.observed
        return replace(outer, pauses=pauses, observed=observed, nodes=inner.nodes, handles_pauses=is_handled)

    def _has_answered(self, outer: TurnResult, thread: str) -> bool:
        """To hand back the graph's state is no answer. On LangGraph 0.3, that state does not show the pause."""
        assert self.inner
        if (returned := self._outer.memory(thread).state) and returned.keys() <= set(self.inner.memory(thread).keys):
            return False
        return any(each.role == "assistant" and not each.tool_calls for each in outer.messages[-1:])

    def memory(self, thread: str) -> Memory:
        """What the agent returned lies over the graph's state."""
        outer = Memory() if self._is_resumed else self._outer.memory(thread)
        if not self.inner:
            return outer
        inner = self.inner.memory(thread)
        if outer.state is None:
            return inner
        return Memory((inner.state if isinstance(inner.state, dict) else {}) | outer.state, inner.store)

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        return self._outer.explain(crash, error)


def _may_build_a_graph(parts: Parts) -> bool:
    """A turn may end before it does, as when a guard refuses the input."""
    return (
        any(each.startswith(("langgraph", "deepagents")) for each in parts.libraries) or "create_agent" in parts.names
    )


def _with_tool_messages(outer: TurnResult, added: tuple[Message, ...]) -> TurnResult:
    """An app never returns them. They go before its answer."""
    asked = max((index for index, each in enumerate(added) if each.role == "user"), default=0)
    used = tuple(each for each in added[asked:] if each.tool_calls or each.role == "tool")
    if not used or any(each.role == "tool" for each in outer.messages[-2:]):
        return outer
    end = len(outer.messages) - any(each.role == "assistant" for each in outer.messages[-1:])
    return replace(outer, messages=(*outer.messages[:end], *used, *outer.messages[end:]))


def start_driver(agent: Agent, plan: Plan, test_name: str, is_async: bool) -> Driver:
    def start() -> Driver:
        for stand_in in agent.parts.stand_ins:
            stand_in()
        return agent.start(plan, test_name, is_async)

    may_hold_graphs = Signal.NODES not in agent.observes and not plan.tool
    return WrappingDriver(start, plan, agent, is_async) if may_hold_graphs else start()


def current() -> WrappingDriver | None:
    return hooks.cache().get(WrappingDriver)
