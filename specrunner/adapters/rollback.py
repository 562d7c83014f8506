"""Puts a framework's objects back as they were, for one that keeps all it knows of a run in the agent itself.

It only saves a new worker for each test. Whatever it misses is still found by the comparison after the test.
"""

from collections.abc import Iterable
from typing import Any

_NAMESPACES = ("__dict__", "__pydantic_private__", "__pydantic_fields_set__", "__pydantic_extra__")


class Rollback:
    """The contents of the objects of some packages, and of their containers, at one moment."""

    def __init__(self, roots: Iterable[Any], packages: tuple[str, ...]) -> None:
        self._contents: list[tuple[Any, Any]] = []
        self._namespaces: list[tuple[Any, str, Any]] = []
        waiting, seen = list(roots), dict[int, Any]()
        while waiting:
            if id(item := waiting.pop()) in seen:
                continue
            seen[id(item)] = item
            if isinstance(item, dict | list | set):
                self._contents.append((item, content := dict(item) if isinstance(item, dict) else list(item)))
                waiting += content.values() if isinstance(content, dict) else content
            elif not isinstance(item, type) and any(
                str(each.__module__).startswith(packages) for each in type(item).__mro__
            ):
                for name in _NAMESPACES:
                    if (namespace := getattr(item, name, None)) is not None:
                        self._namespaces.append((item, name, namespace))
                        waiting.append(namespace)

    def __call__(self) -> None:
        for item, name, namespace in self._namespaces:
            object.__setattr__(item, name, namespace)
        for container, content in self._contents:
            if isinstance(container, list):
                container[:] = content
            elif isinstance(container, dict) or container != set(content):
                container.clear()
                container.update(content)
