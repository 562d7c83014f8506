"""Gives each event a key, from the branch of work in which it happens. `timeline.py` explains the keys."""

import itertools
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from specrunner.harness.timeline import DETACHED, Key, Timeline


class Branch:
    """A stretch of work that happens in order. Code that runs inside `with branch:` belongs to it."""

    def __init__(self, key: Key = (), parent: "Branch | None" = None) -> None:
        self.key = key
        self._ticks = itertools.count()
        self._forks: dict[object, Key] = {}
        self._started_together: tuple[Key, Iterator[int]] | None = None
        self.timeline: Timeline = parent.timeline if parent else Timeline()
        self.nodes: tuple[str, ...] = parent.nodes if parent else ()
        self.agent: str | None = parent.agent if parent else None
        self.tool: str | None = parent.tool if parent else None
        # None outside a tool. Inside one, the tools that a model has asked for there.
        self.asked_in_tool: set[str] | None = parent.asked_in_tool if parent else None

    def __enter__(self) -> None:
        self._token = _of_context.set(self)

    def __exit__(self, *raised: object) -> None:
        _of_context.reset(self._token)

    def tick(self) -> Key:
        """The key of an event that happens now."""
        self._started_together = None
        return (*self.key, next(self._ticks))

    def fork_for(self, step: object) -> Key:
        """One fork for all the work of a step, whichever part of it asks first."""
        return self._forks.get(step) or self._forks.setdefault(step, self.tick())

    def child(self, fork: Key, index: tuple[int, Any] = (0, 0)) -> "Branch":
        return Branch((*fork, index), self)

    def start_beside(self) -> "Branch":
        """A branch that runs beside this one until somebody waits for it."""
        fork, numbers = self._started_together or (self.tick(), itertools.count())
        self._started_together = fork, numbers
        return self.child(fork, (DETACHED, next(numbers)))

    def waited_for(self, branch: Key) -> None:
        self.timeline.waited(branch, self.tick())


_of_context: ContextVar[Branch | None] = ContextVar("branch", default=None)
of_thread = threading.local()


def current(root: Branch) -> Branch:
    # A pool's thread may run in a copy of its parent's context, or in none. The deeper branch is the right one.
    by_context, by_thread = _of_context.get() or root, getattr(of_thread, "branch", None)
    return by_thread if by_thread and len(by_thread.key) > len(by_context.key) else by_context


def branch_of(key: Key) -> str:
    return "/".join(str(index[1]) for index in key[1::2])
