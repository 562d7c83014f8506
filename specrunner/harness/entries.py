"""Hands out scripted entries, each as often as it allows, and notices when a race would decide who gets which."""

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key, common_start
from specrunner.result import Finding
from specrunner.tree import KeyPath

T = TypeVar("T")
_FEW = 4


@dataclass(slots=True, eq=False)
class Entry(Generic[T]):
    """A response or a mock, with its place in the spec and how often it may answer."""

    value: T
    at: KeyPath
    times: float
    used: int = 0
    position: int = 0

    @property
    def is_used_up(self) -> bool:
        return self.used >= self.times


@dataclass(frozen=True, slots=True)
class Taken(Generic[T]):
    """What a caller gets."""

    entry: Entry[T] | None
    use: int = 0
    """How often the entry had answered before."""


@dataclass(slots=True)
class _Use(Generic[T]):
    """One time that a caller asked."""

    entry: Entry[T] | None
    caller: Any
    key: Key
    fits: Callable[[T], bool]
    run_start: int
    """The index of the first in the unbroken run of uses that got this entry."""
    beside: list["_Use[T]"] = field(default_factory=list)
    """The earlier uses that ran beside it. The list is complete only if it has few."""


class Entries(Generic[T]):
    """A list of entries, from which callers take in order. A race for them stops the test."""

    def __init__(
        self, entries: Iterable[Entry[T]], log: EventLog, describe_race: Callable[[Entry[T], Any, Any], Finding]
    ) -> None:
        """`describe_race` is given the entry and its two callers."""
        self.entries, self._log, self._describe_race = list(entries), log, describe_race
        for position, entry in enumerate(self.entries):
            entry.position = position
        self._first_unused = 0
        self._lock = threading.Lock()
        self._uses: list[_Use[T]] = []
        self._runs_before_forks: dict[tuple[int, Key], bool] = {}

    def take(self, key: Key, caller: Any, fits: Callable[[T], bool]) -> Taken[T]:
        """The first entry that fits and is not used up."""
        with self._lock:
            while self._first_unused < len(self.entries) and self.entries[self._first_unused].is_used_up:
                self._first_unused += 1
            later = (self.entries[index] for index in range(self._first_unused, len(self.entries)))
            entry = next((each for each in later if not each.is_used_up and fits(each.value)), None)
            run_start = self._uses[-1].run_start if self._uses and self._uses[-1].entry is entry else len(self._uses)
            self._uses.append(_Use(entry, caller, key, fits, run_start))
            if race := self._race_at(len(self._uses) - 1):
                self._log.stop(race)
            if entry is None:
                return Taken(None)
            entry.used += 1
            return Taken(entry, entry.used - 1)

    def check_for_late_races(self, order_has_changed: bool) -> None:
        """Some races show only after a turn: a worker may have done every job before its twin was even started."""
        with self._lock:
            self._runs_before_forks = {}
            if order_has_changed and not self._log.is_stopped:
                for race in itertools.islice(filter(None, map(self._race_at, range(len(self._uses)))), 1):
                    self._log.note_stop(race)
            self._uses, self._runs_before_forks = [], {}

    def _race_at(self, index: int) -> Finding | None:
        """Whether this caller would have got an earlier entry, had it been quicker than one that ran beside it."""
        use, are_parallel = self._uses[index], self._log.root.timeline.are_parallel
        use.beside = []
        while index:
            other = self._uses[index := index - 1]
            if len(use.beside) > _FEW and (not self._makes_a_difference(other, use) or self._follows_run(other, use)):
                # The same goes for the rest of its run. A caller that got no entry is compared with each.
                index = other.run_start if use.entry else index
                continue
            found = [other] if are_parallel(other.key, use.key) else []
            if not found and len(other.beside) <= _FEW:
                # What comes before the other comes before this one.
                found, index = [each for each in other.beside if are_parallel(each.key, use.key)], 0
            use.beside += found
            for each in found:
                if each.entry and self._makes_a_difference(each, use):
                    return self._describe_race(each.entry, each.caller, use.caller)
        return None

    def _follows_run(self, other: _Use[T], use: _Use[T]) -> bool:
        """Asked once for all the branches of a fork, or two wide steps in a row would cost their product."""
        start, fork = other.run_start, common_start(use.beside[0].key, use.key)
        if not (use.entry and len(fork) % 2):
            return False
        if (start, fork) not in self._runs_before_forks:
            run = itertools.takewhile(lambda each: each.run_start == start, self._uses[start:])
            are_parallel = self._log.root.timeline.are_parallel
            self._runs_before_forks[start, fork] = not any(are_parallel(each.key, fork) for each in run)
        return self._runs_before_forks[start, fork]

    def _makes_a_difference(self, other: _Use[T], use: _Use[T]) -> bool:
        if other.entry is None or other.entry is use.entry or not use.fits(other.entry.value):
            return False
        if use.entry is None:
            return any(not each.is_used_up and other.fits(each.value) for each in self.entries[self._first_unused :])
        return other.entry.position < use.entry.position and other.entry.value != use.entry.value

    def unused(self, what: str) -> Iterator[Finding]:
        """For mocks, which have `optional`."""
        for entry in self.entries:
            mock: Any = entry.value
            if not entry.used and not mock.optional:
                yield Finding(f"{what} was never used", entry.at, hint="If it may go unused, add optional: true.")
            elif 0 < entry.used < entry.times < math.inf:
                cause = f"{what} was used {entry.used} of {int(entry.times)} times"
                hint = "Lower times or leave it out, or find out why the agent did not ask again."
                yield Finding(cause, (*entry.at, "times"), hint=hint)
