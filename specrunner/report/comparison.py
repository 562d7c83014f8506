"""Shows an expected value beside the actual one."""

import difflib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from specrunner.phrasing import counted
from specrunner.report.lines import Line, cut, ends_of, labelled, lines_of, look_alikes, one_line
from specrunner.transcript import common_start

_FITS_ON_A_LINE = 100
_CONTEXT = 2


class Room(NamedTuple):
    """How much of a long text or a diff is shown."""

    lines: int = 30
    width: int = 160
    stretch: int = 300
    """difflib is quadratic, so it gets only this many lines from the first difference on."""


IN_A_LOG = Room()


def compare(expected: str | None, actual: str | None, room: Room, is_change: bool) -> Iterator[Line]:
    is_long = max(len(expected or ""), len(actual or "")) > _FITS_ON_A_LINE
    has_lines = any("\\n" in (each or "") for each in (expected, actual))
    old, new = (_as_lines(side) if is_long or has_lines or is_change else None for side in (expected, actual))
    if old is not None and new is not None and old != new:
        yield labelled("dim", "- expected, + actual")
        yield from _diff(old, new, room)
    else:
        longest = max(600, room.width)
        if expected is not None:
            yield labelled("expected", "expected  ", one_line(cut(expected, longest)))
        if is_long and has_lines and new and (actual or "").startswith('"'):
            yield from _text_lines(new, room)
        elif actual is not None:
            yield labelled("actual", "actual    ", one_line(cut(actual, longest)))
    for side, text, other in (("expected", expected, actual), ("actual", actual, expected)):
        if text and other and (names := look_alikes(text, other)):
            yield Line("hint", f"Only the {side} text has {', '.join(names[:5])}.")


def _text_lines(lines: list[str], room: Room) -> Iterator[Line]:
    """A long prompt is read as its author wrote it."""
    yield labelled("actual", "actual")
    for each in ends_of(lines, room.lines // 2):
        yield (
            labelled("dim", f"  ... {counted(each, 'line')} left out ...")
            if isinstance(each, int)
            else Line("actual", f"  | {one_line(cut(each, max(300, room.width)))}".rstrip())
        )


def _as_lines(shown: str | None) -> list[str] | None:
    """A value that is shown as JSON, laid out for a diff. None for a phrase about a value."""
    try:
        value: Any = json.loads(shown or "")
    except (ValueError, RecursionError):
        return None
    if value == "":
        return []
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
    return text.split("\n")


def _diff(expected: list[str], actual: list[str], room: Room) -> Iterator[Line]:
    start = max(common_start(expected, actual) - _CONTEXT, 0)
    # Where a line is added to a long text, the two stretches end at different places, which is no difference.
    unchanged_end = max(common_start(expected[start:][::-1], actual[start:][::-1]) - 2 * _CONTEXT, 0)
    old, new = (side[start : len(side) - unchanged_end] for side in (expected, actual))
    matcher = difflib.SequenceMatcher(None, old[: room.stretch], new[: room.stretch], autojunk=False)
    lines: list[Line] = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        if lines or start:
            lines.append(Line("dim", "  ..."))
        for kind, i, j, k, m in group:
            same = common_start(old[i], new[k]) if kind == "replace" else 0
            if kind == "equal":
                lines += [Line("dim", f"  {text}") for text in _windows(old[i:j], same, room.width)]
            else:
                lines += [Line("removed", f"- {text}") for text in _windows(old[i:j], same, room.width)]
                lines += [Line("added", f"+ {text}") for text in _windows(new[k:m], same, room.width)]
    yield from lines[: room.lines]
    if len(lines) > room.lines or max(len(old), len(new)) > room.stretch:
        yield labelled("dim", "  ... and more")


def _windows(lines: list[str], first_difference: int, width: int) -> Iterator[str]:
    """A stretch of each line. That of the first line shows where it differs."""
    start = first_difference - width // 4 if first_difference > width // 2 else 0
    for line in lines:
        part = line[start : start + width]
        ending = "..." if len(line) > start + width else "" if part and part == part.rstrip() else "<end of line>"
        yield f"{'...' if start else ''}{lines_of(part)[0]}{ending}"
        start = 0
