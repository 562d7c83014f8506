"""Any Runnable that is not a graph: a chain, a chat model or an AgentExecutor."""

import functools
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable, RunnableSequence
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from specrunner.adapters.base import Agent, Driver, Mismatch, refuse_unknown_keys
from specrunner.adapters.call_driver import CallDriver
from specrunner.adapters.langchain import messages as message_format
from specrunner.adapters.langchain.schemas import if_possible
from specrunner.adapters.run_config import run_config
from specrunner.matchers.json_schema import follow_ref
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Outline
from specrunner.tree import KeyPath


class RunnableAgent(Agent):
    """Anything with an `invoke` method."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS))
    settings_taken = frozenset(("config",))

    def outline(self) -> Outline:
        return replace(self.parts.outline(), input=if_possible(lambda: self.subject.get_input_jsonschema()))

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return _RunnableDriver(self.subject, plan, test_name, is_async)


def is_agent(value: Any) -> bool:
    return isinstance(value, Runnable | StateGraph)


def _streams_steps(runnable: Any) -> bool:
    """A graph and an AgentExecutor stream their steps, which do not add up to their result."""
    inner = (
        *(runnable.steps if isinstance(runnable, RunnableSequence) else ()),
        *filter(None, map(vars(runnable).get, ("bound", "runnable"))),
    )
    return isinstance(runnable, Pregel) or "input_keys" in dir(runnable) or any(map(_streams_steps, inner))


def _executor_keys(executor: Any) -> list[str]:
    """What an AgentExecutor must or may be given. Only its prompt knows."""
    steps = getattr(getattr(getattr(executor, "agent", None), "runnable", None), "steps", ())
    prompts = [each for each in steps if isinstance(each, BasePromptTemplate)]
    keys = [key for each in prompts for key in (*each.input_variables, *each.optional_variables)]
    memory = getattr(executor, "memory", None)
    own = {"agent_scratchpad", *(memory.memory_variables if memory else ())}
    return [key for key in executor.input_keys or keys if key not in own]


class _RunnableDriver(CallDriver):
    """A Runnable in one test."""

    def __init__(self, agent: Any, plan: Plan, test_name: str, is_async: bool) -> None:
        super().__init__(is_async, is_agent, lambda: message_format)
        self._agent, self._plan, self._test_name = agent, plan, test_name

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        agent = self._agent
        value = self._checked(given, at) if isinstance(given, dict) else self._input_for(thread, at)
        if not isinstance(agent, Runnable):
            return agent.ainvoke(value) if self.is_async else agent.invoke(value)
        config = run_config(self._plan, self._test_name, thread)
        config["configurable"].setdefault("session_id", thread)
        if self._plan.stream and not _streams_steps(agent):
            return agent.astream(value, config) if self.is_async else agent.stream(value, config)
        return agent.ainvoke(value, config) if self.is_async else agent.invoke(value, config)

    @functools.cached_property
    def _input_keys(self) -> tuple[list[str], list[str]]:
        """All the keys that the runnable takes, and the required ones."""
        if hasattr(self._agent, "input_keys"):
            return (taken := _executor_keys(self._agent)), taken
        schema = self._agent.get_input_jsonschema() if isinstance(self._agent, Runnable) else {}
        schema = (follow_ref(schema, schema) if "$ref" in schema else None) or schema
        keys = [key for key in schema.get("properties", ()) if key != "root"]
        return keys, [key for key in schema.get("required", keys) if key in keys]

    def _checked(self, given: dict[str, Any], at: KeyPath) -> Any:
        # Only a prompt knows all its keys. A step before it may pass others through.
        if hasattr(getattr(self._agent, "first", self._agent), "input_variables") and (keys := self._input_keys[0]):
            refuse_unknown_keys(given, keys, "the agent's input has no key", at, "Its keys")
        return settle(given)

    def _input_for(self, thread: str, at: KeyPath) -> Any:
        messages = self.conversation(thread)
        text = message_format.text_of(messages[-1].content)
        first = getattr(self._agent, "first", self._agent)
        if isinstance(getattr(first, "bound", getattr(first, "runnable", first)), BaseLanguageModel):
            return messages
        keys, required = self._input_keys
        if key := getattr(self._agent, "input_messages_key", None):
            return {key: text}
        if "messages" in keys:
            return {"messages": messages}
        history = {
            key: messages[:-1] for key in keys if "history" in key and not hasattr(self._agent, "get_session_history")
        }
        open_keys = [key for key in required if key not in history]
        if len(open_keys) > 1:
            hint = f"Give input as a mapping. Its keys: {listed(required)}."
            raise Mismatch("this agent takes more than the user's text", at, hint)
        return {open_keys[0]: text, **history} if open_keys else text if len(self._given) == 1 else messages
