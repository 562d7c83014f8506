"""Gives each event a key, from the branch of work in which it happens. `keys.py` explains the keys."""

import itertools
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from specrunner.harness.channel import Channel
from specrunner.harness.keys import DETACHED, Key
from specrunner.harness.timeline import Timeline
from specrunner.harness.workers import Worker


class Branch:
    """A stretch of work that happens in order. Code that runs inside `with branch:` belongs to it."""

    def __init__(self, key: Key = (), parent: "Branch | None" = None) -> None:
        self.key = key
        self._ticks = itertools.count()
        self._forks: dict[object, Key] = {}
        self._started_together: tuple[Key, Iterator[int]] | None = None
        self.is_callback = False
        self.last_callbacks: dict[int, Key] = {}
        """By the id of the event loop that it was handed to."""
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

    def tick(self, *causes: Key) -> Key:
        """The key of an event that happens now. `causes` are the events and the branches that it has waited for."""
        self._started_together = None
        return self._add_event(causes)

    def _add_event(self, causes: tuple[Key, ...] = ()) -> Key:
        self.timeline.add(key := (*self.key, next(self._ticks)), causes)
        return key

    def receive(self, channel: Channel, put: Key | None) -> Key:
        """An event that follows this put, if `review` finds that no other could have taken its place."""
        if put is None:
            return self.tick()
        channel.gets[key := self.tick(put)] = put
        return key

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

    def runs(self, worker: Worker | None) -> None:
        if worker:
            self.timeline.started(self.key, worker)
            # Whoever waits for the branch follows this, even if nothing else happens in it.
            self.tick()

    def start_callback(self) -> "Branch":
        """Like `start_beside`, but it leaves alone the numbers of other branches, which recordings hold."""
        branch = self.child(self._add_event(), (DETACHED, 0))
        branch.is_callback = True
        return branch


_of_context: ContextVar[Branch | None] = ContextVar("branch", default=None)
of_thread = threading.local()


def current(root: Branch) -> Branch:
    # A pool's thread may run in a copy of its parent's context, or in none.
    by_context, by_thread = _of_context.get() or root, getattr(of_thread, "branch", None)
    return (
        by_thread
        if by_thread and by_thread.key[: len(by_context.key)] == by_context.key != by_thread.key
        else by_context
    )


def branch_of(key: Key) -> str:
    return "/".join(str(index[1]) for index in key[1::2])
