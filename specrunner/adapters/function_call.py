"""Decides what each parameter of the user's function gets in a turn."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from specrunner.adapters.arguments import call_with, hints_of, keyword_arguments, parameters_of, required_of, typed
from specrunner.adapters.base import Mismatch
from specrunner.adapters.run_config import run_config, takes_config, wants_config
from specrunner.phrasing import listed
from specrunner.spec.test import Plan
from specrunner.tree import KeyPath

THREAD_NAMES = ("thread_id", "session_id", "conversation_id")
HISTORY_NAMES = ("history", "chat_history")


def settings_taken_by(function: Any) -> frozenset[str]:
    """The keys of a spec that reach it as arguments."""
    later = dict(list(parameters_of(function).items())[1:])
    config, context = later.get("config"), later.get("context")
    # One that has a default and no type may be anything of the team's own.
    takes = {
        "config": config and (wants_config(function) or (config.default is config.empty and takes_config(function))),
        "context": context and context.annotation is not context.empty and not _is_text(context.annotation),
    }
    return frozenset(filter(takes.get, takes))


def _is_text(annotation: Any) -> bool:
    return bool(re.match(r"(<class '|typing\.|Optional\[)*(str|list)\b", str(annotation), re.IGNORECASE))


class FunctionCall:
    """A function in one test."""

    def __init__(self, function: Any, plan: Plan, test_name: str) -> None:
        self._function, self._plan, self._test_name = function, plan, test_name
        self._parameters, self._required = parameters_of(function), required_of(function)
        self._settings = settings_taken_by(function)
        own = [name for name in self._parameters if name not in (*THREAD_NAMES, *HISTORY_NAMES, *self._settings)]
        self._first = next((name for name in own if name in self._required), next(iter(own or self._parameters), None))
        """The one that takes the user's text."""
        self.takes_messages = self._first == "messages"

    def run(self, given: Any, thread: str, at: KeyPath, history: Callable[[bool], list[Any]]) -> Any:
        """`given` is text, the conversation, a mapping or None. `history` is told if it must give message objects."""
        function, first, supplied = self._function, self._first, self._supplied(thread, history)
        if given is None or (isinstance(given, dict) and self._takes_keywords(given, supplied)):
            return call_with(function, keyword_arguments(function, given or {}, at, supplied))
        if first is None:
            if not inspect.signature(function).parameters:
                raise Mismatch("this function takes no input", at, "Write input: {}.")
            return function(given)
        if any(name != first and name not in supplied for name in self._required):
            hint = f"Give input as a mapping. Its keys: {listed(self._required)}."
            raise Mismatch("this function takes more than the user's text", at, hint)
        value = typed(given, self._type_of_whole(), at) if isinstance(given, dict) else given
        return call_with(function, supplied | {first: value}, first)

    def _supplied(self, thread: str, history: Callable[[bool], list[Any]]) -> dict[str, Any]:
        """An optional parameter keeps its default, unless the spec says what it is."""
        plan, required, supplied = self._plan, self._required, dict[str, Any]()
        for name in self._parameters:
            if name in THREAD_NAMES and (name in required or thread != "main"):
                supplied[name] = thread
            elif name in HISTORY_NAMES and name in required and len(self._parameters) > 1:
                supplied[name] = history("Message" in str(self._parameters[name].annotation))
        if "config" in self._settings and (plan.config or wants_config(self._function)):
            supplied["config"] = run_config(plan, self._test_name, thread)
        if "context" in self._settings and plan.context:
            supplied["context"] = typed(plan.context, hints_of(self._function).get("context", Any), ("context",))
        return supplied

    def _type_of_whole(self) -> Any:
        hint = hints_of(self._function).get(self._first or "", Any)
        return hint if hasattr(hint, "model_fields") or hasattr(hint, "__dataclass_fields__") else Any

    def _takes_keywords(self, given: dict[str, Any], supplied: dict[str, Any]) -> bool:
        """A function of one parameter gets the whole mapping, unless the mapping plainly names its parameters."""
        own = [name for name in self._parameters if name not in self._settings]
        needed = {name for name in self._required if name not in supplied}
        if len(needed) > 1 or not own or self._first is None:
            return True
        first = self._parameters[self._first]
        kind = "" if first.annotation is first.empty else str(first.annotation).lower()
        if len(own) == 1 and ("dict" in kind or (needed and not kind)):
            return False
        if given.keys() <= self._parameters.keys() and given.keys() >= needed:
            return True
        # A misspelt key must not turn the mapping into the user's text.
        is_open = "dict" in kind or self._type_of_whole() is not Any
        return first.annotation in (str, "str") or (self._first in given and not is_open)
