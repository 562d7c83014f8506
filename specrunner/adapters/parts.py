"""Finds what an agent is made of, by following its objects and the names that its own functions use."""

import dis
import functools
import gc
import sys
from collections.abc import Collection, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from specrunner.adapters.base import Adapter
from specrunner.adapters.tool_functions import ToolFunctions, is_users_class, package_of
from specrunner.harness.parts import Parts
from specrunner.harness.user_code import is_users_file, is_users_module

__all__ = ["find_parts", "imported_within", "is_users_class", "named_by", "names_in", "tool_name"]
_CONTAINERS = (dict, list, tuple, set, frozenset, CellType, MethodType, functools.partial)
_WAYS_INTO_A_TOOL = ("func", "coroutine", "_run", "_arun")
_MOST_OBJECTS = 200_000
_IMPORT = dis.opmap["IMPORT_NAME"]
_GENERAL = {*sys.stdlib_module_names, "pydantic", "pydantic_core", "typing_extensions", "dotenv", "specrunner", "None"}


def find_parts(agent: Any, adapters: Collection[Adapter], more_followed: tuple[str, ...] = ()) -> Parts:
    parts = Parts(functions_named=ToolFunctions(agent))
    followed = (*more_followed, *(prefix for adapter in adapters for prefix in adapter.followed))
    parts.own_code = functions = _search(agent, adapters, followed, parts)
    parts.tools = {name: tool for name, tool in sorted(parts.tools.items()) if name not in parts.output_tools}
    parts.other_tools.update((name, None) for function in functions for name in _bound_by(function))
    parts.functions = {each.__name__: each for each in reversed(functions) if each.__name__ not in parts.tools}
    parts.names = {name for function in functions for name in names_in(function.__code__)}
    modules = parts.libraries.union(*(imported_within(function.__code__) for function in functions))
    parts.libraries = {package_of(each) for each in modules if not is_users_module(sys.modules.get(each))} - _GENERAL
    opens_any = not parts.names.isdisjoint(_WAYS_INTO_A_TOOL)
    named = {id(each) for function in functions for each in named_by(function)}
    parts.opened_tools = [tool for tool in parts.tools.values() if opens_any or named & set(map(id, tool.functions))]
    return parts


def _search(agent: Any, adapters: Collection[Adapter], followed: tuple[str, ...], parts: Parts) -> list[FunctionType]:
    """Show the adapters each object that the agent holds, then each that its code names. Gives its own functions."""
    seen: dict[int, Any] = {}
    functions: list[FunctionType] = []
    named: list[Any] = []
    for is_held, waiting in ((True, [agent]), (False, named)):
        while waiting and len(seen) < _MOST_OBJECTS:
            item = waiting.pop()
            if id(item) in seen or not (gc.is_tracked(item) or isinstance(item, dict)):
                continue
            seen[id(item)] = item
            kind: Any = type(item)
            parts.libraries.add(str(_module_of(item, kind)))
            if kind is FunctionType:
                waiting += [*(item.__closure__ or ()), item.__defaults__, item.__dict__]
                if is_users_file(item.__code__.co_filename):
                    named += named_by(item)
                    functions.append(item)
            elif issubclass(kind, _CONTAINERS) or kind.__name__ == "_lru_cache_wrapper":
                waiting += gc.get_referents(item)
            elif issubclass(kind, type) or _is_followed(kind, followed):
                looks_inside = [adapter.add_part(item, is_held, parts) for adapter in adapters]
                if issubclass(kind, type):
                    named += vars(item).values() if is_users_class(item) else ()
                elif all(looks_inside):
                    waiting += gc.get_referents(item)
    return functions


def _module_of(item: Any, kind: type) -> object:
    if issubclass(kind, ModuleType):
        return vars(item).get("__name__")
    return item.__module__ if kind is FunctionType or issubclass(kind, type) else kind.__module__


@functools.cache
def imported_within(code: CodeType) -> list[str]:
    """The modules that a function imports for itself, and that no global leads to."""
    instructions = dis.get_instructions(code) if _IMPORT in code.co_code[::2] else ()
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    own = [each.argval for each in instructions if each.opcode == _IMPORT]
    return own + [name for each in inner for name in imported_within(each)]


@functools.cache
def _is_followed(kind: Any, prefixes: tuple[str, ...]) -> bool:
    return any(str(base.__module__).startswith(prefixes) for base in kind.__mro__) or is_users_class(kind)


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


def tool_name(value: Any, adapters: Collection[Adapter]) -> str | None:
    """The name of a framework's tool object, or None for anything else."""
    parts = Parts()
    for adapter in adapters:
        adapter.add_part(value, False, parts)
    return next(iter(parts.tools), None)
