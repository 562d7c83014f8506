"""A function from the user's text, or from the conversation, to an answer."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

from specrunner.adapters.arguments import keyword_arguments, parameters_of, required_of
from specrunner.adapters.base import Adapter, Agent, Driver, MessageFormat, Mismatch, TurnResult
from specrunner.adapters.call_driver import CallDriver
from specrunner.adapters.parts import find_parts
from specrunner.adapters.python.sdk_format import SdkFormat, format_for
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.harness.gateways.code_swap import is_async
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.tree import KeyPath

_THREAD_PARAMETERS = ("thread_id", "session_id", "conversation_id")


class FunctionAgent(Agent):
    """Any callable. Its model calls and tool runs are seen by the adapter of whichever framework it uses inside."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS))

    def __init__(self, function: Any, adapters: Collection[Adapter], form: Callable[[], MessageFormat]) -> None:
        """`form` gives LangChain's messages."""
        super().__init__(function, find_parts(function, adapters))
        self.is_async = is_async(function if inspect.isroutine(function) else type(function).__call__)
        self.is_agent = lambda value: any(adapter.is_agent(value) for adapter in adapters)
        self.sdk = sdk = format_for(function, self.parts, adapters, form)
        self.form = form if sdk is None else lambda: sdk

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return _SdkFunctionDriver(self, is_async, self.sdk) if self.sdk else _FunctionDriver(self, is_async)


class _FunctionDriver(CallDriver):
    """A function in one test."""

    def __init__(self, agent: FunctionAgent, is_async: bool) -> None:
        super().__init__(is_async, agent.is_agent, agent.form)
        self._function = agent.subject
        self._required = required_of(agent.subject)
        named = (name for name in parameters_of(agent.subject) if name not in _THREAD_PARAMETERS)
        self._takes_messages = next(named, None) == "messages"

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        if isinstance(given, list) and not self._takes_messages:
            if len(given) > 1 or given[0].role != "user":
                raise Mismatch("a plain function takes the user's text, not a list of messages", at)
            text = given[0].content
            given = text if isinstance(text, str) else self._ours(self.form().from_input(given)[0]).content
        await super().send(given, thread, at)

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        function, supplied = self._function, dict.fromkeys(_THREAD_PARAMETERS, thread)
        if isinstance(given, dict) and self._takes_keywords(given):
            return function(**keyword_arguments(function, given, at, supplied))
        if isinstance(given, dict):
            return function(settle(given))
        first = self.conversation(thread) if self._takes_messages else str(given)
        if len(self._required) < 2:
            return function(first)
        if len([name for name in self._required if name not in supplied]) != 1:
            hint = f"Give input as a mapping. Its keys: {listed(self._required)}."
            raise Mismatch("this function takes more than the user's text", at, hint)
        return function(**{name: supplied.get(name, first) for name in self._required})

    def _takes_keywords(self, given: dict[str, Any]) -> bool:
        """A function of one parameter gets the whole mapping, unless the mapping plainly names its parameters."""
        parameters = parameters_of(self._function)
        if len(self._required) > 1 or not parameters:
            return True
        first = next(iter(parameters.values()))
        is_whole = len(parameters) == 1 and (first.annotation is first.empty or "dict" in str(first.annotation).lower())
        return not is_whole and given.keys() <= parameters.keys() and given.keys() >= set(self._required)


class _SdkFunctionDriver(_FunctionDriver):
    """A function that uses a provider's SDK, or a framework other than LangChain."""

    def __init__(self, agent: FunctionAgent, is_async: bool, sdk: SdkFormat) -> None:
        super().__init__(agent, is_async)
        self._sdk = sdk

    def readable(self, output: Any) -> Any:
        if not (read := self._sdk.read(output.get("messages") if isinstance(output, dict) else output)):
            return self._sdk.answer_in(output)
        said = [*self._given, *(each for each in read[-1:] if each.role == "assistant" and not each.tool_calls)]
        return output | {"messages": said} if isinstance(output, dict) else said

    def result(self, thread: str) -> TurnResult:
        """A caller would hand back the conversation that it was given, in the SDK's own objects."""
        before, result = [*self._history.get(thread, ()), *self._given], super().result(thread)
        items: Any = self._output.get("messages") if isinstance(self._output, dict) else self._output
        if read := self._sdk.read(items):
            # The function adds its own instructions again in each turn.
            own = int(read[0].role == "system" != next((each.role for each in before), ""))
            is_whole = any(each.role == "user" for each in read)
            self._history[thread] = [
                *([] if is_whole else before),
                SdkMessage("" if own else read[0].role, "", own=items[own:]),
            ]
        return result
