"""Plain functions as tools: those that a spec mocks, and those that an agent offers to a model and calls itself."""

import inspect
from functools import partial
from types import FunctionType
from typing import Any

from specrunner.failures import NotObserved
from specrunner.harness.gateways import code_swap
from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.session import Session
from specrunner.matchers.values import settle
from specrunner.spec.world import ToolMock
from specrunner.transcript import ToolOutline
from specrunner.tree import KEY


def watch_offered(offered: dict[str, ToolOutline], running: Session) -> None:
    """From now on, a function with the name and the arguments of an offered tool is that tool."""
    with running.lock:
        for name in offered.keys() & running.unwatched_functions.keys():
            function, names = running.unwatched_functions.pop(name), set(offered[name].parameters.get("properties", ()))
            if _takes(function, names) and not code_swap.is_replaced(function):
                _watch(name, function, names, running)


def _takes(function: FunctionType, names: set[str]) -> bool:
    parameters = inspect.signature(function).parameters
    return names <= parameters.keys() or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _watch(tool: str, function: FunctionType, names: set[str], running: Session) -> None:
    def from_the_model(arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in arguments.items() if name in names}

    if key := running.tool_mocks.key_of_tool.get(tool):
        swap = code_swap.replaced(
            function, lambda _, given: RunningTool(tool, from_the_model(given), key), partial(_output_of, key, running)
        )
    else:
        swap = code_swap.watched(function, lambda given: RunningTool(tool, from_the_model(given)))
    running.cleanup.enter_context(swap)


def mock_function(key: str, target: Any, running: Session) -> None:
    swap = code_swap.replaced(target, partial(RunningTool, mock_key=key), partial(_output_of, key, running))
    running.cleanup.enter_context(swap)


def _output_of(key: str, running: Session, name: str, mock: ToolMock) -> Any:
    for needs_a_tool in mock.model_fields_set & {"state", "artifact"}:
        cause = f"{name} is a plain function, so its mock cannot give {needs_a_tool}"
        hint = "Mock the tool that calls it, by that tool's name."
        running.log.stop(NotObserved(cause, ("tool_mocks", key, KEY), hint=hint), "error")
    return settle(mock.returns)
