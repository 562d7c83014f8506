"""Tells which events of a run could have come in either order, from how the work was forked and not from timing.

An event's key is (tick, branch, tick, branch, ..., tick). Keys sort into the same order on every run. Two events
are parallel when their keys first differ at a branch, unless one's branch was waited for before the other happened.
"""

import itertools
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

Key = tuple[Any, ...]
# The branch in which a lane itself goes on, beside the work that it has started.
_ONWARD = (2, 0)


@dataclass(slots=True)
class _Fan:
    """Work that was started in one go. `running` has each branch not yet waited for, with its asyncio future if any."""

    fork: Key
    started: int = 0
    takes_more: bool = True
    running: dict[Key, Any] = field(default_factory=dict)


class Lane:
    """A stretch of work that happens in order. It knows where in the agent it is."""

    __slots__ = ("_fans", "_forks", "_ticks", "agent", "asked_in_tool", "key", "nodes")

    def __init__(self, key: Key = (), parent: "Lane | None" = None) -> None:
        self.key = key
        self._ticks = itertools.count()
        self._forks: dict[object, Key] = {}
        self._fans: list[_Fan] = []
        self.nodes: tuple[str, ...] = parent.nodes if parent else ()
        self.agent: str | None = parent.agent if parent else None
        # None outside a tool. Inside one, the tools that a model has asked for there.
        self.asked_in_tool: set[str] | None = parent.asked_in_tool if parent else None

    def tick(self) -> Key:
        if self._fans:
            # An await cannot be seen, only that its future is done.
            for fan in self._fans.copy():
                for branch in [key for key, future in fan.running.copy().items() if future and future.done()]:
                    self.waited_for(branch)
        return self._next_key()

    def _next_key(self) -> Key:
        for fan in self._fans[-1:]:
            fan.takes_more = False
            return (*fan.fork, _ONWARD, next(self._ticks))
        return (*self.key, next(self._ticks))

    def fork_for(self, step: object) -> Key:
        """One fork for all the work of a step, whichever part of it asks first."""
        return self._forks.get(step) or self._forks.setdefault(step, self.tick())

    def branch(self, fork: Key, index: tuple[int, Any]) -> "Lane":
        return Lane((*fork, index), self)

    def inside_tool(self, key: Key) -> "Lane":
        lane = self.branch(key, (0, 0))
        lane.asked_in_tool = set()
        return lane

    def counts_as_executed(self, tool: str) -> bool:
        """Inside a tool, only what a model there asked for. The rest are that tool's helpers."""
        return self.asked_in_tool is None or tool in self.asked_in_tool

    def fan_out(self) -> "Lane":
        """A lane beside this one, and beside all that this one has started and not waited for."""
        fan = next(reversed(self._fans), None)
        if not (fan and fan.takes_more) or any(future and future.done() for future in fan.running.copy().values()):
            self._fans.append(fan := _Fan(self.tick()))
        lane = self.branch(fan.fork, (0, fan.started))
        fan.started += 1
        fan.running[lane.key] = None
        return lane

    def awaits(self, branch: Key, future: Any) -> None:
        for fan in self._fans:
            if branch in fan.running:
                fan.running[branch] = future

    def waited_for(self, branch: Key) -> None:
        if fan := next((each for each in self._fans if branch in each.running), None):
            _waited[branch] = self._next_key()
            fan.running.pop(branch, None)
            while self._fans and not self._fans[-1].running:
                self._fans.pop()

    def waited_for_all(self) -> None:
        self._fans = []


_root = Lane()
# For each branch that was waited for, when.
_waited: dict[Key, Key] = {}
_in_context: ContextVar[Lane | None] = ContextVar("lane", default=None)
in_thread = threading.local()


def start_over() -> None:
    global _root
    _root = Lane()
    _waited.clear()


def current() -> Lane:
    # A pool's thread may run in a copy of its parent's context, or in none. The deeper lane is the right one.
    by_context, by_thread = _in_context.get() or _root, getattr(in_thread, "lane", None)
    return by_thread if by_thread and len(by_thread.key) > len(by_context.key) else by_context


class entered:
    __slots__ = ("_lane", "_token")

    def __init__(self, lane: Lane) -> None:
        self._lane = lane

    def __enter__(self) -> None:
        self._token = _in_context.set(self._lane)

    def __exit__(self, *raised: object) -> None:
        _in_context.reset(self._token)


def are_parallel(earlier: Key, later: Key) -> bool:
    """`earlier` is the event that did come first."""
    parting = next((index for index, (a, b) in enumerate(zip(earlier, later, strict=False)) if a != b), 0)
    if parting % 2 == 0:
        return False
    waited = _waited.get(earlier[: parting + 1])
    return waited is None or waited > later or are_parallel(waited, later)


def branch_of(key: Key) -> str:
    return "/".join(str(index[1]) for index in key[1::2] if index != _ONWARD)
