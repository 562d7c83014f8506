"""Pairs patterns with items so that the order in which patterns are written never matters."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse
from typing import TypeVar

P = TypeVar("P")
I = TypeVar("I")  # noqa: E741


def pair_up(
    patterns: Sequence[P],
    items: Sequence[I],
    fits: Callable[[P, I], bool],
    shortlist: Callable[[P], Sequence[int]] | None = None,
) -> dict[int, int]:
    """A largest matching, as the pattern's index for each item's index. `shortlist` gives the items worth trying."""
    pools = [shortlist(pattern) if shortlist else range(len(items)) for pattern in patterns]
    owner: dict[int, int] = {}
    waiting = []
    for index, pattern in enumerate(patterns):
        free = filterfalse(owner.__contains__, pools[index])
        item = next((each for each in free if fits(pattern, items[each])), None)
        if item is None:
            waiting.append(index)
        else:
            owner[item] = index
    if not waiting:
        return owner

    @cache
    def candidates(index: int) -> list[int]:
        return [each for each in pools[index] if fits(patterns[index], items[each])]

    wanted = len(set().union(*pools))
    # Each round visits an item once, however many patterns it places.
    while waiting and len(owner) < wanted:
        visited: set[int] = set()
        unplaced = [index for index in waiting if not _make_room(index, owner, candidates, visited)]
        if len(unplaced) == len(waiting):
            break
        waiting = unplaced
    return owner


def _make_room(start: int, owner: dict[int, int], candidates: Callable[[int], list[int]], visited: set[int]) -> bool:
    """Give pattern `start` an item by moving other patterns along, if that can be done."""
    wanted_by: dict[int, int] = {}
    held: dict[int, int] = {}
    queue = [start]
    for pattern in queue:
        for item in candidates(pattern):
            if item in visited:
                continue
            visited.add(item)
            wanted_by[item] = pattern
            if item in owner:
                held[owner[item]] = item
                queue.append(owner[item])
                continue
            while (mover := wanted_by[item]) != start:
                owner[item], item = mover, held[mover]
            owner[item] = start
            return True
    return False
