"""Tells which model classes run their own code: those that speak a known protocol, and wrappers of other models."""

import functools
import inspect
from types import FunctionType, ModuleType
from typing import Any

from langchain_core.language_models import BaseChatModel, SimpleChatModel
from langchain_core.runnables import Runnable

from specrunner.adapters.parts import named_by, names_in
from specrunner.harness.user_code import is_users_file

_PATCHED = frozenset(("_generate", "_agenerate", "_stream", "_astream"))
_SPEAK_HTTP = {"BaseChatOpenAI", "ChatAnthropic", "ChatBedrock", "ChatBedrockConverse", "ChatOllama", "ChatMistralAI"}
# Older versions of Gemini's class speak gRPC, so its protocol is told by the client that it holds.
_PROVIDERS = _SPEAK_HTTP | {"ChatGoogleGenerativeAI"}
_SDKS = ("openai.", "anthropic.", "google.genai.", "ollama.", "groq.")


def speaks_a_known_protocol(model: Any, method: Any) -> bool:
    """Whether it is known to ask by HTTP, most likely in a way that `providers/` can answer."""
    cls: type = type(model)
    if _names_of(cls) & _SPEAK_HTTP:
        return True
    used = (*_held_by(model), *_used_by(_own_code(cls, method))[1])
    modules = (each.__name__ if isinstance(each, ModuleType) else _class_of(each).__module__ for each in used)
    return any(f"{name}.".startswith(_SDKS) and ".types" not in name for name in modules)


def _class_of(value: Any) -> type:
    return value if isinstance(value, type) else type(value)


@functools.cache
def _names_of(cls: type) -> frozenset[str]:
    return frozenset(base.__name__ for base in cls.__mro__)


def is_users_method(model: Any, method: Any) -> bool:
    return bool(_own_code(model.__class__, method))


def is_wrapper(model: Any, method: Any) -> bool:
    """Whether this method of the model hands the call on to another patched method."""
    cls: type = type(model)
    own = _own_code(cls, method)
    if _names_of(cls) & _PROVIDERS:
        return bool(own)
    names, named = _used_by(own)
    if names & _PATCHED or any(map(_leads_to_a_model, named)):
        return True
    held = _held_by(model)
    if any(map(_leads_to_a_model, held)):
        return True
    # A model that is looked up only when it is needed shows itself by how it is called.
    has_sdk = any(hasattr(each, "invoke") and not isinstance(each, Runnable) for each in held)
    return bool(names & {"invoke", "ainvoke"}) and not has_sdk


@functools.cache
def _own_code(cls: type, method: Any) -> tuple[FunctionType, ...]:
    """The user's functions that a method may run."""
    waiting = [method, *([cls._call] if issubclass(cls, SimpleChatModel) else [])]
    found: list[FunctionType] = []
    for each in waiting:
        function = inspect.unwrap(each) if isinstance(each, FunctionType) else getattr(each, "__wrapped__", None)
        if (
            isinstance(function, FunctionType)
            and function not in found
            and is_users_file(function.__code__.co_filename)
        ):
            found.append(function)
            members = (inspect.getattr_static(cls, name, None) for name in names_in(function.__code__))
            waiting += [*named_by(function), *(getattr(member, "fget", member) for member in members)]
    return tuple(found)


def _used_by(functions: tuple[FunctionType, ...]) -> tuple[set[str], list[Any]]:
    names = {name for function in functions for name in names_in(function.__code__)}
    return names, [each for function in functions for each in _spread(named_by(function))]


def _held_by(model: Any) -> list[Any]:
    return _spread([*model.__dict__.values(), *(model.__pydantic_private__ or {}).values()])


def _spread(values: list[Any]) -> list[Any]:
    parts = (
        each.values() if isinstance(each, dict) else each if isinstance(each, list | tuple) else [each]
        for each in values
    )
    return [each for part in parts for each in part]


def _leads_to_a_model(value: Any) -> bool:
    if isinstance(value, type):
        return issubclass(value, BaseChatModel) and bool(_names_of(value) & _PROVIDERS)
    if isinstance(value, FunctionType):
        return value.__name__ == "init_chat_model"
    return isinstance(value, Runnable)
