"""Which libraries are trusted, and how far each kind of object can be seen into."""

import collections
import contextvars
import decimal
import functools
import logging
import struct
import sys
import threading
import types
import unicodedata
from typing import Any, Literal

from specrunner.harness.user_code import is_users_module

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
IS_WRITTEN_IN_C = 1 << 8
_STATELESS_KINDS = ("ReferenceType", "cython_function_or_method", "_lru_list_elem", "CField")
ATOMS = (
    str, bytes, bool, int, float, complex, range, slice, types.NoneType, types.EllipsisType, types.NotImplementedType,
    types.CodeType, types.GenericAlias, types.UnionType, types.MemberDescriptorType, types.GetSetDescriptorType,
    types.WrapperDescriptorType, types.MethodDescriptorType, type(threading.RLock()), types.ClassMethodDescriptorType,
    struct.Struct, type(unicodedata.ucd_3_2_0),
    type(vars(collections.namedtuple("_", "field"))["field"]),
)  # fmt: skip
FIXED = (
    tuple, frozenset, types.MethodType, types.MappingProxyType, property, classmethod, staticmethod,
    contextvars.ContextVar, super,
)  # fmt: skip
CACHED_FUNCTION = type(functools.cache(len))
# Written in C, but the garbage collector shows all that they hold.
_SEE_THROUGH = {
    object, dict, list, set, collections.deque, collections.defaultdict, collections.OrderedDict, *FIXED,
    types.CellType, types.SimpleNamespace, functools.partial, CACHED_FUNCTION, threading.local,
}  # fmt: skip


def _package(module: str) -> str:
    parts = module.split(".")
    return ".".join(parts[:2]) if parts[0] == "google" else parts[0]


def is_library(module: str) -> bool:
    """One of those that are known to keep nothing of an agent's."""
    return _package(module) in _TRUSTED and not is_users_module(sys.modules.get(module))


def is_trusted(module: str) -> bool:
    is_standard = _package(module) in sys.stdlib_module_names and not is_users_module(sys.modules.get(module))
    return is_standard or is_library(module) or module == "google" or module not in sys.modules


def is_own_class(kind: type) -> bool:
    if kind.__module__ in sys.modules:
        return not is_trusted(kind.__module__)
    return not kind.__flags__ & IS_WRITTEN_IN_C


@functools.cache
def visibility_of(kind: Any) -> Literal["stateless", "client", "open", "opaque"]:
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
    if str(kind.__module__).startswith("specrunner.") and visibility_of(kind.__base__) == "opaque":
        return "opaque"
    if is_listed or kind.__name__ in _STATELESS_KINDS or issubclass(kind, BaseException):
        return "stateless"
    native = (base for base in kind.__mro__ if base.__flags__ & IS_WRITTEN_IN_C and base.__module__ != "typing")
    return "open" if all(base in _SEE_THROUGH or base in ATOMS for base in native) else "opaque"


@functools.cache
def holds_more_than_fields(kind: type) -> bool:
    return any(vars(base).get("__slots__") or (base in _SEE_THROUGH and base is not object) for base in kind.__mro__)
