"""Drives agents that are not graphs: any other Runnable, or a plain function."""

import asyncio
import functools
import inspect
import operator
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import AIMessage, BaseMessage, message_chunk_to_message
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable, RunnableSequence
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel

from specrunner.adapters.langchain.messages import as_messages, from_input, text_of, to_message
from specrunner.harness.plain_data import to_data, to_text
from specrunner.harness.session import Session
from specrunner.matchers.values import settle
from specrunner.phrasing import listed, suggestion
from specrunner.result import Finding
from specrunner.transcript import Pause
from specrunner.tree import KEY, KeyPath

_ANSWER_KEYS = ("output", "answer", "result", "response", "text", "content")


def run_config(running: Session, thread: str) -> Any:
    typed = running.plan.config
    config: dict[str, Any] = {"run_name": running.options.name, "configurable": {"thread_id": thread}}
    if typed:
        given = {name: settle(getattr(typed, name)) for name in typed.model_fields_set}
        configurable = config["configurable"] | given.pop("configurable", {})
        config |= given | {"configurable": configurable | ({} if thread == "main" else {"thread_id": thread})}
    return config


def read_output(output: Any, given: list[BaseMessage]) -> tuple[list[BaseMessage], Any]:
    """The conversation of one turn, and the structured response, from whatever an agent returned."""
    structured = output if isinstance(output, dict | list | BaseModel) and not isinstance(output, BaseMessage) else None
    if isinstance(output, dict) and "messages" in output:
        output, structured = as_messages(output["messages"]), output.get("structured_response")
    elif isinstance(output, dict):
        output = next((output[key] for key in _ANSWER_KEYS if isinstance(output.get(key), str | BaseMessage)), output)
    if isinstance(output, list) and output and all(isinstance(each, BaseMessage) for each in output):
        has_input = any(each.type == "human" for each in output)
        return (output if has_input else [*given, *output]), None if isinstance(structured, list) else structured
    if isinstance(output, BaseMessage):
        return [*given, message_chunk_to_message(output)], structured
    return [*given, *([] if output is None else [AIMessage(to_text(output))])], structured


def _joined(pieces: list[Any]) -> Any:
    """What a stream adds up to. Parsers send the whole value so far each time."""
    can_add = pieces and (isinstance(pieces[0], str | BaseMessage) or type(pieces[0]).__name__ == "AddableDict")
    return functools.reduce(operator.add, pieces) if can_add else next(reversed(pieces), None)


def _streams_steps(runnable: Any) -> bool:
    """A graph and an AgentExecutor stream their steps, which do not add up to their result."""
    inner = (
        *(runnable.steps if isinstance(runnable, RunnableSequence) else ()),
        *filter(None, map(vars(runnable).get, ("bound", "runnable"))),
    )
    return isinstance(runnable, Pregel) or "input_keys" in dir(runnable) or any(map(_streams_steps, inner))


async def _settled(output: Any) -> Any:
    output = await output if inspect.isawaitable(output) else output
    return _joined([piece async for piece in output]) if isinstance(output, AsyncIterator) else output


def _executor_keys(executor: Any) -> list[str]:
    """What an AgentExecutor must or may be given. Only its prompt knows."""
    steps = getattr(getattr(getattr(executor, "agent", None), "runnable", None), "steps", ())
    prompts = [each for each in steps if isinstance(each, BasePromptTemplate)]
    keys = [key for each in prompts for key in (*each.input_variables, *each.optional_variables)]
    memory = getattr(executor, "memory", None)
    own = {"agent_scratchpad", *(memory.memory_variables if memory else ())}
    return [key for key in executor.input_keys or keys if key not in own]


