"""Hands out scripted entries, each as often as it allows, and notices when a race would decide who gets which."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from specrunner.harness.ordering import Key, are_parallel
from specrunner.tree import KeyPath

T = TypeVar("T")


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
    rival: tuple[Entry[T], Any] | None = None
    """An entry that a parallel caller got first, with that caller."""


@dataclass(slots=True)
class _Use(Generic[T]):
    """One time that an entry answered."""

    entry: Entry[T]
    caller: Any
    key: Key
    fits: Callable[[T], bool]


class Entries(Generic[T]):
    """A list of entries, from which callers take in order."""

    def __init__(self, entries: Iterable[Entry[T]]) -> None:
        self.entries = list(entries)
        for position, entry in enumerate(self.entries):
            entry.position = position
        self._first_unused = 0
        self._lock = threading.Lock()
        self._uses: dict[Key, dict[Any, list[_Use[T]]]] = {}

    def take(self, key: Key, caller: Any, fits: Callable[[T], bool]) -> Taken[T]:
        """The first entry that fits and is not used up."""
        with self._lock:
            while self._first_unused < len(self.entries) and self.entries[self._first_unused].is_used_up:
                self._first_unused += 1
            later = (self.entries[index] for index in range(self._first_unused, len(self.entries)))
            entry = next((each for each in later if not each.is_used_up and fits(each.value)), None)
            rival = self._rival(key, entry, fits)
            if entry is None:
                return Taken(None, rival=rival)
            entry.used += 1
            use = _Use(entry, caller, key, fits)
            for depth in range(1, len(key), 2):
                self._uses.setdefault(key[:depth], {}).setdefault(key[depth], []).append(use)
            return Taken(entry, entry.used - 1, rival)

    def _rival(self, key: Key, entry: Entry[T] | None, fits: Callable[[T], bool]) -> tuple[Entry[T], Any] | None:
        """An earlier entry that this caller would have got, had it been quicker than one that ran beside it."""
        for depth in range(1, len(key), 2):
            for branch, uses in self._uses.get(key[:depth], {}).items():
                for use in uses if branch != key[depth] else ():
                    if self._makes_a_difference(use, entry) and fits(use.entry.value) and are_parallel(use.key, key):
                        return use.entry, use.caller
        return None

    def _makes_a_difference(self, use: _Use[T], entry: Entry[T] | None) -> bool:
        if entry is None:
            return any(not each.is_used_up and use.fits(each.value) for each in self.entries[self._first_unused :])
        return use.entry.position < entry.position and use.entry.value != entry.value
