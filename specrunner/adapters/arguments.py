"""Turns a mapping in a spec into the keyword arguments of the user's class or function."""

import dataclasses
import inspect
import typing
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from specrunner.adapters.base import Mismatch, refuse_unknown_keys
from specrunner.harness import errors
from specrunner.harness.user_imports import CannotLoad, attribute_of, resolve
from specrunner.load.objects import is_object
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.tree import KeyPath


def parameters_of(function: Any) -> dict[str, inspect.Parameter]:
    """Without *args and **kwargs."""
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}


def required_of(function: Any) -> list[str]:
    return [name for name, each in parameters_of(function).items() if each.default is each.empty]


def keyword_arguments(function: Any, given: dict[str, Any], at: KeyPath, supplied: dict[str, Any]) -> dict[str, Any]:
    """Each value has the type that its parameter declares. `supplied` serves parameters that are not given."""
    name, parameters = getattr(function, "__name__", type(function).__name__), parameters_of(function)
    if not any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values()):
        refuse_unknown_keys(given, parameters, f"{name} takes no", at, "It takes")
    if missing := [key for key in required_of(function) if key not in given and key not in supplied]:
        raise Mismatch(f"{name} needs {listed(missing)}", at, f"It takes: {listed(parameters)}.")
    hints = hints_of(function)
    values = {key: typed(value, hints.get(key, Any), (*at, key)) for key, value in given.items()}
    return supplied | values


def call_with(function: Any, arguments: dict[str, Any], text: str | None = None) -> Any:
    """The parameter named `text` goes by position where it can, as a decorator may take it under another name."""
    leading = [
        each
        for index, each in enumerate(parameters_of(function).values())
        if each.kind is each.POSITIONAL_ONLY or (not index and each.name == text and each.kind is not each.KEYWORD_ONLY)
    ]
    rest = dict(arguments)
    by_position = [rest.pop(each.name, each.default) for each in leading]
    return function(*by_position, **rest)


def hints_of(function: Any) -> dict[str, Any]:
    hints = {
        name: each.annotation for name, each in parameters_of(function).items() if each.annotation is not each.empty
    }
    with suppress(Exception):
        # A name that is imported only for type checkers cannot be looked up.
        hints |= typing.get_type_hints(function.__init__ if inspect.isclass(function) else function)
    return hints


def _holds_an_object(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return is_object(value) or any(map(_holds_an_object, parts))


def _with_objects(value: Any, at: KeyPath) -> Any:
    if isinstance(value, list):
        return [_with_objects(each, (*at, index)) for index, each in enumerate(value)]
    if not isinstance(value, dict):
        return settle(value)
    if not is_object(value):
        return {key: _with_objects(each, (*at, key)) for key, each in value.items()}
    try:
        make = resolve(value["build"])
        made = make(**keyword_arguments(make, value.get("args", {}), (*at, "args"), {})) if callable(make) else make
        return attribute_of(made, value["call"], f"the {type(made).__name__}") if "call" in value else made
    except Mismatch:
        raise
    except Exception as error:
        # It is no error of the agent's, so no `error` check may take it for one.
        cause, hint = (error.cause, error.hint) if isinstance(error, CannotLoad) else (errors.describe(error), "")
        raise Mismatch(f"this object cannot be made: {cause}", at, hint) from None


def typed(value: Any, hint: Any, at: KeyPath) -> Any:
    """YAML cannot spell a date, an enum or the team's own class. Python would take any value for a plain type."""
    if _holds_an_object(value):
        return _with_objects(value, at)
    if hint in (str, "str") and isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    try:
        adapter = TypeAdapter(hint)
        schema = adapter.json_schema()
    except Exception:
        return settle(value)
    try:
        made = adapter.validate_python(settle(value, schema))
    except ValidationError as error:
        if "$defs" not in schema and not schema.keys() & {"properties", "format", "enum"}:
            return settle(value, schema)
        first = error.errors()[0]
        where = ".".join(map(str, (at[-1], *first["loc"])))
        raise Mismatch(f"the agent does not take this as {where}: {first['msg']}", at) from None
    _refuse_dropped_keys(value, made, at)
    return made


def _refuse_dropped_keys(value: Any, made: Any, at: KeyPath) -> None:
    """pydantic drops a misspelt key in silence, and the field keeps its default."""
    if isinstance(value, list) and isinstance(made, list | tuple):
        for index, pair in enumerate(zip(value, made, strict=False)):
            _refuse_dropped_keys(*pair, (*at, index))
    if not isinstance(value, dict):
        return
    if isinstance(made, BaseModel):
        # A key may also be an alias, or be read by a validator. Then it has set a field of another name.
        if len(made.model_fields_set) < len(value) and not made.__pydantic_decorators__.model_validators:
            names = [each for name, field in type(made).model_fields.items() for each in (name, field.alias) if each]
            refuse_unknown_keys(value, names, f"{type(made).__name__} has no field", at, "Its fields")
    elif dataclasses.is_dataclass(made):
        refuse_unknown_keys(value, made.__dataclass_fields__, f"{type(made).__name__} has no field", at, "Its fields")
    for key, each in value.items():
        _refuse_dropped_keys(each, made.get(key) if isinstance(made, dict) else getattr(made, key, None), (*at, key))
