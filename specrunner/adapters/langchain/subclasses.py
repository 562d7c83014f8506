"""Patches each subclass of a LangChain class, as providers override the methods that matter."""

import inspect
from collections.abc import Callable, Iterator, Mapping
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


def on_every_subclass(base: Any, hook: str, patch: Callable[[Any], None]) -> None:
    """Providers are imported lazily, so later subclasses count too."""
    inherited = getattr(base, hook)
    for cls in _subclasses(base):
        patch(cls)

    def on_subclass(cls: Any, /, **kwargs: Any) -> None:
        getattr(inherited, "__func__", lambda cls, **kwargs: None)(cls, **kwargs)
        patch(cls)

    setattr(base, hook, classmethod(on_subclass))


def _subclasses(base: type) -> Iterator[type]:
    direct: list[type] = base.__subclasses__()
    for cls in direct:
        yield cls
        yield from _subclasses(cls)
