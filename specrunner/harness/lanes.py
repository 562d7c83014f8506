"""Tells which events of a run could have come in either order, from how the work was forked and not from timing.

An event's key is (tick, branch, tick, branch, ..., tick). Keys sort into the same order on every run, and two events
are parallel when their keys first differ at a branch.
"""

import asyncio
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Key = tuple[Any, ...]
# These start tasks and threads for work that they then wait for, or that is told apart by graph step.
_OWN_SCHEDULING = ("langgraph.", "asyncio.", "concurrent.", "anyio.")


class Lane:
    """A stretch of work that happens in order. It knows where in the agent it is."""

    __slots__ = ("_forks", "_ticks", "agent", "asked_in_tool", "fan", "key", "nodes")

    def __init__(self, key: Key = (), parent: "Lane | None" = None) -> None:
        self.key = key
        self._ticks = itertools.count()
        self._forks: dict[object, Key] = {}
        self.fan: tuple[Key, Iterator[int], list[Any]] | None = None
        self.nodes: tuple[str, ...] = parent.nodes if parent else ()
        self.agent: str | None = parent.agent if parent else None
        # None outside a tool. Inside one, the tools that a model has asked for there.
        self.asked_in_tool: set[str] | None = parent.asked_in_tool if parent else None

    def tick(self) -> Key:
        return (*self.key, next(self._ticks))

    def fork_for(self, step: object) -> Key:
        """One fork for all the work of a step, whichever part of it asks first."""
        return self._forks.get(step) or self._forks.setdefault(step, self.tick())

    def branch(self, fork: Key, index: tuple[int, Any]) -> "Lane":
        return Lane((*fork, index), self)

    def fan_out(self) -> tuple["Lane", list[Any]]:
        """A lane beside all others that were started since this one last waited, and a list for its asyncio future."""
        if self.fan is None or any(future.done() for future in self.fan[2]):
            self.fan = (self.tick(), itertools.count(), [])
        fork, indexes, futures = self.fan
        return self.branch(fork, (0, next(indexes))), futures


_root = Lane()
_in_context: ContextVar[Lane | None] = ContextVar("lane", default=None)
_in_thread = threading.local()


def start_over() -> None:
    global _root
    _root = Lane()


def current() -> Lane:
    # A pool's thread may run in a copy of its parent's context, or in none. The deeper lane is the right one.
    by_context, by_thread = _in_context.get() or _root, getattr(_in_thread, "lane", None)
    return by_thread if by_thread and len(by_thread.key) > len(by_context.key) else by_context


class entered:
    __slots__ = ("_lane", "_token")

    def __init__(self, lane: Lane) -> None:
        self._lane = lane

    def __enter__(self) -> None:
        self._token = _in_context.set(self._lane)

    def __exit__(self, *raised: object) -> None:
        _in_context.reset(self._token)


def are_parallel(first: Key, second: Key) -> bool:
    return next((index % 2 == 1 for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), False)


def branch_of(key: Key) -> str:
    return "/".join(str(index[1]) for index in key[1::2])


def forking(start: Callable[..., Any], unless_from: tuple[str, ...] = ()) -> Callable[..., Any]:
    """`start`, which begins some work and returns its future, with that work in a lane of its own."""

    @functools.wraps(start)
    def started(*args: Any, **kwargs: Any) -> Any:
        if unless_from and _called_from(unless_from):
            return start(*args, **kwargs)
        lane, futures = current().fan_out()
        with entered(lane):
            future = start(*args, **kwargs)
        if asyncio.isfuture(future):
            futures.append(future)
        return future

    return started


def _called_from(packages: tuple[str, ...], frames: int = 1) -> bool:
    return any(sys._getframe(2 + up).f_globals.get("__name__", "").startswith(packages) for up in range(frames))


@contextmanager
def _thread_in(lane: Lane) -> Iterator[None]:
    _in_thread.lane = lane
    try:
        yield
    finally:
        _in_thread.lane = None


def _waiting(wait: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(wait)
    def waited(*args: Any, **kwargs: Any) -> Any:
        if not _called_from(("langgraph.", "asyncio.")):
            current().fan = None
        return wait(*args, **kwargs)

    return waited


def install() -> None:
    """Follow the standard library's ways to do several things at once."""
    submit, start, gather = ThreadPoolExecutor.submit, threading.Thread.start, asyncio.gather

    def submit_in_lane(self: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_own = _called_from(("langgraph.pregel.", "asyncio.base_events"), frames=2)
        lane = current() if is_own else current().fan_out()[0]
        return submit(self, _thread_in(lane)(function), *args, **kwargs)

    def start_in_lane(self: Any) -> None:
        if not _called_from(_OWN_SCHEDULING):
            self.run = _thread_in(current().fan_out()[0])(self.run)
        start(self)

    def gather_in_lanes(*work: Any, return_exceptions: bool = False) -> Any:
        if len(set(map(id, work))) < max(len(work), 2):
            return gather(*work, return_exceptions=return_exceptions)
        parent = current()
        fork, tasks = parent.tick(), []
        for index, each in enumerate(work):
            with entered(parent.branch(fork, (0, index))):
                tasks.append(asyncio.ensure_future(each))
        return gather(*tasks, return_exceptions=return_exceptions)

    for owner, name, replacement in (
        (ThreadPoolExecutor, "submit", submit_in_lane),
        (threading.Thread, "start", start_in_lane),
        (threading.Thread, "join", _waiting(threading.Thread.join)),
        (Future, "result", _waiting(Future.result)),
        (asyncio, "gather", gather_in_lanes),
        (asyncio, "create_task", forking(asyncio.create_task, (*_OWN_SCHEDULING, "langchain"))),
        (asyncio.TaskGroup, "create_task", forking(asyncio.TaskGroup.create_task)),
    ):
        setattr(owner, name, replacement)
