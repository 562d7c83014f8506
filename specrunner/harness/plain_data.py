"""Turns whatever an agent holds into JSON data."""

import dataclasses
import enum
import math
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from specrunner.phrasing import as_json

_DEEPEST = 64
_ROLES = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}


def is_message(value: Any) -> bool:
    """A framework's message object, known without importing the framework."""
    return isinstance(value, BaseModel) and "additional_kwargs" in vars(value)


def to_data(value: Any, _within: tuple[int, ...] = ()) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, enum.Enum):
        return to_data(value.value, _within)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, int):
        return int(value)
    if id(value) in _within or len(_within) > _DEEPEST:
        return "..."
    within = (*_within, id(value))
    if isinstance(value, BaseModel):
        role = is_message(value) and _ROLES.get(str(getattr(value, "type", "")))
        value = {"role": role, **dict(value)} if role else dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {to_text(key): to_data(each, within) for key, each in value.items()}
    if isinstance(value, list | tuple | deque):
        return [to_data(each, within) for each in value]
    if isinstance(value, set | frozenset):
        return sorted((to_data(each, within) for each in value), key=as_json)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return to_data(value.tolist(), within)
    return value.isoformat() if hasattr(type(value), "isoformat") else str(value)


def to_text(value: Any) -> str:
    data = to_data(value)
    return data if isinstance(data, str) else as_json(data)
