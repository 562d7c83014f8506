"""Keeps the page small, however many tests there are and however long their texts."""

from collections import Counter
from collections.abc import Iterable

from specrunner.report.html_rows import Row

_ROOM_FOR_TEXT = 3_000_000
_SHORTEST_CUT, _LONGEST_CUT = 300, 100_000


def shared_texts(rows: list[Row]) -> dict[str, int]:
    """The long texts, such as a system prompt, that the timelines of several tests have. Each has a number."""
    tests = Counter(text for row in rows for text in dict.fromkeys(row.timeline_texts) if len(text) > _SHORTEST_CUT)
    return {text: number for number, text in enumerate((text for text, count in tests.items() if count > 1), 1)}


def longest_text(lengths: Iterable[int]) -> int:
    """The length to cut texts to, so that the long ones together fit the room."""
    long, room = sorted(length for length in lengths if length > _SHORTEST_CUT), _ROOM_FOR_TEXT
    for index, length in enumerate(long):
        if length > (share := room // (len(long) - index)):
            return min(max(share, _SHORTEST_CUT), _LONGEST_CUT)
        room -= length
    return _LONGEST_CUT
