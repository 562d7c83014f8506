"""A function from the user's text, or from the conversation, to an answer."""

import inspect
from collections.abc import Callable
from typing import Any

from specrunner.adapters.base import Agent, Driver, MessageFormat, Mismatch
from specrunner.adapters.call_driver import CallDriver
from specrunner.harness.gateways.code_swap import is_async
from specrunner.harness.parts import Parts
from specrunner.matchers.values import settle
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.tree import KeyPath


class FunctionAgent(Agent):
    """Any callable. Its model calls and tool runs are seen by the adapter of whichever framework it uses inside."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS))

    def __init__(
        self, function: Any, parts: Parts, is_agent: Callable[[Any], bool], form: Callable[[], MessageFormat]
    ) -> None:
        super().__init__(function, parts)
        self.is_async = is_async(function if inspect.isroutine(function) else type(function).__call__)
        self.is_agent, self.form = is_agent, form

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return _FunctionDriver(self, is_async)


class _FunctionDriver(CallDriver):
    """A function in one test."""

    def __init__(self, agent: FunctionAgent, is_async: bool) -> None:
        super().__init__(is_async, agent.is_agent, agent.form)
        self._function = agent.subject
        self._takes_messages = next(iter(inspect.signature(agent.subject).parameters), None) == "messages"

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        if isinstance(given, list) and not self._takes_messages:
            if len(given) > 1 or given[0].role != "user":
                raise Mismatch("a plain function takes the user's text, not a list of messages", at)
            text = given[0].content
            given = text if isinstance(text, str) else self._ours(self.form().from_input(given)[0]).content
        await super().send(given, thread, at)

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        is_conversation = self._takes_messages and not isinstance(given, dict)
        return self._function(
            self.conversation(thread) if is_conversation else settle(given) if isinstance(given, dict) else str(given)
        )
