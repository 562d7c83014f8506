"""The results as one web page that needs no other file."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from specrunner.phrasing import counted
from specrunner.report import trace
from specrunner.report.explanation import explain, headline, tally
from specrunner.report.html_graph import pictures
from specrunner.report.lines import BLANK, cut, ends_of, lines_of, one_line, width
from specrunner.result import Result, Run

_WORST_FIRST = ("invalid", "error", "failed", "tolerated", "not_run", "skipped", "passed")
# Long texts share this many characters, so that neither many tests nor large results make the page slow.
_ROOM_FOR_TEXT = 10_000_000
_SHORTEST_CUT, _LONGEST_CUT = 300, 20_000
_ITEMS_AT_EACH_END = 150
_SHOWN_AT_ONCE = 200


class MarkedLine(NamedTuple):
    style: str
    before: str
    marked: str = ""
    after: str = ""


def as_html(run: Run) -> str:
    tests = sorted(run.tests, key=lambda result: _WORST_FIRST.index(result.label))
    tags = sorted({tag for result in tests for tag in result.case.tags})
    # The first tests have their own room for text, so that thousands of passes do not cut a failure short.
    groups = (tests[:_SHOWN_AT_ONCE], tests[_SHOWN_AT_ONCE:])
    first, later = (_environment(_longest_text(group)) for group in groups)
    page = first.get_template("page.html")
    return page.render(
        run=run,
        tally=tally(run),
        standing=_overall_status(run),
        tests=tests,
        at_once=_SHOWN_AT_ONCE,
        later_template=later.get_template("test.html") if groups[1] else None,
        counts=Counter(result.label for result in tests),
        tag_numbers={tag: number for number, tag in enumerate(tags)},
    )


def _environment(longest_text: int) -> Environment:
    environment = Environment(
        loader=PackageLoader("specrunner.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        text=lambda text: "\n".join(lines_of(cut(text, longest_text))),
        line=lambda text: one_line(cut(text, trace.LONGEST_TITLE)),
        name=one_line,
        ends=lambda items: ends_of(items, _ITEMS_AT_EACH_END),
        explanation=_explanation,
        headline=headline,
        counted=counted,
        steps=trace.steps_of,
        untimed=trace.untimed,
        milliseconds=trace.milliseconds,
        pictures=pictures,
    )
    return environment


def _overall_status(run: Run) -> str:
    if run.failures:
        return "failed"
    outcomes = {result.outcome for result in run.tests}
    return "passed" if "passed" in outcomes and "not_run" not in outcomes else "skipped"


def _longest_text(tests: list[Result]) -> int:
    transcripts = [result.transcript for result in tests if result.transcript]
    texts = sum(
        len(seen.messages) + len(seen.tool_runs) + sum(len(call.messages) + 1 for call in seen.model_calls)
        for seen in transcripts
    )
    return min(max(_ROOM_FOR_TEXT // (texts or 1), _SHORTEST_CUT), _LONGEST_CUT)


def _explanation(result: Result) -> Iterator[MarkedLine]:
    """Carets become a mark in the line above: a browser wraps lines, and its wide letters are not two columns."""
    lines = explain(replace(result, verdicts=()), conversation=False)
    for line, following in pairwise([*lines, BLANK]):
        if following.style == "caret":
            columns = list(accumulate(map(width, line.text)))
            edges = following.text.index("^"), len(following.text)
            start, end = (bisect_right(columns, edge) for edge in edges)
            yield MarkedLine(line.style, line.text[:start], line.text[start:end], line.text[end:])
        elif line.style != "caret":
            yield MarkedLine(line.style, line.text)
