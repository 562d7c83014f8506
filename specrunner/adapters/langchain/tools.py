"""The patches around every tool. They are on BaseTool, as hand-written loops do not use ToolNode."""

import functools
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from specrunner.adapters.langchain.messages import as_messages, text_of
from specrunner.adapters.langchain.parts import note_built, tool_part
from specrunner.adapters.langchain.schemas import injected_keys
from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data, to_text
from specrunner.matchers.values import settle
from specrunner.spec.world import ToolMock

_running: ContextVar["_Run | None"] = ContextVar("running", default=None)


def run(original: Any, tool: BaseTool, tool_input: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not hooks.is_test_running():
        return original(tool, tool_input, *args, **kwargs)
    with _Run(tool, tool_input, kwargs.get("tool_call_id")) as running:
        return running.returned(original(running.tool(), tool_input, *args, **kwargs))


async def arun(original: Any, tool: BaseTool, tool_input: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not hooks.is_test_running():
        return await original(tool, tool_input, *args, **kwargs)
    with _Run(tool, tool_input, kwargs.get("tool_call_id")) as running:
        return running.returned(await original(running.tool(), tool_input, *args, **kwargs))


def build(original: Any, tool: BaseTool, /, *args: Any, **kwargs: Any) -> None:
    original(tool, *args, **kwargs)
    note_built(tool)
    hooks.tool_built(tool_part(tool))


def config_parameter(original: Any, function: Any) -> Any:
    """LangChain evaluates a tool's type hints again for every run. Those of its own classes never change."""
    plain = getattr(function, "__func__", None)
    return _config_parameter(original, plain) if plain is StructuredTool._run else original(function)


@functools.cache
def _config_parameter(original: Any, function: Any) -> Any:
    return original(function)


def parse_input(original: Any, tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
    """Watched and not repeated, as a validator is the user's code."""
    parsed = original(tool, *args, **kwargs)
    if (running := _running.get()) and running.name == tool.name and isinstance(parsed, dict):
        running.parsed = to_data(_from_the_model(tool, parsed))
    return parsed


def result_text(output: Any) -> str:
    if isinstance(output, Command) and isinstance(output.update, dict):
        said = [each for each in as_messages(output.update.get("messages")) if isinstance(each, ToolMessage)]
        output = said[-1] if said else output.update
    return text_of(output.content) if isinstance(output, ToolMessage) else to_text(output)


class _Run(hooks.RunningTool):
    """One run of a LangChain tool."""

    def __init__(self, tool: BaseTool, given: Any, call_id: str | None) -> None:
        super().__init__(tool.name, _from_the_model(tool, given) if isinstance(given, dict) else given, source=tool)
        self._real, self._given, self._call_id = tool, given, call_id
        _running.set(self)

    def outcome(self, error: BaseException | None) -> tuple[str | None, str | None] | None:
        # A hand-off leaves by an exception, but has done its work.
        if error is None or isinstance(error, GraphBubbleUp):
            result = result_text(error.args[0] if error and error.args else self.output)
            if getattr(self.output, "status", None) != "error":
                return result, None
        try:
            self._real._parse_input(self._given, self._call_id)
        except Exception:
            return None
        return (result, result) if error is None else super().outcome(error)

    def garble(self, output: Any) -> Any:
        if isinstance(output, Command) and isinstance(output.update, dict) and "messages" in output.update:
            messages = as_messages(output.update["messages"])
            messages[-1:] = map(self.garble, messages[-1:])
            return replace(output, update={**output.update, "messages": messages})
        if isinstance(output, ToolMessage):
            return output.model_copy(update={"content": super().garble(output)})
        return output if isinstance(output, Command) else super().garble(output)

    def tool(self) -> BaseTool:
        """A mock goes into a copy, so that validation, injected arguments and error handling are still real."""
        if not self.is_replaced:
            return self._real

        def run(*args: Any, **kwargs: Any) -> Any:
            return self._output_of(self.mock())

        async def arun(*args: Any, **kwargs: Any) -> Any:
            return self._output_of(await self.mock_async())

        copy = self._real.model_copy()
        vars(copy).update(_run=run, _arun=arun, response_format="content")
        return copy

    def _output_of(self, mock: ToolMock) -> Any:
        returns = settle(mock.returns)
        is_mcp = getattr(getattr(self._real, "coroutine", None), "__module__", "").startswith("langchain_mcp_adapters")
        if is_mcp and not _are_blocks(returns):
            returns = [{"type": "text", "text": to_text(returns)}]
        if mock.state is None and not ("artifact" in mock.model_fields_set and self._call_id):
            return returns
        said = returns if _are_blocks(returns) else to_text(returns)
        content = said if "returns" in mock.model_fields_set else ""
        message = ToolMessage(
            content, artifact=settle(mock.artifact), name=self._real.name, tool_call_id=self._call_id or ""
        )
        return message if mock.state is None else Command(update={"messages": [message], **settle(mock.state)})


def _are_blocks(value: Any) -> bool:
    kinds = [each.get("type") if isinstance(each, dict) else None for each in value] if isinstance(value, list) else []
    return bool(kinds) and all(kind in ("text", "image", "file") for kind in kinds)


def _from_the_model(tool: BaseTool, given: dict[str, Any]) -> dict[str, Any]:
    """Older LangChain leaves the injected runtime among the arguments of a tool that has only a JSON Schema."""
    injected = injected_keys(tool)
    return {key: value for key, value in given.items() if key not in injected and type(value).__name__ != "ToolRuntime"}
