"""Tells whether a process is still as it was when the agent had just been imported.

It lists every mutable object that the user's modules can reach, and compares what each refers to, by identity.
Whatever it cannot see into counts as changed. A wrong "changed" costs a fork; a wrong "unchanged" would cost trust.
"""

import collections
import functools
import gc
import operator
import os
import pickle
import random
import sys
import threading
import types
from collections.abc import Iterable
from itertools import chain
from typing import Any

from specrunner.harness.project import is_users_module

_MOST_OBJECTS = 50_000
_LARGEST_PICKLE = 100_000
# Libraries whose modules and classes hold caches, but nothing of an agent's. Their instances are still watched.
_TRUSTED = (
    *("langchain", "langgraph", "langsmith", "deepagents", "pydantic", "typing_", "annotated_types", "specrunner"),
    *("openai", "anthropic", "google", "boto", "ollama", "mcp", "tenacity", "dotenv", "yaml", "jinja2", "rich"),
    *("httpx", "httpcore", "requests", "urllib3", "aiohttp", "anyio", "numpy", "pandas", "dateutil", "pytz", "vcr"),
)
# Instances from these keep nothing that a test could see.
_STATELESS = frozenset(
    (
        *("typing", "typing_extensions", "re", "logging", "ssl", "_abc", "pathlib", "datetime", "zoneinfo", "decimal"),
        *(
            "inspect",
            "operator",
            "pydantic_core",
            "pydantic",
            "annotated_types",
            "dataclasses",
            "_contextvars",
            "__future__",
        ),
        *(
            "openai",
            "anthropic",
            "google",
            "botocore",
            "ollama",
            "langsmith",
            "specrunner",
            "truststore",
            "tiktoken",
            "vcr",
        ),
        *("_frozen_importlib", "_frozen_importlib_external", "importlib", "rich"),
    )
)
_ATOMS = (
    *(str, bytes, int, float, complex, range, slice, type(None), type(...), type(NotImplemented), type(os.environ)),
    *(types.CodeType, types.GenericAlias, types.UnionType, types.MemberDescriptorType, types.GetSetDescriptorType),
    *(types.WrapperDescriptorType, types.MethodDescriptorType, type(threading.Lock()), type(threading.RLock())),
    type(collections.namedtuple("_", "field").field),
)
_FIXED = (tuple, frozenset, types.MethodType, types.MappingProxyType, property, classmethod, staticmethod)
_SEE_THROUGH = {
    *(object, dict, list, set, collections.deque, collections.defaultdict, collections.OrderedDict, *_FIXED),
    *(types.CellType, types.SimpleNamespace, functools.partial, type(functools.cache(len)), threading.local),
}
_IMMUTABLE_TYPE = 1 << 8


@functools.cache
def _is_trusted(module: str) -> bool:
    if is_users_module(sys.modules.get(module)):
        return False
    return (
        module.partition(".")[0] in sys.stdlib_module_names or module.startswith(_TRUSTED) or module not in sys.modules
    )


@functools.cache
def _nature(kind: type) -> str:
    package = str(kind.__module__).partition(".")[0]
    if kind in _ATOMS or kind is bool or (package in _STATELESS and _is_trusted(kind.__module__)):
        return "stateless"
    if package == "weakref" or issubclass(kind, BaseException):
        return "stateless" if kind.__name__ == "ReferenceType" or issubclass(kind, BaseException) else "open"
    native = (base for base in kind.__mro__ if base.__flags__ & _IMMUTABLE_TYPE or base in _SEE_THROUGH)
    return (
        "open"
        if all(base in _SEE_THROUGH or base in _ATOMS or base.__module__ == "typing" for base in native)
        else "opaque"
    )


