"""The key of an event, and the order that keys alone tell.

An event's key is (tick, branch, tick, branch, ..., tick), and keys sort the same way on every run. Without its last
tick it is the key of the event's branch. A branch ends before its parent's next tick, unless it is detached.
"""

from collections.abc import Iterator
from typing import Any

Key = tuple[Any, ...]
DETACHED = 3


def is_directly_before(earlier: Key, later: Key) -> bool:
    parting = len(common_start(earlier, later))
    return parting % 2 == 0 and earlier <= later and len(strand_of(earlier)) <= parting


def common_start(first: Key, second: Key) -> Key:
    return first[: next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first) - 1)]


def branches_around(key: Key) -> Iterator[Key]:
    """From the innermost branch out to the first that is detached."""
    for end in range(len(key) - len(key) % 2, -1, -2):
        yield key[:end]
        if end and key[end - 1][0] == DETACHED:
            return


def strand_of(key: Key) -> Key:
    """The innermost detached branch, or the root: as a rule a thread or a task."""
    return next((key[:end] for end in range(len(key) - len(key) % 2, 0, -2) if key[end - 1][0] == DETACHED), ())
