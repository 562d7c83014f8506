"""Narrows down which calls a pattern could fit, so that long lists are not compared pair by pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from specrunner.matchers.call import Named
from specrunner.matchers.data import Operators
from specrunner.matchers.operators import nfc
from specrunner.matchers.values import identity
from specrunner.tree import Cell

Leaf = tuple[tuple[str, ...], Any]


class Shortlist:
    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            self._by_name[item.name].append(index)

    @cached_property
    def _by_leaf(self) -> dict[Leaf, list[int]]:
        found: dict[Leaf, list[int]] = defaultdict(list)
        for index, item in enumerate(self._items):
            for leaf in dict.fromkeys(_leaves(item.args, (item.name,))):
                found[leaf].append(index)
        return found

    def __call__(self, pattern: Named) -> list[int]:
        """Indexes, in order, among which are those of all the items that fit."""
        namesakes = self._by_name[pattern.name]
        if len(namesakes) <= 1 or "args" not in pattern.model_fields_set:
            return namesakes
        needed = _leaves(getattr(pattern, "args", None), (pattern.name,))
        return min((self._by_leaf[leaf] for leaf in needed), key=len, default=namesakes)

    def fitting(self, pattern: Named) -> Iterator[int]:
        return (index for index in self(pattern) if pattern.fits(self._items[index]))


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[Leaf]:
    """The plain values in data, or those that a pattern insists on, each with the keys that lead to it."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*path, nfc(key)))
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, path)
    elif isinstance(value, Operators):
        if "includes" in value.model_fields_set:
            yield from _leaves(value.includes, path)
    elif not isinstance(value, Cell):
        yield path, identity(value)
