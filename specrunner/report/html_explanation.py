"""The lines of an explanation for the page, where a mark can point at a part of a line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from specrunner.report.comparison import Room
from specrunner.report.explanation import explain_findings
from specrunner.report.lines import BLANK, Line, width
from specrunner.result import Result
from specrunner.transcript import common_start

_SIGN = len("+ ")


class MarkedLine(NamedTuple):
    style: str
    label: str
    before: str
    marked: str
    after: str


def marked_lines(result: Result, room: Room) -> list[MarkedLine]:
    lines = explain_findings(result, room)[:-1]
    marks = dict(_under_carets(lines))
    if any(line.style == "added" for line in lines):
        marks.update(_changed_words(lines))
    return [_marked(line, marks.get(at, (0, 0))) for at, line in enumerate(lines) if line.style != "caret"]


def _marked(line: Line, mark: tuple[int, int]) -> MarkedLine:
    style, text, label = line
    start, end = mark if mark[0] < mark[1] else (len(text), len(text))
    return MarkedLine(style, text[:label], text[label:start], text[start:end], text[end:])


def _under_carets(lines: list[Line]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Carets become a mark in the line above: a browser wraps lines, and its wide letters are not two columns."""
    for index, (line, following) in enumerate(pairwise([*lines, BLANK])):
        if following.style == "caret":
            columns = list(accumulate(map(width, line.text)))
            yield index, (bisect_right(columns, following.text.index("^")), bisect_right(columns, len(following.text)))


def _changed_words(lines: list[Line]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Where a diff replaces lines one for one, the words between their common start and their common end."""
    blocks = [(style, list(block)) for style, block in groupby(range(len(lines)), lambda index: lines[index].style)]
    for (style, removed), (next_style, added) in pairwise(blocks):
        if (style, next_style) == ("removed", "added") and len(removed) == len(added):
            for pair in zip(removed, added, strict=True):
                old, new = sides = [re.findall(r"\w+|.", lines[index].text[_SIGN:]) for index in pair]
                start = common_start(old, new)
                end = common_start(old[start:][::-1], new[start:][::-1])
                for index, words in zip(pair, sides, strict=True):
                    first, last = (_SIGN + len("".join(words[:edge])) for edge in (start, len(words) - end))
                    yield index, (first, last)
