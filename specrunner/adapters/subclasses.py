"""Patches each subclass of a framework's class, as subclasses override the methods that matter."""

from collections.abc import Callable, Iterator
from typing import Any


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
