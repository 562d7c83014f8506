"""Narrows down which calls a pattern could fit, so that long lists are not compared in full pair by pair."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from specrunner.matchers.call import Named
from specrunner.matchers.data import Operators
from specrunner.matchers.operators import nfc
from specrunner.matchers.values import identity
from specrunner.tree import Cell

Keys = tuple[str, ...]


class Shortlist:
    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items
        self._lists: dict[int, list[int]] = {}
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            self._by_name[item.name].append(index)

    def __call__(self, pattern: Named) -> list[int]:
        """Indexes, in order, among which are those of all the items that fit."""
        namesakes = self._by_name[pattern.name]
        if len(namesakes) <= 1 or "args" not in pattern.model_fields_set:
            return namesakes
        if id(pattern) not in self._lists:
            leaves = _leaves(getattr(pattern, "args", None), (pattern.name,))
            pools = (_having(wanted, self._by_value[keys]) for keys, wanted in leaves)
            self._lists[id(pattern)] = min((pool for pool in pools if pool is not None), key=len, default=namesakes)
        return self._lists[id(pattern)]

    def fitting(self, pattern: Named) -> Iterator[int]:
        return (index for index in self(pattern) if pattern.fits(self._items[index]))

    @cached_property
    def _by_value(self) -> dict[Keys, dict[Any, list[int]]]:
        found: dict[Keys, dict[Any, list[int]]] = defaultdict(dict)
        for index, item in enumerate(self._items):
            for keys, value in {(keys, identity(value)) for keys, value in _leaves(item.args, (item.name,))}:
                found[keys].setdefault(value, []).append(index)
        return found


def _leaves(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    """The plain values and the operators in data, each with the keys that lead to it."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*keys, nfc(key)))
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, keys)
    elif isinstance(value, Operators) and "includes" in value.model_fields_set:
        yield from _leaves(value.includes, keys)
    else:
        yield keys, value


def _having(wanted: Any, by_value: dict[Any, list[int]]) -> list[int] | None:
    """The items with a value that might be the one wanted, or None if there is no quick way to tell."""
    if not isinstance(wanted, Operators):
        return None if isinstance(wanted, Cell) else by_value.get(identity(wanted), [])
    values: list[Any]
    if part := next(iter(wanted.contains or ()), None) or wanted.starts_with or wanted.ends_with:
        part, fold = wanted.fold(part), wanted.fold if wanted.ignore_case else str
        values = [value for value in by_value if isinstance(value, str) and part in fold(value)]
    elif wanted.matches:
        search = re.compile(nfc(wanted.matches[0]), re.IGNORECASE if wanted.ignore_case else 0).search
        values = [value for value in by_value if isinstance(value, str) and search(value)]
    elif wanted.min is not None or wanted.max is not None:
        low, high = -math.inf if wanted.min is None else wanted.min, math.inf if wanted.max is None else wanted.max
        values = [value for value in by_value if isinstance(value, (int, float)) and low <= value <= high]
    else:
        return None
    return sorted({index for value in values for index in by_value[value]})
