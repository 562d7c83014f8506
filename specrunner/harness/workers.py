"""What a thread or a task was started to do, and so which others could have done its jobs."""

import asyncio
import contextvars
import functools
import inspect
import io
import sys
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from types import CodeType, CoroutineType, FunctionType
from typing import Any

from specrunner.harness.user_code import is_users_file, is_users_module

# Enough for a lambda that calls a worker, which calls a helper, which reads an attribute.
_DEPTH = 3
_LISTS = (list, deque, set)


class Worker:
    """A call of the user's own code. Twins run the same code, and have the same `call` or a source in common."""

    def __init__(self, code: CodeType, given: dict[str, Any], module: dict[str, Any]) -> None:
        # Kept, so that no id is used twice.
        self._code, self._given = code, given
        self._pops = False
        self.call: Hashable = (id(code), *map(id, given.values()))
        # With its name, as what is one worker's inbox may be the other's outbox.
        self.sources: dict[Hashable, Any] = {
            (id(code), name, id(each)): each for name, each in self._in_code(code, given, module, _DEPTH)
        }
        """The queues, lists and iterators in its reach, from which it might take jobs."""
        self._sizes = {trait: len(each) for trait, each in self.sources.items() if type(each) in _LISTS}

    def sources_in_use(self) -> Iterator[tuple[Hashable, Any]]:
        """A list that has not been popped from is most likely for results."""
        for trait, each in self.sources.items():
            if trait not in self._sizes or (self._pops and len(each) < self._sizes[trait]):
                yield trait, each

    def _in_code(
        self, code: CodeType, given: dict[str, Any], module: dict[str, Any], depth: int
    ) -> Iterator[tuple[str, Any]]:
        self._pops |= _pops(code)
        for name, each in ({name: module[name] for name in code.co_names if name in module} | given).items():
            yield from self._in_value(name, each, depth)

    def _in_value(self, name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
        kind = type(value)
        if kind in _LISTS or is_queue(value) or _is_iterator(kind):
            yield name, value
        elif depth and kind is FunctionType and is_users_file(value.__code__.co_filename):
            yield from self._in_code(value.__code__, _closure(value), value.__globals__, depth - 1)
        elif depth and kind.__dictoffset__ and is_users_module(sys.modules.get(kind.__module__)):
            self._pops |= any(_pops(each.__code__) for each in vars(kind).values() if type(each) is FunctionType)
            for field, each in vars(value).copy().items():
                yield from self._in_value(f"{name}.{field}", each, 0)


def is_queue(value: object) -> bool:
    return hasattr(type(value), "get_nowait")


def _pops(code: CodeType) -> bool:
    return "pop" in code.co_names or "popleft" in code.co_names


def worker_of(work: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None) -> Worker | None:
    """For a coroutine, or for a function with its arguments."""
    kwargs = kwargs or {}
    if isinstance(work, functools.partial):
        return worker_of(work.func, (*work.args, *args), work.keywords | kwargs)
    if type(getattr(work, "__self__", None)) is contextvars.Context and args:
        return worker_of(args[0], args[1:], kwargs)
    if inspect.ismethod(work):
        return worker_of(work.__func__, (work.__self__, *args), kwargs)
    if isinstance(work, CoroutineType) and work.cr_code is asyncio.to_thread.__code__:
        given = inspect.getcoroutinelocals(work)
        return worker_of(given["func"], given["args"], given["kwargs"]) if given else None
    if isinstance(work, CoroutineType) and is_users_file(work.cr_code.co_filename) and (frame := work.cr_frame):
        return Worker(work.cr_code, dict(frame.f_locals), frame.f_globals)
    if isinstance(work, FunctionType) and is_users_file(work.__code__.co_filename):
        given = {f"#{n}": each for n, each in enumerate((*args, *(work.__defaults__ or ())))}
        return Worker(work.__code__, given | kwargs | _closure(work), work.__globals__)
    return None


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def _is_iterator(kind: type) -> bool:
    """Workers share a file to write to it, and an endless iterator for ids or keys."""
    is_endless = kind.__module__ == "itertools" and kind.__name__ in ("count", "cycle", "repeat")
    return hasattr(kind, "__next__") and not (is_endless or issubclass(kind, io.IOBase))
