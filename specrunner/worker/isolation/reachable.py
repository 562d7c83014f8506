"""Lists the mutable objects that the user's code can reach."""

import collections
import contextvars
import decimal
import dis
import functools
import gc
import io
import itertools
import logging
import os
import random
import ssl
import struct
import sys
import threading
import types
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from specrunner.adapters.parts import names_in
from specrunner.harness.user_code import is_users_file, is_users_module

# To look takes time, which is weighed against that of a fork, or else of a new interpreter.
_MOST_OBJECTS, _MOST_WITHOUT_FORK = 50_000, 1_000_000
# What these have learnt holds for the whole run.
_LASTING = ("specrunner.masking", "specrunner.worker.file_uses")
# Whole names: a company's own package may well start like one of them.
_SDKS = {"openai", "anthropic", "botocore", "ollama", "langsmith", "google.genai", "google.auth", "google.api_core"}
# Libraries whose modules and classes hold caches, but nothing of an agent's. Their instances are still listed.
_TRUSTED = _SDKS | {
    "langchain", "langchain_core", "langchain_classic", "langchain_community", "langchain_protocol",
    "langchain_text_splitters", "langchain_openai", "langchain_anthropic", "langchain_google_genai",
    "langchain_google_vertexai", "langchain_aws", "langchain_ollama", "langchain_groq", "langchain_mistralai",
    "langchain_deepseek", "langchain_xai", "langchain_tavily", "langchain_mcp_adapters", "langgraph", "langgraph_sdk",
    "langgraph_supervisor", "langgraph_swarm", "deepagents", "pydantic", "pydantic_core", "pydantic_settings",
    "typing_extensions", "typing_inspection", "annotated_types", "specrunner", "google.protobuf", "boto3", "mcp",
    "tenacity", "dotenv", "jinja2", "rich", "httpx", "httpx2", "httpx_sse", "httpcore", "httpcore2",
    "requests", "urllib3", "aiohttp", "anyio", "numpy", "pandas", "dateutil", "pytz",
    "agents", "pydantic_ai", "pydantic_graph", "genai_prices", "google.adk", "crewai", "crewai_core", "opentelemetry",
}  # fmt: skip
# Packages whose instances keep nothing that a test could see.
_STATELESS = {
    "typing", "typing_extensions", "re", "ssl", "_abc", "pathlib", "datetime", "zoneinfo", "decimal",
    "inspect", "operator", "dataclasses", "__future__", "_frozen_importlib", "_frozen_importlib_external",
    "importlib", "pydantic", "pydantic_core", "annotated_types", "specrunner", "rich",
}  # fmt: skip
# Functions that number a library's own objects, which no agent sees.
_OWN_NUMBERS = [("sqlalchemy.util.langhelpers", "_next")]
_STATELESS_KINDS = ("ReferenceType", "cython_function_or_method", "_lru_list_elem", "CField")
ATOMS = (
    str, bytes, bool, int, float, complex, range, slice, types.NoneType, types.EllipsisType, types.NotImplementedType,
    types.CodeType, types.GenericAlias, types.UnionType, types.MemberDescriptorType, types.GetSetDescriptorType,
    types.WrapperDescriptorType, types.MethodDescriptorType, type(threading.RLock()), types.ClassMethodDescriptorType,
    struct.Struct, type(unicodedata.ucd_3_2_0),
    type(vars(collections.namedtuple("_", "field"))["field"]),
)  # fmt: skip
_FIXED = (
    tuple, frozenset, types.MethodType, types.MappingProxyType, property, classmethod, staticmethod,
    contextvars.ContextVar, super,
)  # fmt: skip
CACHED_FUNCTION = type(functools.cache(len))
# Written in C, but the garbage collector shows all that they hold.
_SEE_THROUGH = {
    object, dict, list, set, collections.deque, collections.defaultdict, collections.OrderedDict, *_FIXED,
    types.CellType, types.SimpleNamespace, functools.partial, CACHED_FUNCTION, threading.local,
}  # fmt: skip
_CONTAINERS = (dict, list, set, collections.deque)
_COMPARED_ELSEWHERE = (types.ModuleType, logging.Logger, logging.Manager, os._Environ, threading.local)
_DEPTH_IN_LIBRARIES = 3
_FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)
_LOCK = type(threading.Lock())
_IS_WRITTEN_IN_C = 1 << 8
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
        elif (visibility := _visibility(kind)) == "opaque":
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
        if _is_own_class(kind):
            return [*self._add_namespace(namespace, type), *kind.__bases__]
        # Of a library's class only its own names, to see a method replaced.
        if not kind.__flags__ & _IS_WRITTEN_IN_C:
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
        return [each for each in values if _visibility(each.__class__) == "client"]

    def _add_instance(self, item: Any, kind: type) -> list[Any]:
        if (fields := _fields(item)) is not None:
            self.owners[id(fields)] = kind
        if issubclass(kind, BaseModel) and (private := getattr(item, "__pydantic_private__", None)):
            self.owners[id(private)] = kind
        if issubclass(kind, dict):
            self.dicts.append(item)
        if kind is set:
            self.sets.append(item)
        elif kind is not dict and kind not in _FIXED and (fields is None or _holds_more_than_fields(kind)):
            self.others.append(item)
        # There are too many classes of libraries to compare them all. Those that the user's code names are enough.
        return [each for each in (*gc.get_referents(item), fields, kind) if each is not kind or _is_own_class(kind)]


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


