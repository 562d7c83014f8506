"""Tells which events of a run could have come in either order, from how the work was started and not from timing.

An event's key is (tick, branch, tick, branch, ..., tick). Keys sort into the same order on every run. Two events
are parallel when their keys first differ at a branch, unless one's branch was waited for before the other happened.
"""

import itertools
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

Key = tuple[Any, ...]


class _Index(tuple[int, Any]):
    """A branch's place in a key."""

    waited_at: Key | None = None


# The branch in which the parent goes on, beside the work that it has started.
_PARENT = _Index((2, 0))


@dataclass(slots=True)
class _Group:
    """Work that was started in one go."""

    fork: Key
    started: int = 0
    takes_more: bool = True
    running: dict[Key, Any] = field(default_factory=dict)
    """Each branch that is not yet waited for, with its asyncio future if it has one."""


class Branch:
    """A stretch of work that happens in order. Code that runs inside `with branch:` belongs to it."""

    __slots__ = ("_forks", "_groups", "_ticks", "_token", "agent", "asked_in_tool", "key", "nodes")

    def __init__(self, key: Key = (), parent: "Branch | None" = None) -> None:
        self.key = key
        self._ticks = itertools.count()
        self._forks: dict[object, Key] = {}
        self._groups: list[_Group] = []
        self.nodes: tuple[str, ...] = parent.nodes if parent else ()
        self.agent: str | None = parent.agent if parent else None
        # None outside a tool. Inside one, the tools that a model has asked for there.
        self.asked_in_tool: set[str] | None = parent.asked_in_tool if parent else None

    def __enter__(self) -> None:
        self._token = _of_context.set(self)

    def __exit__(self, *raised: object) -> None:
        _of_context.reset(self._token)

    def tick(self) -> Key:
        """The key of an event that happens now."""
        # An await cannot be seen, only that its future is done.
        for group in self._groups.copy():
            for branch in [key for key, future in group.running.copy().items() if future and future.done()]:
                self.waited_for(branch)
        return self._next_key()

    def _next_key(self) -> Key:
        if group := next(reversed(self._groups), None):
            group.takes_more = False
            return (*group.fork, _PARENT, next(self._ticks))
        return (*self.key, next(self._ticks))

    def fork_for(self, step: object) -> Key:
        """One fork for all the work of a step, whichever part of it asks first."""
        return self._forks.get(step) or self._forks.setdefault(step, self.tick())

    def child(self, fork: Key, index: tuple[int, Any] = (0, 0)) -> "Branch":
        return Branch((*fork, _Index(index)), self)

    def start_beside(self) -> "Branch":
        """A branch beside this one, and beside all that this one has started and not waited for."""
        group = next(reversed(self._groups), None)
        if not (group and group.takes_more) or any(each and each.done() for each in group.running.copy().values()):
            self._groups.append(group := _Group(self.tick()))
        branch = self.child(group.fork, (0, group.started))
        group.started += 1
        group.running[branch.key] = None
        return branch

    def awaits(self, branch: Key, future: Any) -> None:
        for group in self._groups:
            if branch in group.running:
                group.running[branch] = future

    def waited_for(self, branch: Key) -> None:
        if group := next((each for each in self._groups if branch in each.running), None):
            branch[-1].waited_at = self._next_key()
            group.running.pop(branch, None)
            while self._groups and not self._groups[-1].running:
                self._groups.pop()

    def waited_for_all(self) -> None:
        self._groups = []


_of_context: ContextVar[Branch | None] = ContextVar("branch", default=None)
of_thread = threading.local()


def current(root: Branch) -> Branch:
    # A pool's thread may run in a copy of its parent's context, or in none. The deeper branch is the right one.
    by_context, by_thread = _of_context.get() or root, getattr(of_thread, "branch", None)
    return by_thread if by_thread and len(by_thread.key) > len(by_context.key) else by_context


def are_parallel(earlier: Key, later: Key) -> bool:
    """`earlier` is the event that did come first."""
    parting = next((index for index, (a, b) in enumerate(zip(earlier, later, strict=False)) if a != b), 0)
    if parting % 2 == 0:
        return False
    waited = earlier[parting].waited_at
    return waited is None or waited > later or are_parallel(waited, later)


def branch_of(key: Key) -> str:
    return "/".join(str(index[1]) for index in key[1::2] if index != _PARENT)
