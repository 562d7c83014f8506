"""Shows an expected value beside the actual one."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from specrunner.report.lines import Line, cut, lines_of, look_alikes, one_line
from specrunner.transcript import common_start

_FITS_ON_A_LINE = 100
_MOST_DIFF_LINES = 30
_CONTEXT = 2


def compare(expected: str | None, actual: str | None) -> Iterator[Line]:
    sides = _as_lines(expected), _as_lines(actual)
    if expected and actual and sides[0] and sides[1] and sides[0] != sides[1] and _is_long(expected, actual):
        yield Line("dim", "- expected, + actual")
        yield from _diff(sides[0], sides[1])
    else:
        yield from [Line("expected", f"expected  {one_line(cut(expected))}")] if expected is not None else []
        yield from [Line("actual", f"actual    {one_line(cut(actual))}")] if actual is not None else []
    for side, text, other in (("expected", expected, actual), ("actual", actual, expected)):
        if text and other and (names := look_alikes(text, other)):
            yield Line("hint", f"Only the {side} text has {', '.join(names[:5])}.")


def _is_long(expected: str, actual: str) -> bool:
    return max(len(expected), len(actual)) > _FITS_ON_A_LINE


def _as_lines(shown: str | None) -> list[str] | None:
    """A value that is shown as JSON, laid out for a diff. None for a phrase about a value."""
    try:
        value: Any = json.loads(shown or "")
    except (ValueError, RecursionError):
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
    return text.split("\n")


def _diff(expected: list[str], actual: list[str]) -> Iterator[Line]:
    # difflib is quadratic, so it gets only a stretch from the first difference on.
    start = max(common_start(expected, actual) - _CONTEXT, 0)
    old, new = expected[start : start + 300], actual[start : start + 300]
    lines: list[Line] = []
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        lines += [Line("dim", "  ...")] if lines or start else []
        for kind, i, j, k, m in group:
            same = common_start(old[i], new[k]) if kind == "replace" else 0
            if kind == "equal":
                lines += [Line("dim", f"  {_window(each, 0)}") for each in old[i:j]]
            else:
                lines += [
                    Line("expected", f"- {_window(each, same if n == 0 else 0)}") for n, each in enumerate(old[i:j])
                ]
                lines += [
                    Line("actual", f"+ {_window(each, same if n == 0 else 0)}") for n, each in enumerate(new[k:m])
                ]
    yield from lines[:_MOST_DIFF_LINES]
    if len(lines) > _MOST_DIFF_LINES:
        yield Line("dim", "  ... and more")


def _window(line: str, first_difference: int) -> str:
    start = first_difference - 40 if first_difference > 80 else 0
    part = line[start : start + 160]
    ending = "..." if len(line) > start + 160 else "" if part and part == part.rstrip() else "<end of line>"
    return f"{'...' * bool(start)}{lines_of(part)[0]}{ending}"