class RunnableDriver:
    def __init__(self, agent: Any, is_async: bool, running: Session) -> None:
        self._agent, self.is_async, self._running = agent, is_async, running
        self._history: dict[str, list[BaseMessage]] = {}
        self._given: list[BaseMessage] = []
        self._output: Any = None

    async def say(self, given: Any, thread: str, at: KeyPath) -> None:
        self._given, self._output = [] if isinstance(given, dict) else from_input(given), None
        agent, config = self._agent, run_config(self._running, thread)
        config["configurable"].setdefault("session_id", thread)
        if not hasattr(agent, "invoke"):
            output = self._call_function(given, thread, at)
        else:
            value = self._checked(given, at) if isinstance(given, dict) else self._input_for(thread, at)
            streams = self._running.plan.stream and isinstance(agent, Runnable) and not _streams_steps(agent)
            method = "stream" if streams else "invoke"
            output = getattr(agent, "a" * self.is_async + method)(
                value, *([config] if isinstance(agent, Runnable) else [])
            )
        if inspect.isawaitable(output) or isinstance(output, AsyncIterator):
            output = await _settled(output) if self.is_async else asyncio.run(_settled(output))
        if isinstance(output, Runnable | StateGraph):
            cause = "the function returned an agent, not an answer: it was given the user's text as its argument"
            hint = "The parameters of a factory must be named model, config, checkpointer or store, or have defaults."
            self._running.log.stop(Finding(cause, ("agent",), hint=hint), "error")
        self._output = _joined(list(output)) if isinstance(output, Iterator) else output

    def _call_function(self, given: Any, thread: str, at: KeyPath) -> Any:
        if next(iter(inspect.signature(self._agent).parameters), None) == "messages" and not isinstance(given, dict):
            return self._agent([*self._history.get(thread, ()), *self._given])
        if isinstance(given, list) and (len(given) > 1 or given[0].role != "user"):
            self._running.log.stop(
                Finding("a plain function takes the user's text, not a list of messages", at), "error"
            )
        return self._agent(settle(given) if isinstance(given, dict) else text_of(self._given[0].content))

    @functools.cached_property
    def _input_keys(self) -> tuple[list[str], list[str]]:
        """All the keys that the runnable takes, and the required ones."""
        if hasattr(self._agent, "input_keys"):
            return (taken := _executor_keys(self._agent)), taken
        schema = self._agent.get_input_jsonschema() if isinstance(self._agent, Runnable) else {}
        schema = schema.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
        keys = [key for key in schema.get("properties", ()) if key != "root"]
        return keys, [key for key in schema.get("required", keys) if key in keys]

    def _checked(self, given: dict[str, Any], at: KeyPath) -> Any:
        # Only a prompt knows all its keys. A step before it may pass others through.
        keys = self._input_keys[0] if hasattr(getattr(self._agent, "first", self._agent), "input_variables") else []
        for key in given if keys else ():
            if key not in keys:
                finding = Finding(
                    f"the agent's input has no key {key}", (*at, key, KEY), hint=suggestion(key, keys, "Its keys")
                )
                self._running.log.stop(finding, "error")
        return settle(given)

    def _input_for(self, thread: str, at: KeyPath) -> Any:
        messages, text = [*self._history.get(thread, ()), *self._given], text_of(self._given[-1].content)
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
            self._running.log.stop(Finding("this agent takes more than the user's text", at, hint=hint), "error")
        return {open_keys[0]: text, **history} if open_keys else text if len(self._given) == 1 else messages

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        cause = "a graph that is wrapped in other code cannot be resumed"
        self._running.log.stop(Finding(cause, ("agent",), hint="Name the graph itself as the agent."), "error")

    def observe(self, thread: str) -> dict[str, Any]:
        messages, structured = read_output(self._output, self._given)
        history = self._history.setdefault(thread, [])
        repeated = [(each.type, each.content) for each in messages[: len(history)]] == [
            (each.type, each.content) for each in history
        ]
        added = messages[len(history) :] if repeated and len(messages) > len(history) else messages
        history += added
        state = to_data(self._output) if isinstance(self._output, dict) else None
        asking = self._output.get("__interrupt__", ()) if isinstance(self._output, dict) else ()
        return {
            "messages": tuple(map(to_message, added)),
            "structured": to_data(structured),
            "state": state,
            "pauses": tuple(Pause(to_data(each.value), None, each.id) for each in asking),
        }
