"""Wraps the methods that a subclass of a LangChain class overrides."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from specrunner.patches import around

_wrapped: set[Any] = set()


def wrap_overrides(cls: type, base: type, wrappers: Mapping[str, Callable[..., Any]]) -> None:
    """Wrap each method that `cls` has from somewhere other than `base`, once."""
    for name, wrapper in wrappers.items():
        method = getattr(cls, name, None)
        if method is not None and method is not getattr(base, name, None) and method not in _wrapped:
            _wrapped.add(replacement := around(method, wrapper))
            # LangChain reads it on every call.
            replacement.__signature__ = inspect.signature(method)
            setattr(cls, name, replacement)
