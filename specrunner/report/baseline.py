"""How a run differs from an earlier one."""

import difflib
from collections.abc import Iterator

from specrunner.phrasing import counted
from specrunner.report.lines import BLANK, Line, cut, one_line
from specrunner.result import Result, Run

_MISSES = ("failed", "error", "invalid")
_MOST_DIFF_LINES = 20


def changes(before: Run, after: Run) -> Iterator[Line]:
    old, new = ({result.case.id: result for result in run.tests} for run in (before, after))
    was = {name: result.outcome for name, result in old.items()}

    def newly(outcome: str) -> list[str]:
        return [name for name, now in new.items() if now.outcome == outcome and was.get(name, outcome) != outcome]

    sections = {
        "Newly failing": [name for name, now in new.items() if now.outcome in _MISSES and was.get(name) not in _MISSES],
        "Newly passing": newly("passed"),
        "Newly skipped": newly("skipped"),
        "New": [name for name, now in new.items() if name not in old and now.outcome not in _MISSES],
        "Gone": [name for name in old if name not in new],
    }
    routes = {name: diff for name in new if name in old and (diff := list(_route_diff(old[name], new[name])))}
    yield BLANK
    differs = routes or any(sections.values())
    yield Line("cause", "Against the baseline:" if differs else "Nothing differs from the baseline.")
    for title, names in sections.items():
        if names:
            yield Line("hint", f"  {title} ({len(names):,})")
            yield from (Line("plain", f"    {one_line(name)}") for name in names)
    if routes:
        yield Line("hint", f"  Trajectory changed ({len(routes):,}): - then, + now")
    for name, diff in routes.items():
        yield Line("plain", f"    {one_line(name)}")
        yield from diff[:_MOST_DIFF_LINES]
        if len(diff) > _MOST_DIFF_LINES:
            yield Line("dim", f"      ... and {counted(len(diff) - _MOST_DIFF_LINES, 'more line')}")


def _route_diff(before: Result, after: Result) -> Iterator[Line]:
    if before.transcript and after.transcript:
        old, new = (list(map(str, seen.tool_calls)) for seen in (before.transcript, after.transcript))
        for line in list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]:
            text = "..." if line.startswith("@@") else f"{line[0]} {one_line(cut(line[1:], 200))}"
            yield Line("expected" if line[0] == "-" else "actual" if line[0] == "+" else "dim", f"      {text}")
