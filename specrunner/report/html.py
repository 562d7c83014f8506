"""The results as one web page that needs no other file."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from specrunner.phrasing import counted, shorten
from specrunner.report import trace
from specrunner.report.comparison import IN_A_LOG, Room
from specrunner.report.explanation import headline, repeat_command
from specrunner.report.html_explanation import marked_lines
from specrunner.report.html_graph import pictures
from specrunner.report.html_rows import ITEMS_AT_EACH_END, Row, rows_of
from specrunner.report.html_texts import longest_text, shared_texts
from specrunner.report.lines import cut, ends_of, lines_of, one_line
from specrunner.report.summary import conclusion, tally
from specrunner.result import Run

_SHOWN_AT_ONCE = 200
_ROOM_FOR_FINDINGS = Room(lines=400, width=4000, stretch=1000)


def as_html(run: Run) -> str:
    tests, gates, groups = rows_of(run)
    shared = shared_texts(tests)
    # The first tests have their own room for text, so that thousands of passes do not cut a failure short.
    first, later = tests[:_SHOWN_AT_ONCE], tests[_SHOWN_AT_ONCE:]
    page = _environment(first, shared, _ROOM_FOR_FINDINGS).get_template("page.html")
    longest_shared = longest_text(map(len, shared))
    return page.render(
        run=run,
        tally=tally(run),
        conclusion=conclusion(run),
        tests=tests,
        gates=gates,
        groups=groups,
        at_once=_SHOWN_AT_ONCE,
        later_template=_environment(later, shared, IN_A_LOG).get_template("test.html") if later else None,
        counts=Counter(row.result.label for row in tests),
        tags={tag: number for number, tag in enumerate(sorted({tag for it in run.tests for tag in it.case.tags}))},
        shared_texts={number: _as_lines(text, longest_shared) for text, number in shared.items()},
    )


def _environment(rows: list[Row], shared: dict[str, int], room: Room) -> Environment:
    environment = Environment(
        loader=PackageLoader("specrunner.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    longest = longest_text(length for row in rows for length in row.text_lengths(shared))
    environment.globals.update(shared=shared)
    environment.filters.update(
        text=lambda text: _as_lines(text, longest),
        line=cache(lambda text: one_line(cut(text, trace.LONGEST_TITLE))),
        beginning=lambda text: shorten(lines_of(text[:100])[0], 60),
        name=one_line,
        ends=lambda items: ends_of(items, ITEMS_AT_EACH_END),
        explanation=lambda result: marked_lines(result, room),
        headline=headline,
        command=repeat_command,
        counted=counted,
        milliseconds=trace.milliseconds,
        span=_span,
        pictures=pictures,
    )
    return environment


def _span(steps: Sequence[trace.Step | int]) -> tuple[float, float]:
    timed = [step for step in steps if isinstance(step, trace.Step)]
    return timed[0].start, max(step.end or step.start for step in timed)


def _as_lines(text: str, longest: int) -> str:
    text = cut(text, longest)
    return text if text.isprintable() else "\n".join(lines_of(text))