def _package(module: str) -> str:
    parts = module.split(".")
    return ".".join(parts[:2]) if parts[0] == "google" else parts[0]


def is_library(module: str) -> bool:
    """One of those that are known to keep nothing of an agent's."""
    return _package(module) in _TRUSTED and not is_users_module(sys.modules.get(module))


def is_trusted(module: str) -> bool:
    is_standard = _package(module) in sys.stdlib_module_names and not is_users_module(sys.modules.get(module))
    return is_standard or is_library(module) or module == "google" or module not in sys.modules


def _is_own_class(kind: type) -> bool:
    if kind.__module__ in sys.modules:
        return not is_trusted(kind.__module__)
    return not kind.__flags__ & _IS_WRITTEN_IN_C


@functools.cache
def _visibility(kind: Any) -> Literal["stateless", "client", "open", "opaque"]:
    if kind in _SEE_THROUGH or kind is logging.LoggerAdapter:
        return "open"
    if kind is decimal.Context:
        return "opaque"
    if issubclass(kind, logging.Handler) and not is_users_module(sys.modules.get(kind.__module__)):
        return "client"
    if _package(str(kind.__module__)) == "logging":
        # A logger has a cache, and leads to all others. It is compared among the settings.
        return "stateless" if issubclass(kind, logging.Logger | logging.Manager) else "client"
    if _package(str(kind.__module__)) in _SDKS and is_trusted(kind.__module__):
        return "client"
    is_listed = str(kind.__module__).partition(".")[0] in _STATELESS and is_trusted(kind.__module__)
    # The agent is given subclasses of ours, as of a SQLite connection.
    if str(kind.__module__).startswith("specrunner.") and _visibility(kind.__base__) == "opaque":
        return "opaque"
    if is_listed or kind.__name__ in _STATELESS_KINDS or issubclass(kind, BaseException):
        return "stateless"
    native = (base for base in kind.__mro__ if base.__flags__ & _IS_WRITTEN_IN_C and base.__module__ != "typing")
    return "open" if all(base in _SEE_THROUGH or base in ATOMS for base in native) else "opaque"


@functools.cache
def _holds_more_than_fields(kind: type) -> bool:
    return any(vars(base).get("__slots__") or (base in _SEE_THROUGH and base is not object) for base in kind.__mro__)


@functools.cache
def _imported_within(code: types.CodeType) -> list[str]:
    """The modules that a function imports for itself, and that no global leads to."""
    instructions = dis.get_instructions(code) if _IMPORT in code.co_code[::2] else ()
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    own = [each.argval for each in instructions if each.opcode == _IMPORT]
    return own + [name for each in inner for name in _imported_within(each)]
