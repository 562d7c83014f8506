"""What the adapters of the agent SDKs share. Each of them adds its framework's run, and the patches on its tools."""

import functools
import inspect
from abc import abstractmethod
from dataclasses import replace
from types import FunctionType
from typing import Any

from specrunner.adapters import context, sdk_messages
from specrunner.adapters.base import Adapter, Agent, Driver, Memory, Mismatch, TurnResult
from specrunner.adapters.parts import find_parts
from specrunner.adapters.rollback import Rollback
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.failures import Crash
from specrunner.harness.gateways import tool_messages
from specrunner.harness.parts import Parts, ToolPart
from specrunner.harness.plain_data import to_data, to_text
from specrunner.harness.project import Project
from specrunner.harness.user_code import is_users_file
from specrunner.matchers.values import settle
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Message, Outline, Pause, ToolCall, ToolOutline
from specrunner.tree import KEY, KeyPath


class SdkAdapter(Adapter):
    """A framework whose model calls are answered at the wire."""

    package: str
    driver: type["SdkDriver"]

    def __init__(self) -> None:
        self.rollbacks: list[Rollback] = []

    def roll_back(self, parts: Parts, *items: Any) -> None:
        """Have these put back after each test of the agent."""
        take = functools.cache(lambda: Rollback(items, self.followed))
        parts.stand_ins.append(lambda: self.rollbacks.append(take()))

    def end_test(self) -> None:
        """After its checks, so that the worker can take another test."""
        while self.rollbacks:
            self.rollbacks.pop()()

    def load(self, agent: Any, project: Project) -> Agent:
        return SdkAgent(agent, find_parts(agent, [self]), self.driver)

    @abstractmethod
    def output_in(self, result: Any) -> Any:
        """The answer, if this is the result of one of its runs. Anything else comes back as it is."""

    def own_messages(self, messages: list[Any]) -> list[Any] | None:
        """For a framework that takes no provider's form of messages."""
        return None

    def read_messages(self, items: list[Any]) -> list[Message] | None:
        """Who said what, if these are such messages."""
        return None

    def stream_in(self, result: Any) -> Any:
        """The pieces of text, if this is a run that must be read to go on. Anything else comes back as it is."""
        return result


