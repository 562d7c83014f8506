"""Calls one tool, with no model."""

import dataclasses
import inspect
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import MessagesState, StateGraph

from specrunner.adapters.langchain.anatomy import named_by
from specrunner.adapters.langchain.graph_driver import GraphDriver, GraphShape
from specrunner.adapters.langchain.runnable_driver import run_config
from specrunner.adapters.langchain.tools import result_text
from specrunner.harness.session import Session
from specrunner.harness.tools import code_swap
from specrunner.harness.user_imports import CannotLoad
from specrunner.matchers.values import settle
from specrunner.phrasing import suggestion
from specrunner.result import Finding
from specrunner.transcript import ToolOutline
from specrunner.tree import KEY, KeyPath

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


def outline_of(tool: BaseTool) -> ToolOutline:
    described = convert_to_openai_tool(tool).get("function", {})
    return ToolOutline(tool.name, tool.description, described.get("parameters", {}))


class ToolDriver:
    def __init__(self, tool: BaseTool, is_async: bool, manifest: dict[str, Any], running: Session) -> None:
        self._tool, self.is_async, self._manifest, self._running = tool, is_async, manifest, running
        self._result: str | None = None
        # A mock that is shared with other tests must not answer for the tool under test.
        running.tool_mocks.key_of_tool.pop(tool.name, None)
        code_swap.undo(_code_of(tool))

    async def say(self, given: Any, thread: str, at: KeyPath) -> None:
        tool, parameters = self._tool, outline_of(self._tool).parameters
        known = parameters.get("properties", {})
        for key in given if not parameters.get("additionalProperties") and "kwargs" not in known else ():
            if key not in known:
                finding = Finding(
                    f"{tool.name} takes no {key}", (*at, key, KEY), hint=suggestion(key, known, "It takes")
                )
                self._running.log.stop(finding, "error")
        call = {"type": "tool_call", "name": tool.name, "args": settle(given, parameters), "id": "call_1"}
        fields = getattr(tool.get_input_schema(), "model_fields", ())
        is_injected = tool._injected_args_keys or set(fields) - {*known, "root"}
        if is_injected or _GRAPH_LOOKUPS.intersection(
            getattr(getattr(_code_of(tool), "__code__", None), "co_names", ())
        ):
            output = await self._in_a_graph(call, thread)
        else:
            config = run_config(self._running, thread)
            output = await tool.ainvoke(call, config) if self.is_async else tool.invoke(call, config)
        self._result = result_text(output)

    async def _in_a_graph(self, call: dict[str, Any], thread: str) -> Any:
        """Only a ToolNode can hand a tool its runtime, state and store."""
        from langgraph.prebuilt import ToolNode

        builder = StateGraph(MessagesState).add_node("tools", ToolNode([self._tool], handle_tool_errors=False))
        graph = builder.set_entry_point("tools").compile()
        graph.context_schema = _context_schema(self._tool)
        driver = GraphDriver(graph, GraphShape(graph), self.is_async, self._manifest, self._running)
        await driver.say({"messages": [AIMessage("", tool_calls=[call])]}, thread, ())
        seen = driver.observe(thread)
        if seen["pauses"]:
            cause, hint = "the tool paused, waiting for a person", "Test it through its agent, with turns and resume."
            self._running.log.stop(Finding(cause, ("tool",), hint=hint))
        return seen["messages"][-1].content

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        raise AssertionError("only a graph is ever paused")

    def observe(self, thread: str) -> dict[str, Any]:
        return {"result": self._result}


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
