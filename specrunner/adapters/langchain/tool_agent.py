"""Calls one tool, with no model."""

import dataclasses
import inspect
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.graph import MessagesState, StateGraph

from specrunner.adapters.base import Agent, Driver, Mismatch, TurnResult, refuse_unknown_keys
from specrunner.adapters.langchain.graph_agent import GraphAgent
from specrunner.adapters.langchain.parts import tool_part
from specrunner.adapters.langchain.tools import result_text
from specrunner.adapters.parts import named_by
from specrunner.adapters.run_config import run_config
from specrunner.harness.parts import Parts
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.matchers.values import settle
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.tree import KeyPath

_GRAPH_LOOKUPS = {"get_runtime", "get_store", "get_stream_writer", "get_config", "interrupt"}


def as_tool(found: Any) -> BaseTool:
    if isinstance(found, type) and issubclass(found, BaseTool):
        return found()
    if isinstance(found, BaseTool):
        return found
    if not inspect.isroutine(found):
        raise CannotLoad(f"it is a {type(found).__name__}, not a tool or a function")
    code: Any = {"coroutine" if inspect.iscoroutinefunction(found) else "func": found}
    return StructuredTool.from_function(**code, description=inspect.getdoc(found) or found.__name__)


class ToolAgent(Agent):
    """The tool of a tool test."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS))

    def __init__(self, tool: BaseTool, parts: Parts, project: Project) -> None:
        super().__init__(tool, parts)
        self.tool_under_test, self._project = tool_part(tool), project

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return _ToolDriver(self.subject, self._project, plan, test_name, is_async)


@dataclasses.dataclass
class _ToolDriver(Driver):
    """A tool in one test."""

    _tool: BaseTool
    _project: Project
    _plan: Plan
    _test_name: str
    _is_async: bool
    _result: str | None = None

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        tool, parameters = self._tool, tool_part(self._tool).describe().parameters
        known = parameters.get("properties", {})
        if not parameters.get("additionalProperties") and "kwargs" not in known:
            refuse_unknown_keys(given, known, f"{tool.name} takes no", at, "It takes")
        call = {"type": "tool_call", "name": tool.name, "args": settle(given, parameters), "id": "call_1"}
        fields = getattr(tool.get_input_schema(), "model_fields", ())
        is_injected = getattr(tool, "_injected_args_keys", ()) or set(fields) - {*known, "root"}
        if is_injected or _GRAPH_LOOKUPS.intersection(
            getattr(getattr(_code_of(tool), "__code__", None), "co_names", ())
        ):
            output = await self._in_a_graph(call, thread)
        else:
            config = run_config(self._plan, self._test_name, thread)
            output = await tool.ainvoke(call, config) if self._is_async else tool.invoke(call, config)
        self._result = result_text(output)

    async def _in_a_graph(self, call: dict[str, Any], thread: str) -> Any:
        """Only a ToolNode can hand a tool its runtime, state and store."""
        from langgraph.prebuilt import ToolNode

        builder = StateGraph(MessagesState).add_node("tools", ToolNode([self._tool], handle_tool_errors=False))
        graph = builder.set_entry_point("tools").compile()
        graph.context_schema = _context_schema(self._tool)
        # The graph is ours, so it says nothing about the memory that the tool has in production.
        plan = self._plan.model_copy(update={"memory": "server"})
        driver = GraphAgent(graph, Parts(), self._project).start(plan, self._test_name, self._is_async)
        await driver.send({"messages": [AIMessage("", tool_calls=[call])]}, thread, ())
        if (result := driver.result(thread)).pauses:
            hint = "Test it through its agent, with turns and resume."
            raise Mismatch("the tool paused, waiting for a person", ("tool",), hint, "fault")
        return result.messages[-1].content

    def result(self, thread: str) -> TurnResult:
        return TurnResult(tool_result=self._result)


def _code_of(tool: BaseTool) -> Any:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run


def _context_schema(tool: BaseTool) -> Any:
    """The Context of a parameter typed ToolRuntime[Context], or of get_runtime(Context)."""
    function = inspect.unwrap(_code_of(tool))
    hints = inspect.get_annotations(function, eval_str=True).values()
    runtimes = (hint for hint in hints if getattr(hint, "__name__", "") == "ToolRuntime")
    found = [each for hint in runtimes for each in getattr(hint, "__args__", ())[:1]]
    if inspect.isfunction(function) and "get_runtime" in function.__code__.co_names:
        found += (
            each for each in named_by(function) if dataclasses.is_dataclass(each) or hasattr(each, "model_fields")
        )
    return next((each for each in found if isinstance(each, type)), None)
