"""Tells whether one event is certain to come before another, from how the work was started and waited for.

An event's key is (tick, branch, tick, branch, ..., tick), and keys sort the same way on every run. A branch ends
before its parent's next tick, unless it is detached: then only a wait, a queue or a signal puts its events in order.
Timing plays no part, so two events that cannot be shown to be in order count as parallel on every run.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

Key = tuple[Any, ...]
Link = tuple[Key, Key]
"""Two events of which the first makes the second possible."""
DETACHED = 3


@dataclass(slots=True)
class _Queue:
    """The nth get takes what the nth put gave."""

    puts: list[Key] = field(default_factory=list)
    gets: list[Key] = field(default_factory=list)
    done: list[Key] = field(default_factory=list)


class Timeline:
    """What a test's threads and tasks have told each other."""

    def __init__(self) -> None:
        self._waits: dict[Key, list[Key]] = {}
        self._signals: list[Link] = []
        self._queues: dict[int, _Queue] = {}
        # So that no id is used twice.
        self._kept: list[object] = []
        self._work: dict[Key, tuple[Hashable, Hashable]] = {}
        self._same_work: dict[Hashable, list[Key]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": []}

    def started(self, branch: Key, code: object, arguments: tuple[object, ...]) -> None:
        """Branches that run the same code may be a pool of workers."""
        self._kept.append((code, arguments))
        self._work[branch] = id(code), (id(code), *map(id, arguments))
        for work in self._work[branch]:
            self._same_work.setdefault(work, []).append(branch)

    def waited(self, branch: Key, at: Key) -> None:
        self._waits.setdefault(branch, []).append(at)

    def queue(self, owner: object) -> _Queue:
        if id(owner) not in self._queues:
            self._kept.append(owner)
        return self._queues.setdefault(id(owner), _Queue())

    def signalled(self, sent: list[Key], at: Key) -> None:
        self._signals += ((each, at) for each in sent)

    @property
    def has_workers(self) -> bool:
        return bool(self._queues or self._work)

    def are_parallel(self, earlier: Key, later: Key) -> bool:
        """`earlier` is the event that did come first."""
        return not self._is_before(earlier, later) or self._is_by_chance(earlier, later)

    def _is_before(self, earlier: Key, later: Key, by_links: bool = True) -> bool:
        reached, links = [earlier], None
        for key in reached:
            if _is_directly_before(key, later):
                return True
            # Waiting for a branch does not wait for what that branch has itself left running.
            reached += (each for each in self._waits.get(_innermost_detached(key), ()) if each not in reached)
            if by_links and key is reached[-1] and (self._signals or self._queues):
                links = [*self._signals, *self._queue_links()] if links is None else links
                after, links = _follow(links, reached)
                reached += after
        return False

    def _queue_links(self) -> Iterator[Link]:
        for queue in list(self._queues.values()):
            for places, is_contested in self._rounds(queue):
                # Of items that could have come in any order, only the last get is sure to follow each put.
                for place in places:
                    if (got := places[-1] if is_contested else place) < len(queue.gets):
                        yield queue.puts[place], queue.gets[got]

    def _rounds(self, queue: _Queue) -> Iterator[tuple[range, bool]]:
        """The items of a queue in groups that cannot mix, and whether a group's own order is open."""
        start, is_contested, puts = 0, False, queue.puts.copy()
        for place in range(1, len(puts)):
            if place <= len(queue.gets) and self._is_before(queue.gets[place - 1], puts[place], by_links=False):
                yield range(start, place), is_contested
                start, is_contested = place, False
            else:
                is_contested |= not self._is_before(puts[place - 1], puts[place], by_links=False)
        yield range(start, len(puts)), is_contested

    def _is_by_chance(self, earlier: Key, later: Key) -> bool:
        """A branch does its jobs in order. But a twin could have taken one, or they could have come the other way."""
        shared = _innermost_detached(later[: _parting(earlier, later)])
        code, work = self._work.get(shared, (None, None))
        takes_jobs = False
        for queue in list(self._queues.values()):
            own = [n for n, got in enumerate(queue.gets[: len(queue.puts)]) if _innermost_detached(got) == shared]
            own = [n for n in own if _innermost_detached(queue.puts[n]) != shared]
            takes_jobs |= bool(own)
            first, second = ([n for n in own if _is_directly_before(queue.gets[n], key)] for key in (earlier, later))
            if first and first != second and not self._is_before(earlier, queue.puts[second[-1]]):
                has_other_takers = any(_innermost_detached(got) != shared for got in queue.gets)
                could_swap = any(is_open and first[-1] in places for places, is_open in self._rounds(queue))
                if has_other_takers or could_swap or self._has_twin(shared, code):
                    return True
        # Twins that were given nothing of their own take their jobs from somewhere that is not seen.
        return not takes_jobs and self._has_twin(shared, work)

    def _has_twin(self, branch: Key, work: Hashable) -> bool:
        """Whether another branch that does the same may run at the same time."""
        return any(
            not self._is_before((*min(branch, other), math.inf), (*max(branch, other), 0), by_links=False)
            for other in self._same_work.get(work, ())
            if other != branch
        )


def _follow(links: list[Link], reached: list[Key]) -> tuple[list[Key], list[Link]]:
    """Where the links that start after these events lead, and the other links."""
    starts, ends, others = _first_of_each_branch(reached), [], []
    for sent, received in links:
        if any(_is_directly_before(each, sent) for each in starts):
            ends.append(received)
        else:
            others.append((sent, received))
    return _first_of_each_branch(ends), others


def _first_of_each_branch(keys: list[Key]) -> list[Key]:
    return list({key[:-1]: key for key in sorted(keys, reverse=True)}.values())


def _parting(first: Key, second: Key) -> int:
    return next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first) - 1)


def _is_directly_before(earlier: Key, later: Key) -> bool:
    parting = _parting(earlier, later)
    return parting % 2 == 0 and earlier <= later and len(_innermost_detached(earlier)) <= parting


def _innermost_detached(key: Key) -> Key:
    return next((key[: n + 1] for n in range(len(key) - 1 - len(key) % 2, 0, -2) if key[n][0] == DETACHED), ())
