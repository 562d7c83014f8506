"""Functions that an agent offers to a model as tools and then calls itself, with no LangChain tool around them."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType
from typing import Any

from langgraph.errors import GraphInterrupt

from specrunner.harness import ordering
from specrunner.harness.mutation import FAULT, GARBLED
from specrunner.harness.plain_data import to_data, to_text
from specrunner.harness.session import Session
from specrunner.harness.tools import code_swap
from specrunner.matchers.values import settle
from specrunner.transcript import ToolOutline, ToolRun

_unwatched: dict[str, FunctionType] = {}
_until_the_end = ExitStack()
_lock = threading.Lock()


def begin(functions: dict[str, FunctionType]) -> None:
    """`functions` are all that the agent's code can reach, by name."""
    _unwatched.update(functions)


def end() -> None:
    _unwatched.clear()
    _until_the_end.close()


def watch(offered: dict[str, ToolOutline], running: Session) -> None:
    """From now on, a function with the name and the arguments of an offered tool is that tool."""
    with _lock:
        for name in offered.keys() & _unwatched.keys():
            function, names = _unwatched.pop(name), set(offered[name].parameters.get("properties", ()))
            if _takes(function, names) and not code_swap.is_replaced(function):
                _until_the_end.enter_context(_as_tool(name, function, names, running))


def _takes(function: FunctionType, names: set[str]) -> bool:
    parameters = inspect.signature(function).parameters
    return names <= parameters.keys() or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _as_tool(tool: str, function: FunctionType, names: set[str], running: Session) -> Any:
    def visible(arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in arguments.items() if name in names}

    if key := running.tool_mocks.key_of_tool.get(tool):
        return code_swap.replaced(function, lambda _, given: answer(key, running, tool, visible(given)))
    return code_swap.watched(function, lambda _, given: _noted(tool, to_data(visible(given)), running))


def mocked(target: Any, key: str, running: Session) -> Any:
    return code_swap.replaced(target, functools.partial(answer, key, running))


def answer(key: str, running: Session, name: str, arguments: dict[str, Any]) -> Any:
    args = to_data(arguments)
    with _noted(name, args, running, is_mocked=True) as returned:
        return returned(settle(running.tool_mocks.answer(key, name, args).returns))


@contextmanager
def _noted(name: str, args: Any, running: Session, is_mocked: bool = False) -> Iterator[Callable[[Any], Any]]:
    log, outer = running.log, ordering.current()
    key, start = outer.tick(), log.now()
    mutation = running.options.mutation
    broken = mutation.kind if mutation and mutation.target == name and outer.counts_as_executed(name) else None

    def note(result: str | None, error: str | None) -> None:
        if outer.counts_as_executed(name):
            log.events.append((key, ToolRun(name, args, result, error, is_mocked, start, log.now())))

    def returned(value: Any) -> Any:
        value = GARBLED if broken == "garble_result" else value
        note(to_text(value), None)
        return value

    try:
        with ordering.entered(outer.inside_tool(key)):
            if broken == "raise_in_tool":
                raise RuntimeError(FAULT)
            yield returned
    except GraphInterrupt:
        raise
    except Exception as error:
        note(None, f"{type(error).__name__}: {error}")
        raise
