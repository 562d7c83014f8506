"""Functions as tools: those that a spec mocks, and those that an agent calls itself, with no tool around them."""

import inspect
from functools import partial
from types import FunctionType
from typing import Any

from specrunner.failures import NotObserved
from specrunner.harness.gateways import agent_scope, code_swap
from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.model import origin
from specrunner.harness.parts import ToolPart
from specrunner.harness.session import Session
from specrunner.matchers.values import settle
from specrunner.spec.world import ToolMock
from specrunner.transcript import ToolOutline
from specrunner.tree import KEY


def watch_offered(offered: dict[str, ToolOutline], running: Session) -> None:
    """From now on, a function with the name and the arguments of an offered tool is that tool."""
    if agent_scope.current():
        return
    with running.lock:
        for name, tool in offered.items():
            near = running.unwatched_functions.pop(name, None)
            is_direct = not (origin.current() or running.frameworks.has_tool(name))
            for function in filter(None, (near, *(running.parts.functions_named(name) if is_direct else ()))):
                if _takes(function, set(tool.parameters.get("properties", ()))):
                    _watch(ToolPart(name, [function], partial(offered.__getitem__, name)), function, running)


def watch_code(tool: ToolPart, running: Session) -> None:
    """From now on, calling a tool's own function is a run of the tool, and its mock answers."""
    with running.lock:
        for function in tool.functions:
            _watch(tool, function, running)


def _takes(function: FunctionType, names: set[str]) -> bool:
    parameters = inspect.signature(function).parameters
    return names <= parameters.keys() or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _watch(tool: ToolPart, function: FunctionType, running: Session) -> None:
    def from_the_model(arguments: dict[str, Any]) -> dict[str, Any]:
        names = tool.describe().parameters.get("properties", ())
        return {name: value for name, value in arguments.items() if name in names}

    watching = _watching(running)
    if code_swap.is_replaced(function):
        # A mock of file.py:name runs under the function's own name.
        if function not in watching and function.__name__ == tool.name:
            watching[function] = tool.name
        return
    if key := running.tool_mocks.key_of_tool.get(tool.name):
        swap = code_swap.replaced(
            function,
            lambda _, given: RunningTool(tool.name, from_the_model(given), key),
            partial(_output_of, key, running),
        )
    else:
        swap = code_swap.watched(function, lambda given: RunningTool(tool.name, from_the_model(given), source=function))
    running.cleanup.enter_context(swap)
    if code_swap.is_replaced(function):
        watching[function] = tool.name


def _watching(running: Session) -> dict[FunctionType, str]:
    """The tool that each function runs as. One that serves several tools cannot tell them apart."""
    found: dict[FunctionType, str] = running.adapter_cache.setdefault(_watching, {})
    return found


def is_watched(name: str, running: Session) -> bool:
    """Whether a run of this tool would be seen, and could be mocked."""
    if scope := agent_scope.current():
        return name not in scope.unseen_tools
    return running.frameworks.has_tool(name) or name in _watching(running).values()


def refuse_mock_without_effect(name: str, running: Session) -> None:
    """For a tool that the model has asked for, and that the agent is not known to have."""
    if name in running.tool_mocks.key_of_tool and not is_watched(name, running):
        cause = f"{name} is only a schema that the agent carries out itself, so this mock cannot keep it from running"
        hint = "Mock the function that does the work, as file.py:name. If nothing needs a mock, remove this one."
        running.log.stop(NotObserved(cause, ("tool_mocks", name, KEY), hint=hint), "error")


def mock_function(key: str, target: Any, running: Session) -> None:
    swap = code_swap.replaced(target, partial(RunningTool, mock_key=key), partial(_output_of, key, running))
    running.cleanup.enter_context(swap)


def _output_of(key: str, running: Session, name: str, mock: ToolMock) -> Any:
    for needs_a_tool in mock.model_fields_set & {"state", "artifact"}:
        cause = f"{name} is a plain function, so its mock cannot give {needs_a_tool}"
        hint = "Mock the tool that calls it, by that tool's name."
        running.log.stop(NotObserved(cause, ("tool_mocks", key, KEY), hint=hint), "error")
    return settle(mock.returns)
