"""The JSON Schemas of an agent's input and context, for `inspect` and `init`."""

import typing
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import TypeAdapter

Schema = dict[str, Any]


def key_by_key(kind: Any) -> Schema:
    """For a class with no JSON Schema as a whole: one of its types has none, or it is a TypedDict on Python 3.11."""
    hints = if_possible(partial(typing.get_type_hints, kind))
    keys = {key: if_possible(partial(_schema_of, hint)) for key, hint in hints.items()}
    definitions = {name: each for schema in keys.values() for name, each in schema.pop("$defs", {}).items()}
    required = sorted(getattr(kind, "__required_keys__", ()))
    return {"properties": keys, "$defs": definitions, "required": required} if keys else {}


def _schema_of(hint: Any) -> Schema:
    return TypeAdapter(hint).json_schema()


def if_possible(describe: Callable[[], Schema | None]) -> Schema:
    """An agent that cannot be described still runs."""
    try:
        return describe() or {}
    except Exception:
        return {}
