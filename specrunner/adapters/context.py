"""Builds the object that an application hands to its agent as context or dependencies, from a spec's mapping."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterable, MutableMapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from specrunner.adapters.arguments import hints_of, keyword_arguments, required_of, typed
from specrunner.adapters.base import Mismatch
from specrunner.harness.plain_data import to_data
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.tree import KeyPath

_AT = ("context",)


def build(kind: Any, given: dict[str, Any]) -> Any:
    """With nothing given it is None, unless all its fields have defaults."""
    if not given:
        with suppress(Mismatch):
            return _instance(kind, {}, _AT) if _has_fields(kind) else {} if _is_mapping(kind) else None
        return None
    if _has_fields(kind):
        return _instance(kind, given, _AT)
    if kind is None or _is_mapping(kind):
        return settle(given) if kind is None else typed(given, kind, _AT)
    if given.keys() != {"value"}:
        raise Mismatch("this agent's context is a single value", _AT, advice(kind))
    return typed(given["value"], kind, (*_AT, "value"))


def _is_mapping(kind: Any) -> bool:
    return isinstance(origin := typing.get_origin(kind) or kind, type) and issubclass(origin, typing.Mapping)


def _has_fields(kind: Any) -> bool:
    return inspect.isclass(kind) and kind.__module__ != "builtins" and not _is_mapping(kind)


def _instance(kind: Any, given: dict[str, Any], at: KeyPath) -> Any:
    """A field that YAML cannot spell, such as a client, is built from a mapping of its arguments, or from none."""
    objects = {
        name: _instance(hint, given.get(name, {}), (*at, name))
        for name, hint in hints_of(kind).items()
        if (isinstance(given.get(name), dict) or (name in required_of(kind) and name not in given))
        and _has_fields(hint)
        and not _data_schema(hint)
    }
    rest = {name: value for name, value in given.items() if name not in objects}
    try:
        return kind(**keyword_arguments(kind, rest, at, objects) | objects)
    except (ValidationError, TypeError) as error:
        raise Mismatch(f"{kind.__name__} cannot be built from this: {error}", at) from None


@functools.cache
def _data_schema(kind: Any) -> dict[str, Any]:
    with suppress(Exception):
        return TypeAdapter(kind).json_schema()
    return {}


def schema_of(kind: Any) -> dict[str, Any]:
    """Of what a spec writes under `context`."""
    if kind is None or _is_mapping(kind):
        return _data_schema(kind) if kind else {}
    fields = hints_of(kind) if _has_fields(kind) else {"value": kind}
    known = {name: schema for name, hint in fields.items() if (schema := _data_schema(hint))}
    required = [name for name in (required_of(kind) if _has_fields(kind) else fields) if name in known]
    return (_has_fields(kind) and _data_schema(kind)) or {"type": "object", "properties": known, "required": required}


def advice(kind: Any) -> str:
    return f"Give context these keys: {listed(schema_of(kind).get('properties', ()))}."


def _fields(made: Any) -> dict[str, Any] | None:
    if isinstance(made, BaseModel | typing.Mapping):
        return dict(made)
    if dataclasses.is_dataclass(made):
        return {each.name: getattr(made, each.name) for each in dataclasses.fields(made)}
    return getattr(made, "__dict__", None)


def as_data(made: Any) -> Any:
    fields = _fields(made)
    return to_data({"value": made} if fields is None else fields)


def setter_of(made: Any) -> Callable[[dict[str, Any]], None] | None:
    return None if _fields(made) is None else functools.partial(_update, made)


def _update(made: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(made, MutableMapping):
            made[name] = value
        else:
            object.__setattr__(made, name, value)


def copy_fields(source: Any, target: Any, names: Iterable[str]) -> Any:
    if (fields := _fields(source)) is None:
        return source
    _update(target, {name: fields[name] for name in names if name in fields})
    return target
