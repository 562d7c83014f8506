"""Shows an expected value beside the actual one."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from specrunner.phrasing import counted
from specrunner.report.lines import Line, cut, ends_of, lines_of, look_alikes, one_line
from specrunner.transcript import common_start

_FITS_ON_A_LINE = 100
_MOST_DIFF_LINES = 30
_CONTEXT = 2


def compare(expected: str | None, actual: str | None) -> Iterator[Line]:
    sides = _as_lines(expected), _as_lines(actual)
    is_long = max(len(expected or ""), len(actual or "")) > _FITS_ON_A_LINE
    has_lines = any("\\n" in (each or "") for each in (expected, actual))
    if (is_long or has_lines) and sides[0] is not None and sides[1] is not None and sides[0] != sides[1]:
        yield Line("dim", "- expected, + actual")
        yield from _diff(sides[0], sides[1])
    else:
        if expected is not None:
            yield Line("expected", f"expected  {one_line(cut(expected))}")
        if is_long and has_lines and sides[1] and (actual or "").startswith('"'):
            yield from _text_lines(sides[1])
        elif actual is not None:
            yield Line("actual", f"actual    {one_line(cut(actual))}")
    for side, text, other in (("expected", expected, actual), ("actual", actual, expected)):
        if text and other and (names := look_alikes(text, other)):
            yield Line("hint", f"Only the {side} text has {', '.join(names[:5])}.")


def _text_lines(lines: list[str]) -> Iterator[Line]:
    """A long prompt is read as its author wrote it."""
    yield Line("actual", "actual")
    for each in ends_of(lines, _MOST_DIFF_LINES // 2):
        yield (
            Line("dim", f"  ... {counted(each, 'line')} left out ...")
            if isinstance(each, int)
            else Line("actual", f"  | {one_line(cut(each, 300))}".rstrip())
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


def _diff(expected: list[str], actual: list[str]) -> Iterator[Line]:
    # difflib is quadratic, so it gets only a stretch from the first difference on.
    start = max(common_start(expected, actual) - _CONTEXT, 0)
    old, new = expected[start : start + 300], actual[start : start + 300]
    lines: list[Line] = []
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        if lines or start:
            lines.append(Line("dim", "  ..."))
        for kind, i, j, k, m in group:
            same = common_start(old[i], new[k]) if kind == "replace" else 0
            if kind == "equal":
                lines += [Line("dim", f"  {text}") for text in _windows(old[i:j], same)]
            else:
                lines += [Line("expected", f"- {text}") for text in _windows(old[i:j], same)]
                lines += [Line("actual", f"+ {text}") for text in _windows(new[k:m], same)]
    yield from lines[:_MOST_DIFF_LINES]
    if len(lines) > _MOST_DIFF_LINES:
        yield Line("dim", "  ... and more")


def _windows(lines: list[str], first_difference: int) -> Iterator[str]:
    """A stretch of each line. That of the first line shows where it differs."""
    start = first_difference - 40 if first_difference > 80 else 0
    for line in lines:
        part = line[start : start + 160]
        ending = "..." if len(line) > start + 160 else "" if part and part == part.rstrip() else "<end of line>"
        yield f"{'...' if start else ''}{lines_of(part)[0]}{ending}"
        start = 0