class SdkAgent(Agent):
    """Such a framework's agent object."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS))

    def __init__(self, subject: Any, parts: Parts, driver: type["SdkDriver"]) -> None:
        super().__init__(subject, parts)
        self._driver, self.is_async = driver, driver.is_async
        self.context_type = driver.context_type(subject, parts)

    def outline(self) -> Outline:
        given = self._driver.input_schema(self.subject)
        return replace(self.parts.outline(), input=given, context=context.schema_of(self.context_type))

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return self._driver(self, plan)


class SdkDriver(Driver):
    """Keeps a thread's conversation and context as an application would. A run fills in the attributes of its turn."""

    is_async = True
    shows = frozenset((Signal.PAUSES,))
    has_step_limit = True

    def __init__(self, agent: SdkAgent, plan: Plan) -> None:
        self.agent, self.parts, self.plan, self._context_type = agent.subject, agent.parts, plan, agent.context_type
        self.threads: dict[str, Any] = {}
        """What the framework needs to go on with each."""
        self._contexts: dict[str, tuple[Any, dict[str, Any]]] = {}
        self._calls: dict[str, ToolCall] = {}
        self._begin([])

    @staticmethod
    def context_type(agent: Any, parts: Parts) -> Any:
        return None

    @staticmethod
    def input_schema(agent: Any) -> dict[str, Any]:
        return {}

    @abstractmethod
    async def run(self, given: list[SdkMessage], thread: str, at: KeyPath) -> None: ...

    async def run_on_mapping(self, given: dict[str, Any], thread: str, at: KeyPath) -> None:
        raise Mismatch("this agent takes the user's text or messages, not a mapping", at, "Its data go under context.")

    async def go_on(self, answers: dict[str, Any], thread: str) -> None:
        await super().resume(answers, thread)

    def _begin(self, given: list[SdkMessage]) -> None:
        self._given = given
        self._said: list[Message | tuple[ToolCall, str, bool]] = []
        self.output: Any = None
        self.pauses: list[Pause] = []
        self.streamed: list[str] | None = [] if self.plan.stream else None

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        self._begin(sdk_messages.from_input(_as_text(given) if isinstance(given, dict) else given))
        self._refuse_what_it_lacks()
        await (self.run_on_mapping(given, thread, at) if isinstance(given, dict) else self.run(self._given, thread, at))

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        self._begin([])
        await self.go_on(answers, thread)

    def _refuse_what_it_lacks(self) -> None:
        config, hint = self.plan.config, "It is for LangGraph. Give this agent its data under context."
        if self.plan.store:
            raise Mismatch("this agent has no store", ("store", KEY), hint)
        if config and config.configurable:
            raise Mismatch("this agent has no configurable values", ("config", "configurable", KEY), hint)
        if self.step_limit and not self.has_step_limit:
            raise Mismatch("this agent takes no limit on its steps", ("config", "recursion_limit", KEY))

    @property
    def step_limit(self) -> int | None:
        return self.plan.config.recursion_limit if self.plan.config else None

    def context(self, thread: str) -> Any:
        """One object for a thread, so that what a tool puts in it lasts."""
        given = self.plan.context or {}
        made, before = self._contexts.get(thread, (None, None))
        if before != given:
            fresh = context.build(self._context_type, given)
            changed = [key for key in given if not before or before.get(key) != given[key]]
            made = fresh if made is None else context.copy_fields(fresh, made, changed)
            self._contexts[thread] = made, given
        return made

    def say(self, text: str, calls: tuple[ToolCall, ...] = (), name: str | None = None) -> None:
        self._calls.update((call.id, call) for call in calls)
        last = self._said[-1] if self._said else None
        if calls and isinstance(last, Message) and last.name == name and not text:
            # One reply may come as several items.
            self._said[-1] = replace(last, tool_calls=last.tool_calls + calls)
        else:
            self._said.append(Message("assistant", text, name, calls))

    def say_result(self, call_id: str, text: str, may_be_refused: bool) -> None:
        if call_id in self._calls:
            self._said.append((self._calls[call_id], text, may_be_refused))

    def pause(self, pause_id: str, name: str, args: Any) -> None:
        self.pauses.append(Pause({"name": name, "args": to_data(args)}, None, pause_id))

    def result(self, thread: str) -> TurnResult:
        # A run that raised has given no messages, but its requests show them.
        heard, outcomes = tool_messages.of_turn(), tool_messages.Outcomes()
        said = [each if isinstance(each, Message) else outcomes.message(*each) for each in self._said] or heard
        answer = None if self.output is None else to_text(self.output)
        if answer is not None and not (said and said[-1].role == "assistant" and said[-1].content == answer):
            is_same_reply = said and said[-1].role == "assistant" and not said[-1].tool_calls
            said[len(said) - bool(is_same_reply) :] = [Message("assistant", answer)]
        return TurnResult(
            (*map(sdk_messages.plain, self._given), *said),
            structured=None if isinstance(self.output, str) else to_data(self.output),
            pauses=tuple(self.pauses),
            observed=self.shows | ({Signal.STATE} if self.state(thread) is not None else set()),
            streamed=None if self.streamed is None else "".join(self.streamed),
        )

    def state(self, thread: str) -> Any:
        return self._contexts.get(thread, (None,))[0]

    def memory(self, thread: str) -> Memory:
        state = self.state(thread)
        return Memory(None if state is None else context.as_data(state))

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        if "'NoneType'" in str(error) and not self.plan.context and self._context_type:
            return replace(crash, hint=f"The agent may need its context. {context.advice(self._context_type)}")
        return crash


def _as_text(inputs: dict[str, Any]) -> str:
    values = settle(inputs)
    return to_text(next(iter(values.values())) if len(values) == 1 else values)


def add_tool(parts: Parts, name: str, description: str | None, schema: dict[str, Any], *code: Any) -> None:
    """`code` is the tool's own, which the agent might also call without the tool."""
    found = (inspect.unwrap(getattr(each, "__func__", each)) for each in code if inspect.isroutine(each))
    functions = [each for each in found if isinstance(each, FunctionType) and is_users_file(each.__code__.co_filename)]
    outline = ToolOutline(name, description or "", schema)
    parts.tools.setdefault(name, ToolPart(name, functions, lambda: outline))


def approval(answer: Any) -> bool:
    if not isinstance(answer, bool):
        raise Mismatch("the agent asks for approval, so resume takes true or false", ("turns", KEY))
    return answer
