"""Finds what an agent is made of, by following its objects and the names that its own functions use."""

import dis
import functools
import gc
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding, RunnableLambda
from langchain_core.tools import BaseTool

from specrunner.adapters.langchain.requests import offered_tools
from specrunner.harness.user_code import is_users_file, is_users_module

_CONTAINERS = (dict, list, tuple, set, frozenset, CellType, MethodType, functools.partial)
_FOLLOWED = ("langchain", "langgraph", "deepagents")
_MOST_OBJECTS = 200_000


@dataclass
class Anatomy:
    """`bound_tools` are offered to a model, with or without code behind them. `output_tools` carry structured output.

    `functions` are the user's own, and a tool's if the agent may call it without the tool, as in tool.func().
    """

    tools: dict[str, BaseTool] = field(default_factory=dict)
    bound_tools: dict[str, None] = field(default_factory=dict)
    output_tools: set[str] = field(default_factory=set)
    models: list[BaseChatModel] = field(default_factory=list)
    functions: dict[str, FunctionType] = field(default_factory=dict)
    needs_async: bool = False


def examine(agent: Any) -> Anatomy:
    anatomy, goes_round_tools = Anatomy(), False
    for item, is_part in _reachable(agent):
        if type(item) is FunctionType:
            anatomy.functions.setdefault(item.__name__, item)
            goes_round_tools |= not {"func", "coroutine"}.isdisjoint(names_in(item.__code__))
            anatomy.bound_tools.update(dict.fromkeys(_bound_by(item)))
        elif isinstance(item, type):
            # A tool that a node builds when it runs.
            name = item.model_fields["name"].default if issubclass(item, BaseTool) else None
            anatomy.bound_tools.update({name: None} if isinstance(name, str) else {})
        elif isinstance(item, BaseTool):
            anatomy.tools.setdefault(item.name, item)
        elif isinstance(item, BaseChatModel):
            anatomy.models.append(item)
        elif isinstance(item, RunnableBinding) and item.kwargs:
            anatomy.bound_tools.update(dict.fromkeys(tool.name for tool in offered_tools(dict(item.kwargs))))
        elif type(item).__name__ == "OutputToolBinding":
            anatomy.output_tools.add(item.tool.name)
        anatomy.needs_async |= is_part and _is_async_only(item)
    anatomy.tools = {name: tool for name, tool in sorted(anatomy.tools.items()) if name not in anatomy.output_tools}
    anatomy.functions = {name: each for name, each in anatomy.functions.items() if name not in anatomy.tools}
    if goes_round_tools:
        codes = {name: vars(tool).get("func") or vars(tool).get("coroutine") for name, tool in anatomy.tools.items()}
        anatomy.functions |= {name: code for name, code in codes.items() if isinstance(code, FunctionType)}
    return anatomy


def _is_async_only(item: Any) -> bool:
    names = {base.__name__ for base in type(item).__mro__}
    if "AgentMiddleware" in names:
        overridden = {name for base in type(item).__mro__ if base.__name__ != "AgentMiddleware" for name in vars(base)}
        return any(
            f"a{hook}" in overridden and hook not in overridden for hook in ("wrap_model_call", "wrap_tool_call")
        )
    if "PregelNode" in names:
        return getattr(item, "timeout", None) is not None
    if isinstance(item, BaseTool) and not hasattr(item, "func"):
        # Such a class must define _run, and one that only works async makes it raise.
        return "NotImplementedError" in getattr(type(item)._run, "__code__", _is_async_only.__code__).co_names
    return ("RunnableCallable" in names or isinstance(item, BaseTool | RunnableLambda)) and not getattr(
        item, "func", None
    )


def _reachable(agent: Any) -> Iterator[tuple[Any, bool]]:
    """Each object, and whether it is part of the agent, as opposed to something that its code calls by name."""
    seen: dict[int, Any] = {}
    parts = [agent]
    named: list[Any] = []
    for is_part, waiting in ((True, parts), (False, named)):
        while waiting and len(seen) < _MOST_OBJECTS:
            item = waiting.pop()
            if id(item) in seen or not (gc.is_tracked(item) or isinstance(item, dict)):
                continue
            seen[id(item)] = item
            kind: Any = type(item)
            if kind is FunctionType:
                waiting += [*(item.__closure__ or ()), item.__defaults__, item.__dict__]
                if is_users_file(item.__code__.co_filename):
                    named += named_by(item)
                    yield item, is_part
            elif issubclass(kind, _CONTAINERS) or kind.__name__ == "_lru_cache_wrapper":
                waiting += gc.get_referents(item)
            elif issubclass(kind, type):
                named += vars(item).values() if _is_users_class(item) else ()
                yield item, False
            elif _is_followed(kind):
                yield item, is_part
                waiting += (
                    [] if issubclass(kind, BaseChatModel) and not _is_users_class(kind) else gc.get_referents(item)
                )


@functools.cache
def _is_followed(kind: Any) -> bool:
    return any(str(base.__module__).startswith(_FOLLOWED) for base in kind.__mro__) or _is_users_class(kind)


def _is_users_class(kind: type) -> bool:
    return is_users_module(sys.modules.get(kind.__module__))


def named_by(function: FunctionType) -> list[Any]:
    names = names_in(function.__code__)
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    for each in found:
        if is_users_module(each):
            found += [
                value
                for name in names
                if (value := vars(each).get(name)) is not None and not any(value is x for x in found)
            ]
    return found


def _bound_by(function: FunctionType) -> Iterator[str]:
    """Functions and classes in the lists of a node that binds its tools only when it runs."""
    if "bind_tools" not in function.__code__.co_names:
        return
    loaded: list[Any] = []
    for step in dis.get_instructions(function):
        if step.opname == "LOAD_GLOBAL":
            loaded.append(function.__globals__.get(step.argval))
        elif step.opname == "LOAD_ATTR" and loaded and is_users_module(loaded[-1]):
            loaded[-1] = vars(loaded[-1]).get(step.argval)
        elif not step.opname.startswith("LOAD_FAST"):
            lists = [loaded] if step.opname == "BUILD_LIST" else [each for each in loaded if type(each) is list]
            yield from (each.__name__ for items in lists for each in items if isinstance(each, FunctionType | type))
            loaded = []


def names_in(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in names_in(inner)),
    ]
