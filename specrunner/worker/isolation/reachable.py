"""Lists the mutable objects that the user's code can reach."""

import collections
import dis
import functools
import gc
import io
import itertools
import logging
import os
import random
import ssl
import sys
import threading
import types
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from specrunner.adapters.parts import names_in
from specrunner.harness.user_code import is_users_file
from specrunner.worker.isolation.kinds import (
    ATOMS,
    CACHED_FUNCTION,
    FIXED,
    IS_WRITTEN_IN_C,
    holds_more_than_fields,
    is_own_class,
    is_trusted,
    visibility_of,
)

# To look takes time, which is weighed against that of a fork, or else of a new interpreter.
_MOST_OBJECTS, _MOST_WITHOUT_FORK = 50_000, 1_000_000
# What these have learnt holds for the whole run.
_LASTING = ("specrunner.masking", "specrunner.worker.file_uses")
# Functions that number a library's own objects, which no agent sees.
_OWN_NUMBERS = [("sqlalchemy.util.langhelpers", "_next")]
_CONTAINERS = (dict, list, set, collections.deque)
_COMPARED_ELSEWHERE = (types.ModuleType, logging.Logger, logging.Manager, os._Environ, threading.local)
_DEPTH_IN_LIBRARIES = 3
_FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)
_LOCK = type(threading.Lock())
_IMPORT, _SET_GLOBAL = dis.opmap["IMPORT_NAME"], dis.opmap["STORE_GLOBAL"]


class LibraryClass:
    """Stands as the owner of the namespace of a library's class."""


