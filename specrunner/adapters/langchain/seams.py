"""Replaces parts of LangChain, and refuses to go on if one of them has moved."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


class SeamMoved(Exception):
    """LangChain no longer has something that a scripted run depends on."""


def existing(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        raise SeamMoved(f"{owner.__name__}.{name} is gone")
    return getattr(owner, name)


def wrap(owner: Any, name: str, wrapper: Callable[[Any], Any]) -> None:
    setattr(owner, name, wrapper(existing(owner, name)))


def wrap_overrides(cls: type, base: type, wrappers: Mapping[str, Callable[[Any], Any]]) -> None:
    """Wrap each method that `cls` has from somewhere other than `base`, once."""
    for name, wrapper in wrappers.items():
        method = getattr(cls, name, None)
        if method is not None and method is not getattr(base, name, None) and method not in _wrapped:
            _wrapped.add(replacement := wrapper(method))
            setattr(cls, name, replacement)


_wrapped: set[Any] = set()


def on_every_subclass(base: Any, hook: str, patch: Callable[[Any], None]) -> None:
    """Providers are imported lazily, so later subclasses count too."""
    inherited = existing(base, hook)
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
