"""Which events lead up to which, in constant time for each question.

Events are laid on chains, on which each follows the one before. An event's clock tells how much of each chain has
happened. Chains are used again, so a clock grows with the work that runs at once, and not with all the work.
"""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from specrunner.harness.keys import Key, branches_around, is_directly_before


class _Clock(NamedTuple):
    chain: int
    length: int
    others: dict[int, int]
    """The lengths of the other chains. Never changed, as clocks share it."""

    def has_seen(self, earlier: "_Clock") -> bool:
        return earlier.length <= (self.length if self.chain == earlier.chain else self.others.get(earlier.chain, 0))


class VectorClocks:
    """The clocks of a growing list of events. They are worked out only once keys do not answer a question."""

    def __init__(self, events: list[Key], causes: dict[Key, tuple[Key, ...]]) -> None:
        """`causes` has the events, and the whole branches, that an event has waited for."""
        self._events, self._causes = events, causes
        self._lock, self._read = threading.Lock(), 0
        self._clocks: dict[Key, _Clock] = {}
        self._last_events: dict[Key, dict[Key, Key]] = {}
        """For each branch, its own last event and those of the branches inside it since."""
        self._ends: list[tuple[int, Key]] = []
        """The length of each chain, and the branch of its last event."""
        self._keep_their_chain: set[Key] = set()

    def is_before(self, earlier: Key, later: Key) -> bool:
        if is_directly_before(earlier, later):
            return True
        self._catch_up()
        first, second = self._clocks.get(earlier), self._clocks.get(later)
        return bool(first and second and second.has_seen(first))

    def last_events(self, branch: Key) -> list[Key]:
        self._catch_up()
        return self._last_of(branch)

    def _last_of(self, branch: Key) -> list[Key]:
        return list(self._last_events[branch].values()) if branch in self._last_events else [branch[:-1]]

    def _catch_up(self) -> None:
        with self._lock:
            for key in self._events[self._read :]:
                self._add(key)
                self._read += 1

    def _add(self, key: Key) -> None:
        branch, causes = key[:-1], self._causes.get(key, ())
        # The key of a branch has an even length, and that of an event an odd one.
        before = [last for each in (branch, *causes) if len(each) % 2 == 0 for last in self._last_of(each)]
        # But for this branch and its parent, those have ended.
        self._keep_their_chain.difference_update(each[:-1] for each in before if each[:-1] not in (branch, key[:-3]))
        before += (each for each in causes if len(each) % 2)
        own = self._clocks.get(self._last_events.get(branch, {}).get(branch, ()))
        clocks = [self._clocks[each] for each in before if each in self._clocks]
        if own and self._ends[own.chain][0] == own.length:
            news = [each for each in clocks if not own.has_seen(each)]
            clock = _Clock(own.chain, own.length + 1, _merged([own, *news]) if news else own.others)
        else:
            if own:
                # Or a branch that goes on handing out work would need a new chain each time.
                self._keep_their_chain.add(branch)
            clock = self._on_a_free_chain(_merged(clocks))
        self._clocks[key], self._ends[clock.chain] = clock, (clock.length, branch)
        self._last_events[branch] = {}
        for outer in branches_around(key):
            self._last_events.setdefault(outer, {})[branch] = key

    def _on_a_free_chain(self, seen: dict[int, int]) -> _Clock:
        for chain, length in seen.items():
            if self._ends[chain][0] == length and self._ends[chain][1] not in self._keep_their_chain:
                return _Clock(chain, length + 1, seen)
        self._ends.append((0, ()))
        return _Clock(len(self._ends) - 1, 1, seen)


def _merged(clocks: list[_Clock]) -> dict[int, int]:
    *smaller, largest = sorted({id(each.others): each.others for each in clocks}.values(), key=len) or [{}]
    merged = largest.copy()
    parts: list[Iterable[tuple[int, int]]] = [(each[:2] for each in clocks), *(each.items() for each in smaller)]
    for part in parts:
        for chain, length in part:
            if length > merged.get(chain, 0):
                merged[chain] = length
    return merged