class ReachableObjects:
    """The mutable objects that some roots lead to, sorted by how each can be compared."""

    def __init__(
        self,
        roots: Iterable[Any],
        is_thorough: bool = False,
        has_all_libraries: bool = False,
        known: Iterable[int] = (),
    ) -> None:
        """A thorough list also has the tables that the trusted functions in it name. `known` are ids to pass over."""
        self.dicts: list[dict[Any, Any]] = []
        self.sets: list[set[Any]] = []
        self.others: list[Any] = []
        self.opaque: list[Any] = []
        self.locks: list[threading.Lock] = []
        self.tls_contexts: list[ssl.SSLContext] = []
        self.imported_late: set[str] = set()
        self.owners: dict[int, type] = {}
        """The type that each namespace belongs to, by the namespace's id."""
        self.classes: dict[int, type] = {}
        """The class whose own namespace it is, likewise."""
        self.of_libraries: set[int] = set()
        """The ids of the objects that only a trusted library leads to."""
        self.caches: list[Any] = []
        """The cached functions of trusted libraries, if all libraries are listed."""
        self._libraries: list[types.ModuleType] = []
        self._tables: list[Any] = []
        self._names_used: set[str] = set()
        of_the_process = (sys, sys.stdin, sys.stdout, sys.stderr, sys.modules, sys.path, vars(random)["_inst"])
        self.seen: dict[int, Any] = dict.fromkeys(known) | {id(each): each for each in of_the_process}
        seen, most = self.seen, len(self.seen) + (_MOST_WITHOUT_FORK if is_thorough else _MOST_OBJECTS)
        modules = [
            each for name, each in list(sys.modules.items()) if has_all_libraries and not name.startswith(_LASTING)
        ]
        waiting, own = [*roots, *modules], 0
        while waiting and len(seen) < most:
            item = waiting.pop()
            if type(item) not in ATOMS and id(item) not in seen:
                seen[id(item)] = item
                waiting += self._add(item)
            if not waiting:
                own = own or len(seen)
                waiting = [each for each in self._named_in_libraries() if id(each) not in seen]
        self.is_complete = not waiting
        if is_thorough:
            for module in self._libraries if has_all_libraries else ():
                self._add_tables(_values(vars(module)), _DEPTH_IN_LIBRARIES)
            self._add_tables((each for each in self._tables if type(each) in _CONTAINERS), 1)
            self.of_libraries = set(itertools.islice(seen, own, None))

    def _add_tables(self, values: Iterable[Any], depth: int) -> None:
        """The containers, classes and objects of a trusted library, but not all that they lead to."""
        for item in values:
            kind: Any = type(item)
            if kind in ATOMS or kind is types.FunctionType or id(item) in self.seen:
                continue
            self.seen[id(item)] = item
            inner: Iterable[Any] = ()
            if kind is CACHED_FUNCTION:
                self.caches.append(item)
            elif issubclass(kind, type):
                self._add_class(item)
                inner = _values(vars(item))
            elif issubclass(kind, _CONTAINERS):
                self._add_container(item)
                inner = gc.get_referents(item)
            elif not issubclass(kind, _COMPARED_ELSEWHERE) and type(fields := _fields(item)) is dict:
                inner = self._add_namespace(fields, kind)
            elif kind in (classmethod, staticmethod):
                inner = [item.__func__]
            if depth > 1:
                self._add_tables(inner, depth - 1)

    def _add_container(self, item: Any) -> None:
        (self.dicts if isinstance(item, dict) else self.sets if type(item) is set else self.others).append(item)

    def _named_in_libraries(self) -> Iterable[Any]:
        """What the user's code may take from a library's module, such as urllib.request or mimetypes.types_map."""
        found = (vars(module)[name] for module in self._libraries for name in self._names_used & vars(module).keys())
        return (each for each in found if type(each) not in ATOMS)

    def _add(self, item: Any) -> Iterable[Any]:
        """List an object, and give what it leads to."""
        kind: Any = type(item)
        if issubclass(kind, types.ModuleType):
            # Of a trusted module only its own names, to see a setting changed or a function patched.
            is_its_own = not is_trusted(str(vars(item).get("__name__")))
            names = self._add_namespace(vars(item), type if is_its_own else types.ModuleType)
            self._libraries += [] if is_its_own else [item]
            return names if is_its_own else ()
        if issubclass(kind, type):
            return self._add_class(item)
        if kind is types.FunctionType:
            return self._add_function(item)
        if kind in (types.BuiltinFunctionType, types.MethodWrapperType):
            return [] if isinstance(item.__self__, types.ModuleType) else [item.__self__]
        # A `with open(...) as file` at the top of a module leaves one.
        if kind in _FILES and _is_closed(item):
            return ()
        if kind is _LOCK:
            self.locks.append(item)
        elif kind is ssl.SSLContext:
            self.tls_contexts.append(item)
        elif (visibility := visibility_of(kind)) == "opaque":
            self.opaque.append(item)
        elif visibility == "client":
            return self._add_client(item, kind)
        elif visibility == "open":
            return self._add_instance(item, kind)
        return ()

    def _add_namespace(self, names: dict[str, Any], owner: type) -> list[Any]:
        if id(names) in self.owners:
            return []
        self.dicts.append(names)
        self.owners[id(names)] = owner
        return _values(names)

    def _add_class(self, kind: type) -> list[Any]:
        namespace = gc.get_referents(vars(kind))[0]
        self.classes[id(namespace)] = kind
        if is_own_class(kind):
            return [*self._add_namespace(namespace, type), *kind.__bases__]
        # Of a library's class only its own names, to see a method replaced.
        if not kind.__flags__ & IS_WRITTEN_IN_C:
            self._add_namespace(namespace, LibraryClass)
        return []

    def _add_function(self, function: types.FunctionType) -> list[Any]:
        if (function.__globals__.get("__name__"), function.__name__) in _OWN_NUMBERS:
            return []
        parts = [*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__]
        if is_trusted(str(function.__globals__.get("__name__"))) and not is_users_file(function.__code__.co_filename):
            if _SET_GLOBAL in function.__code__.co_code[::2]:
                self._add_namespace(function.__globals__, types.ModuleType)
            if not str(function.__globals__.get("__name__")).startswith("specrunner."):
                self._tables += map(function.__globals__.get, function.__code__.co_names)
            return parts
        self._names_used.update(names_in(function.__code__))
        imported = _imported_within(function.__code__)
        self.imported_late.update(imported)
        around = self._add_namespace(function.__globals__, type)
        return [*parts, function.__dict__, *around, *map(sys.modules.get, imported)]

    def _add_client(self, item: Any, kind: type) -> list[Any]:
        """An SDK's object or a log handler, with its settings but not its connections and caches."""
        fields = getattr(item, "__dict__", None)
        values = self._add_namespace(fields, kind) if type(fields) is dict else []
        if fields and values:
            # botocore keeps all that it works out for a request under private names, and Google's SDK its connections.
            skipped = "_" if kind.__module__.startswith("botocore") else "_aiohttp_sessions"
            values = [value for name, value in fields.items() if not name.startswith(skipped)]
        for each in values:
            if type(each) in (dict, list, set):
                self._add_container(each)
        return [each for each in values if visibility_of(each.__class__) == "client"]

    def _add_instance(self, item: Any, kind: type) -> list[Any]:
        if (fields := _fields(item)) is not None:
            self.owners[id(fields)] = kind
        if issubclass(kind, BaseModel) and (private := getattr(item, "__pydantic_private__", None)):
            self.owners[id(private)] = kind
        if issubclass(kind, dict):
            self.dicts.append(item)
        if kind is set:
            self.sets.append(item)
        elif kind is not dict and kind not in FIXED and (fields is None or holds_more_than_fields(kind)):
            self.others.append(item)
        # There are too many classes of libraries to compare them all. Those that the user's code names are enough.
        return [each for each in (*gc.get_referents(item), fields, kind) if each is not kind or is_own_class(kind)]


def _is_closed(file: Any) -> bool:
    with suppress(ValueError):
        return bool(file.closed)
    return True


def _fields(item: Any) -> Any:
    if type(item).__dictoffset__ and not issubclass(type(item), threading.local):
        # A class in C may have one and not show it.
        with suppress(AttributeError):
            return object.__getattribute__(item, "__dict__")
    return None


def _values(names: Mapping[str, Any]) -> list[Any]:
    return [value for name, value in names.items() if str(name)[:2] != "__" or type(value) is types.FunctionType]


@functools.cache
def _imported_within(code: types.CodeType) -> list[str]:
    """The modules that a function imports for itself, and that no global leads to."""
    instructions = dis.get_instructions(code) if _IMPORT in code.co_code[::2] else ()
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    own = [each.argval for each in instructions if each.opcode == _IMPORT]
    return own + [name for each in inner for name in _imported_within(each)]
