"""The seam around every tool: it notes each run, and puts a mock in place of the tool's own code."""

import functools
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Command

from specrunner.adapters.langchain import plain_tools, seams
from specrunner.adapters.langchain.messages import as_messages, text_of
from specrunner.harness import ordering, session
from specrunner.harness.event_log import StopTest
from specrunner.harness.mutation import FAULT, GARBLED
from specrunner.harness.plain_data import to_data, to_text
from specrunner.harness.tools import code_swap
from specrunner.harness.user_imports import resolve
from specrunner.matchers.values import settle
from specrunner.phrasing import call_text, shorten
from specrunner.transcript import ToolRun


def install() -> None:
    for name in ("_run", "_arun", "_parse_input", "_filter_injected_args"):
        seams.existing(BaseTool, name)
    seams.wrap(BaseTool, "run", _run)
    seams.wrap(BaseTool, "arun", _arun)


def _run(original: Any) -> Any:
    @functools.wraps(original)
    def run(tool: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        if session.running is None:
            return original(tool, tool_input, *args, **kwargs)
        with _Run(tool, tool_input, kwargs.get("tool_call_id")) as noted:
            return noted.returned(original(noted.tool, tool_input, *args, **kwargs))

    return run


def _arun(original: Any) -> Any:
    @functools.wraps(original)
    async def run(tool: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        if session.running is None:
            return await original(tool, tool_input, *args, **kwargs)
        with _Run(tool, tool_input, kwargs.get("tool_call_id")) as noted:
            return noted.returned(await original(noted.tool, tool_input, *args, **kwargs))

    return run


def result_text(output: Any) -> str:
    if isinstance(output, Command) and isinstance(output.update, dict):
        said = [each for each in as_messages(output.update.get("messages")) if isinstance(each, ToolMessage)]
        output = said[-1] if said else output.update
    return text_of(output.content) if isinstance(output, ToolMessage) else to_text(output)


def mock_function(key: str, reference: str, running: session.Session, stack: ExitStack) -> None:
    """Mock what file.py:name stands for, until the stack closes."""
    code_swap.under_every_name(reference)
    target = resolve(reference)
    if isinstance(target, BaseTool):
        running.tool_mocks.key_of_tool[target.name] = key
    else:
        stack.enter_context(plain_tools.mocked(target, key, running))
        running.log.known_tools[reference.rpartition(":")[2].rpartition(".")[2]] = None


class _Run:
    def __init__(self, tool: BaseTool, given: Any, call_id: str | None) -> None:
        self._running = running = session.current()
        self._real, self._given, self._call_id = tool, given, call_id
        self._args = to_data(_from_the_model(tool, given) if isinstance(given, dict) else given)
        self._mock_key = running.tool_mocks.key_of_tool.get(tool.name)
        self._counts = ordering.current().counts_as_executed(tool.name)
        mutation = running.options.mutation
        self._break = mutation.kind if mutation and mutation.target == tool.name and self._counts else None
        self._output: Any = None
        self.tool = self._with_code_replaced() if self._mock_key or self._break == "raise_in_tool" else tool

    def __enter__(self) -> "_Run":
        log, outer = self._running.log, ordering.current()
        log.known_tools[self._real.name] = None
        log.announce(f"while running {shorten(call_text(self._real.name, self._args), 200)}")
        self._key, self._start = outer.tick(), log.now()
        self._inside = ordering.entered(outer.inside_tool(self._key))
        self._inside.__enter__()
        return self

    def returned(self, output: Any) -> Any:
        self._output = _garbled(output) if self._break == "garble_result" else output
        return self._output

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._inside.__exit__()
        log = self._running.log
        log.announce("")
        # A paused tool will run again from its start. A hand-off leaves by an exception, but has done its work.
        if not self._counts or isinstance(error, GraphInterrupt | StopTest):
            return
        result = problem = None
        if error is None or isinstance(error, GraphBubbleUp):
            result = result_text(error.args[0] if error and error.args else self._output)
            problem = result if getattr(self._output, "status", None) == "error" else None
        else:
            problem = f"{type(error).__name__}: {error}"
        if problem is None or self._input_was_valid():
            run = ToolRun(
                self._real.name, self._args, result, problem, self._mock_key is not None, self._start, log.now()
            )
            log.events.append((self._key, run))

    def _input_was_valid(self) -> bool:
        try:
            self._real._parse_input(self._given, self._call_id)
        except Exception:
            return False
        return True

    def _with_code_replaced(self) -> BaseTool:
        """A copy, so that validation, injected arguments and error handling are still the real tool's."""

        def run(*args: Any, **kwargs: Any) -> Any:
            return self._mocked_output()

        async def arun(*args: Any, **kwargs: Any) -> Any:
            return self._mocked_output()

        copy = self._real.model_copy()
        vars(copy).update(_run=run, _arun=arun, response_format="content")
        return copy

    def _mocked_output(self) -> Any:
        if self._break == "raise_in_tool" or self._mock_key is None:
            raise RuntimeError(FAULT)
        mock = self._running.tool_mocks.answer(self._mock_key, self._real.name, self._args)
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


def _garbled(output: Any) -> Any:
    if isinstance(output, Command) and isinstance(output.update, dict) and "messages" in output.update:
        messages = as_messages(output.update["messages"])
        return replace(output, update={**output.update, "messages": [*messages[:-1], *map(_garbled, messages[-1:])]})
    if isinstance(output, ToolMessage):
        return output.model_copy(update={"content": GARBLED})
    return output if isinstance(output, Command) else GARBLED


def _from_the_model(tool: BaseTool, given: dict[str, Any]) -> dict[str, Any]:
    """Older LangChain leaves the injected runtime among the arguments of a tool that has only a JSON Schema."""
    return {
        key: value for key, value in tool._filter_injected_args(given).items() if type(value).__name__ != "ToolRuntime"
    }
