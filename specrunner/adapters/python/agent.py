"""A function from the user's text, or from the conversation, to an answer."""

import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from specrunner.adapters.arguments import hints_of, required_of
from specrunner.adapters.base import Adapter, Agent, Driver, MessageFormat, Mismatch, TurnResult
from specrunner.adapters.call_driver import CallDriver
from specrunner.adapters.function_call import HISTORY_NAMES, THREAD_NAMES, FunctionCall, settings_taken_by
from specrunner.adapters.parts import find_parts
from specrunner.adapters.python.sdk_format import SdkFormat, format_for
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.harness.gateways.code_swap import is_async
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Outline
from specrunner.tree import KeyPath


class FunctionAgent(Agent):
    """Any callable. Its model calls and tool runs are seen by the adapter of whichever framework it uses inside."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS))

    def __init__(self, function: Any, adapters: Collection[Adapter], form: Callable[[], MessageFormat]) -> None:
        """`form` gives LangChain's messages."""
        super().__init__(function, find_parts(function, adapters))
        self.is_async = is_async(function if inspect.isroutine(function) else type(function).__call__)
        self.settings_taken = settings_taken_by(function)
        self.is_agent = lambda value: any(adapter.is_agent(value) for adapter in adapters)
        self.sdk = sdk = format_for(function, self.parts, adapters, form)
        self.form = form if sdk is None else lambda: sdk

    def outline(self) -> Outline:
        """A function of several parameters takes a mapping."""
        supplied, hints = (*THREAD_NAMES, *HISTORY_NAMES, *self.settings_taken), hints_of(self.subject)
        keys = [name for name in required_of(self.subject) if name not in supplied]
        schemas: dict[str, Any] = {name: {} for name in keys} if len(keys) > 1 else {}
        for name in schemas.keys() & hints.keys():
            with suppress(Exception):
                schemas[name] = TypeAdapter(hints[name]).json_schema()
        definitions = {name: each for schema in schemas.values() for name, each in schema.pop("$defs", {}).items()}
        return replace(super().outline(), input={"properties": schemas, "$defs": definitions} if schemas else {})

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        call = FunctionCall(self.subject, plan, test_name)
        return _SdkFunctionDriver(self, call, is_async, self.sdk) if self.sdk else _FunctionDriver(self, call, is_async)


class _FunctionDriver(CallDriver):
    """A function in one test."""

    def __init__(self, agent: FunctionAgent, call: FunctionCall, is_async: bool) -> None:
        super().__init__(is_async, agent.is_agent, agent.form)
        self._call = call

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        if isinstance(given, list) and not self._call.takes_messages:
            if len(given) > 1 or given[0].role != "user":
                raise Mismatch("a plain function takes the user's text, not a list of messages", at)
            text = given[0].content
            given = text if isinstance(text, str) else self._ours(self.form().from_input(given)[0]).content
        await super().send(given, thread, at)

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        if isinstance(given, str | list):
            given = self.conversation(thread) if self._call.takes_messages else str(given)
        return self._call.run(given, thread, at, partial(self.history, thread))


class _SdkFunctionDriver(_FunctionDriver):
    """A function that uses a provider's SDK, or a framework other than LangChain."""

    def __init__(self, agent: FunctionAgent, call: FunctionCall, is_async: bool, sdk: SdkFormat) -> None:
        super().__init__(agent, call, is_async)
        self._sdk = sdk

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        output = super().call(given, thread, at)
        return self._stream_in(output) if inspect.isawaitable(output) else output

    async def _stream_in(self, output: Any) -> Any:
        return self._sdk.stream_in(await output)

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
