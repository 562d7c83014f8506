"""Finds the user's function behind a tool that only a request has named, whichever framework holds it."""

import functools
import gc
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from specrunner.harness.user_code import is_users_file, is_users_module

_MOST_OBJECTS = 200_000
_WAYS_TO_RUN = ("_run", "forward", "run", "execute", "call", "invoke", "__call__")
_CONTAINERS = (dict, list, tuple, set, CellType, MethodType, functools.partial, staticmethod, classmethod)
_HOLD_NO_TOOL = {*sys.stdlib_module_names, "specrunner", "httpx", "httpx2", "botocore", "pandas", "sqlalchemy"}


class ToolFunctions:
    """The functions that go by a name: their own, a key in a mapping, or the `name` of an object that holds them."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent

    @functools.cached_property
    def _by_name(self) -> dict[str, list[FunctionType]]:
        found: dict[str, list[FunctionType]] = {}
        for item in _reachable([self._agent, *filter(is_users_module, list(sys.modules.values()))]):
            for name, function in _named_in(item):
                if function not in found.setdefault(name, []):
                    found[name].append(function)
        return found

    def __call__(self, name: str) -> list[FunctionType]:
        known = self._by_name.get(name, [])
        if known and not any("<locals>" in each.__qualname__ for each in known):
            return known
        # A function inside a function is made anew for each call. The collector lists what is newer than the import.
        young = (each for each in gc.get_objects() if type(each) is FunctionType and each.__name__ == name)
        return [*known, *filter(None, map(_own, young))]


def is_users_class(kind: type) -> bool:
    return is_users_module(sys.modules.get(kind.__module__))


def package_of(module: object) -> str:
    parts = str(module).split(".")
    return ".".join(parts[:2]) if parts[0] == "google" else parts[0]


def _own(value: Any) -> FunctionType | None:
    while type(value) in (MethodType, staticmethod, classmethod):
        value = value.__func__
    if type(value) is not FunctionType:
        return None
    inner = inspect.unwrap(value)
    return inner if type(inner) is FunctionType and is_users_file(inner.__code__.co_filename) else None


def _named_in(item: Any) -> Iterator[tuple[str, FunctionType]]:
    if function := _own(item):
        yield function.__name__, function
    elif type(item) is dict:
        yield from ((key, each) for key, value in list(item.items()) if type(key) is str and (each := _own(value)))
        if type(name := item.get("name")) is str and len(held := set(filter(None, map(_own, item.values())))) == 1:
            yield name, held.pop()
    elif not issubclass(type(item), _CONTAINERS) and type(name := inspect.getattr_static(item, "name", None)) is str:
        ways = (_own(inspect.getattr_static(item, each, None)) for each in _WAYS_TO_RUN)
        if function := next(filter(None, ways), None):
            yield name, function


def _reachable(waiting: list[Any]) -> Iterator[Any]:
    seen: dict[int, Any] = {}
    while waiting and len(seen) < _MOST_OBJECTS:
        if id(item := waiting.pop()) in seen or not gc.is_tracked(item):
            continue
        seen[id(item)], kind = item, type(item)
        if kind is FunctionType:
            waiting += [*(item.__closure__ or ()), item.__dict__]
        elif issubclass(kind, type):
            # A decorator may make a class of a function.
            waiting += vars(item).values() if is_users_class(item) or "<locals>" in item.__qualname__ else ()
        elif issubclass(kind, ModuleType):
            waiting += vars(item).values() if is_users_module(item) else ()
        elif issubclass(kind, _CONTAINERS) or kind.__name__ == "_lru_cache_wrapper":
            waiting += gc.get_referents(item)
        elif is_users_class(kind) or package_of(kind.__module__) not in _HOLD_NO_TOOL:
            with suppress(AttributeError):
                waiting.append(object.__getattribute__(item, "__dict__"))
            waiting += gc.get_referents(item)
        else:
            continue
        yield item
