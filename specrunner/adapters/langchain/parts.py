"""Knows LangChain's objects among the parts of an agent."""

import inspect
from functools import cache, partial
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding, RunnableLambda
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.pregel import Pregel

from specrunner.adapters.langchain import breaks, stand_ins, wrapped
from specrunner.adapters.langchain.real_models import require_key
from specrunner.adapters.langchain.requests import model_name, offered_tools
from specrunner.adapters.langchain.schemas import with_made_defaults
from specrunner.adapters.parts import is_users_class
from specrunner.harness.parts import Parts, ToolPart
from specrunner.transcript import ToolOutline

_built: dict[str, WeakValueDictionary[int, BaseTool]] = {}
_names_of: WeakKeyDictionary[FunctionType, set[str]] = WeakKeyDictionary()


def add_part(item: Any, is_held: bool, parts: Parts) -> bool:
    if isinstance(item, type):
        # A tool that a node builds when it runs.
        if issubclass(item, BaseTool) and isinstance(name := item.model_fields["name"].default, str):
            parts.other_tools[name] = None
    elif isinstance(item, BaseTool):
        parts.tools.setdefault(item.name, tool_part(item))
    elif isinstance(item, BaseChatModel):
        parts.models.append((f"{model_name(item)} ({type(item).__name__})", partial(require_key, item)))
        return is_users_class(type(item))
    elif isinstance(item, RunnableBinding) and item.kwargs:
        parts.other_tools.update(dict.fromkeys(tool.name for tool in offered_tools(dict(item.kwargs))))
    elif isinstance(item, Pregel):
        parts.stand_ins += [partial(stand_ins.for_graph, item), partial(wrapped.note_held, item)]
    elif type(item).__name__ == "OutputToolBinding":
        parts.output_tools.add(item.tool.name)
    elif any(base.__name__ == "AgentMiddleware" for base in type(item).__mro__) and breaks.hooks_of(item):
        parts.guards[f"the middleware {item.name}"] = partial(breaks.passed_over, item)
    parts.needs_async |= is_held and _is_async_only(item)
    return True


def tool_part(tool: BaseTool) -> ToolPart:
    @cache
    def describe() -> ToolOutline:
        described = convert_to_openai_tool(tool).get("function", {})
        return ToolOutline(tool.name, tool.description, with_made_defaults(tool) or described.get("parameters", {}))

    # Code that tools of several names share cannot say which of them it is running as.
    return ToolPart(tool.name, [each for each in _code_of(tool) if len(_names_of.get(each, ())) <= 1], describe)


def note_built(tool: BaseTool) -> None:
    _built.setdefault(tool.name, WeakValueDictionary())[id(tool)] = tool
    for function in _code_of(tool):
        _names_of.setdefault(function, set()).add(tool.name)


def _code_of(tool: BaseTool) -> list[FunctionType]:
    own = (
        [type(tool)._run, type(tool)._arun] if "func" not in vars(tool) else map(vars(tool).get, ("func", "coroutine"))
    )
    found = (inspect.unwrap(getattr(each, "__func__", each)) for each in own if each and each is not BaseTool._arun)
    return [each for each in found if isinstance(each, FunctionType)]


def tools_named(name: str) -> list[ToolPart]:
    return list(map(tool_part, list(_built.get(name, {}).values())))


def _is_async_only(item: Any) -> bool:
    names = {base.__name__ for base in type(item).__mro__}
    if "AgentMiddleware" in names:
        own = {name for base in type(item).__mro__ if base.__name__ != "AgentMiddleware" for name in vars(base)}
        return any(f"a{hook}" in own and hook not in own for hook in ("wrap_model_call", "wrap_tool_call"))
    if isinstance(item, BaseCheckpointSaver):
        return stand_ins.is_async_only(item)
    if "PregelNode" in names:
        return getattr(item, "timeout", None) is not None
    if isinstance(item, BaseTool) and not hasattr(item, "func"):
        # Such a class must define _run, and one that only works async makes it raise.
        code = getattr(type(item)._run, "__code__", None)
        return code is not None and "NotImplementedError" in code.co_names
    if isinstance(item, BaseTool):
        # One that only carries structured output has neither.
        return bool(getattr(item, "coroutine", None)) and not getattr(item, "func", None)
    return ("RunnableCallable" in names or isinstance(item, RunnableLambda)) and not getattr(item, "func", None)