class Snapshot:
    def __init__(self, roots: Iterable[Any]) -> None:
        self._roots = [*roots, *filter(is_users_module, list(sys.modules.values()))]
        self._process = _process_state()
        self._modules = set(sys.modules)
        self._look()

    def _look(self) -> None:
        self._dicts: list[dict[Any, Any]] = []
        self._others: list[Any] = []
        self._opaque: list[Any] = []
        self._owners: dict[int, type] = {}
        seen: dict[int, Any] = {id(each): each for each in (sys.stdin, sys.stdout, sys.stderr, sys.modules, sys.path)}
        waiting = list(self._roots)
        while waiting and len(seen) < _MOST_OBJECTS:
            item = waiting.pop()
            if type(item) is not str and id(item) not in seen:
                seen[id(item)] = item
                waiting += self._watch(item)
        self._sized = [each for each in self._others if type(each) in (list, set, collections.deque)]
        self._copies = list(map(dict.copy, self._dicts))
        self._before, self._pickled = self._read(), _pickled(self._opaque)
        self._is_blind = bool(waiting) or self._pickled is None

    def _watch(self, item: Any) -> Iterable[Any]:
        """Put an object under watch, and give what it leads to."""
        kind = type(item)
        if issubclass(kind, types.ModuleType | type):
            name = item.__module__ if isinstance(item, type) else vars(item).get("__name__")
            if _is_trusted(str(name)):
                return ()
            namespace = gc.get_referents(vars(item))[0] if isinstance(item, type) else vars(item)
            self._dicts.append(namespace)
            self._owners[id(namespace)] = type
            own = [
                value
                for key, value in namespace.items()
                if not key.startswith("__") or type(value) is types.FunctionType
            ]
            return [*own, *(item.__bases__ if isinstance(item, type) else ())]
        if kind is types.FunctionType:
            parts = [*(item.__closure__ or ()), item.__defaults__, item.__kwdefaults__]
            is_trusted = _is_trusted(str(item.__globals__.get("__name__")))
            return parts if is_trusted else [*parts, item.__dict__, sys.modules.get(item.__globals__["__name__"])]
        if kind in (types.BuiltinFunctionType, types.MethodWrapperType):
            return [item.__self__]
        if kind is random.Random and item is random.random.__self__:  # type: ignore[attr-defined]
            return ()
        if (nature := _nature(kind)) != "open":
            self._opaque += [item] if nature == "opaque" else []
            return ()
        fields = (
            object.__getattribute__(item, "__dict__")
            if kind.__dictoffset__ and not issubclass(kind, threading.local)
            else None
        )
        if fields is not None:
            self._owners[id(fields)] = kind
        if issubclass(kind, dict):
            self._dicts.append(item)
        if kind is not dict and kind not in _FIXED and (fields is None or _has_slots(kind)):
            self._others.append(item)
        return [*gc.get_referents(item), fields, kind]

    def _read(self) -> tuple[list[Any], list[int]]:
        dicts = self._dicts
        parts = [*chain.from_iterable(map(dict.keys, dicts)), *chain.from_iterable(map(dict.values, dicts))]
        return parts + gc.get_referents(*self._others), [*map(dict.__len__, dicts), *map(len, self._sized)]

    def new_modules(self) -> list[str]:
        """The modules imported since this was last asked."""
        if len(sys.modules) == len(self._modules):
            return []
        new = [name for name in list(sys.modules) if name not in self._modules]
        self._modules = set(sys.modules)
        # Their state is not under watch.
        self._is_blind |= any(not _is_trusted(name) for name in new)
        return new

    def still_holds(self) -> bool:
        if self._is_blind or _process_state() != self._process or _pickled(self._opaque) != self._pickled:
            return False
        (parts, lengths), (old_parts, old_lengths) = self._read(), self._before
        if lengths == old_lengths and _same(parts, old_parts):
            return True
        if not self._only_caches_filled(lengths[len(self._dicts) :] == old_lengths[len(self._dicts) :]):
            return False
        self._look()
        return not self._is_blind

    def _only_caches_filled(self, same_lengths: bool) -> bool:
        old_others = self._before[0][2 * sum(map(len, self._copies)) :]
        if not same_lengths or not _same(gc.get_referents(*self._others), old_others):
            return False
        for now, then in zip(self._dicts, self._copies, strict=True):
            if not _same([*dict.keys(now), *dict.values(now)], [*then, *then.values()]):
                owner = self._owners.get(id(now))
                changed = [key for key in now.keys() | then.keys() if now.get(key, self) is not then.get(key, self)]
                if owner is None or not all(_is_a_cache(owner, key, then.get(key)) for key in changed):
                    return False
        return True


@functools.cache
def _has_slots(kind: type) -> bool:
    """Whether an instance refers to anything outside its `__dict__`."""
    return any(vars(base).get("__slots__") or (base in _SEE_THROUGH and base is not object) for base in kind.__mro__)


def _is_a_cache(owner: type, key: Any, old_value: Any) -> bool:
    """Python and LangChain work some things out on first use, and keep them."""
    if old_value is not None or not isinstance(key, str):
        return False
    if owner is type:
        return key.startswith("__") and key.endswith("__")
    definer = next((base for base in owner.__mro__ if key in vars(base)), owner)
    is_lazy = isinstance(vars(definer).get(key), functools.cached_property) or key.startswith("_")
    return is_lazy and definer.__module__.startswith(("langchain", "langgraph", "deepagents"))


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _pickled(objects: list[Any]) -> bytes | None:
    numpy = sys.modules.get("numpy.random")
    try:
        data = pickle.dumps((objects, numpy and numpy.get_state())) if objects or numpy else b""
    except Exception:
        return None
    return data if len(data) <= _LARGEST_PICKLE else None


def _process_state() -> tuple[Any, ...]:
    try:
        folder = os.getcwd()
    except OSError:
        folder = ""
    return (dict(os.environ._data), folder, list(sys.path), threading.enumerate(), sys.stdout, sys.stderr)  # type: ignore[attr-defined]
