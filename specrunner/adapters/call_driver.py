"""Drives an agent that is simply called, and shows only what it returns."""

import asyncio
import dataclasses
import functools
import inspect
import operator
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from pydantic import BaseModel

from specrunner.adapters.base import Driver, Memory, MessageFormat, Mismatch, TurnResult
from specrunner.harness.gateways import tool_messages
from specrunner.harness.plain_data import is_message, to_data, to_text
from specrunner.signals import Signal
from specrunner.transcript import Message, Pause
from specrunner.tree import KeyPath

_ANSWER_KEYS = ("output", "answer", "result", "response", "text", "content")
_LABEL = re.compile(r"type|event|kind|role|node|agent|name|model|index|done|timestamp|(is|has)_\w+|(\w+_)?id")


class CallDriver(Driver):
    """A driver that keeps the conversation for its agent. Each message in it is ours, or a framework's own."""

    def __init__(self, is_async: bool, is_agent: Callable[[Any], bool], form: Callable[[], MessageFormat]) -> None:
        """`form` imports a framework, so it is called only for messages that need one."""
        self.is_async, self._is_agent, self.form = is_async, is_agent, form
        self._history: dict[str, list[Any]] = {}
        self._given: list[Any] = []
        self._output: Any = None
        self._pieces: list[Any] | None = None
        """What the agent has streamed in this turn, if it streams."""

    @abstractmethod
    def call(self, given: Any, thread: str, at: KeyPath) -> Any: ...

    def conversation(self, thread: str) -> list[Any]:
        return self.form().as_messages([*self._history.get(thread, ()), *self._given])

    def history(self, thread: str, as_objects: bool) -> list[Any]:
        """What was said before this turn."""
        earlier = self._history.get(thread, [])
        if as_objects:
            return self.form().as_messages(earlier)
        said = (each for each in map(self._ours, earlier) if each.role != "tool" and not each.tool_calls)
        return [{"role": each.role, "content": each.content} for each in said]

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        self._given = self.form().from_input(given) if isinstance(given, list) else []
        self._given += [Message("user", str(given))] if isinstance(given, str) else []
        self._output = self._pieces = None
        output = self.call(given, thread, at)
        if inspect.isawaitable(output) or isinstance(output, AsyncIterator):
            output = await self._awaited(output) if self.is_async else asyncio.run(self._awaited(output))
        if self._is_agent(output):
            cause = "the function returned an agent, not an answer: it was given the user's text as its argument"
            hint = "The parameters of a factory must be named model, config, checkpointer or store, or have defaults."
            raise Mismatch(cause, ("agent",), hint)
        if isinstance(output, Iterator):
            self._pieces = []
            self._pieces += output
        self._output = output if self._pieces is None else _joined(list(map(self.readable, self._pieces)))

    async def _awaited(self, output: Any) -> Any:
        output = await output if inspect.isawaitable(output) else output
        if isinstance(output, AsyncIterator):
            self._pieces = []
            async for piece in output:
                self._pieces.append(piece)
        return output

    def result(self, thread: str) -> TurnResult:
        own, structured = read_output(self.readable(self._output), self._given, self.form)
        history, fields = self._history.setdefault(thread, []), self._output if isinstance(self._output, dict) else {}
        before, messages = list(map(self._ours, history)), list(map(self._ours, own))
        repeats = len(own) > len(history) and all(
            (a.role, a.content) == (b.role, b.content) for a, b in zip(before, messages, strict=False)
        )
        start = len(history) if repeats else 0
        history += own[start:]
        messages, heard = messages[start:], tool_messages.of_turn()
        if not any(each.role == "tool" for each in messages):
            given = len(self._given)
            messages[given:given] = heard
        shown = {Signal.STATE: isinstance(self._output, dict), Signal.PAUSES: "__interrupt__" in fields}
        return TurnResult(
            tuple(messages),
            structured=to_data(structured),
            pauses=tuple(
                Pause(to_data(each.value), None, getattr(each, "id", None) or "pause")
                for each in fields.get("__interrupt__", ())
            ),
            observed=frozenset(filter(shown.get, shown)),
            streamed=None if self._pieces is None else "".join(map(self._shown, map(self.readable, self._pieces))),
        )

    def readable(self, output: Any) -> Any:
        """What the agent has returned or streamed, in a form that `read_output` knows."""
        return output

    def _shown(self, piece: Any) -> str:
        """A piece that is more than text with labels may be shown in any way, so all of it counts."""
        if type(piece) is tuple and len(piece) == 2 and is_message(piece[0]):
            # As a graph streams its messages.
            piece = piece[0]
        elif isinstance(piece, dict):
            rest = [each for key, each in piece.items() if not _LABEL.fullmatch(str(key))]
            piece = rest[0] if len(rest) == 1 and (isinstance(rest[0], str) or is_message(rest[0])) else piece
        return self._ours(piece).content if is_message(piece) else to_text(piece)

    def _ours(self, message: Any) -> Message:
        return message if type(message) is Message else self.form().to_message(message)

    def memory(self, thread: str) -> Memory:
        return Memory(to_data(self._output) if isinstance(self._output, dict) else None)


def read_output(output: Any, given: list[Any], form: Callable[[], MessageFormat]) -> tuple[list[Any], Any]:
    """The conversation of one turn, and the structured response, from whatever an agent returned."""
    if type(output) is tuple and len(texts := [each for each in output if isinstance(each, str)]) == 1:
        # As in `return state, answer`.
        return [*given, Message("assistant", texts[0])], list(output)
    is_data = isinstance(output, dict | list | tuple | BaseModel) or dataclasses.is_dataclass(output)
    structured = output if is_data and not is_message(output) else None
    if isinstance(output, dict) and "messages" in output:
        output, structured = _as_messages(output["messages"], form), output.get("structured_response")
    elif isinstance(output, dict):
        answers = (output.get(key) for key in _ANSWER_KEYS)
        output = next((each for each in answers if isinstance(each, str) or is_message(each)), output)
    if _is_conversation(output):
        has_input = any((each.role if isinstance(each, Message) else each.type) in ("user", "human") for each in output)
        return (output if has_input else [*given, *output]), None if isinstance(structured, list) else structured
    if output is None:
        return list(given), structured
    return [*given, output if is_message(output) else Message("assistant", to_text(output))], structured


def _as_messages(value: Any, form: Callable[[], MessageFormat]) -> list[Any]:
    def is_simple(each: Any) -> bool:
        is_pair = isinstance(each, dict) and each.keys() == {"role", "content"} and isinstance(each["content"], str)
        return is_pair and each["role"] in ("system", "user", "assistant")

    if _is_conversation(value) and isinstance(value[0], Message):
        return list(value)
    if isinstance(value, list) and all(map(is_simple, value)):
        return [Message(**each) for each in value]
    return form().as_messages(value)


def _is_conversation(output: Any) -> bool:
    return isinstance(output, list) and bool(output) and all(isinstance(x, Message) or is_message(x) for x in output)


def _joined(pieces: list[Any]) -> Any:
    """What a stream comes to. Parsers send the whole value so far each time."""
    first = next(iter(pieces), None)
    if isinstance(first, str) or is_message(first) or type(first).__name__ == "AddableDict":
        return functools.reduce(operator.add, pieces)
    return next(reversed(pieces), None)
