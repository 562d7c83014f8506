"""One explanation of a result, cause first, which every report shows."""

from collections.abc import Iterator

from specrunner.phrasing import counted
from specrunner.report.comparison import compare
from specrunner.report.lines import BLANK, Line, cut, lines_of, one_line, width
from specrunner.result import Finding, Result
from specrunner.source import Place
from specrunner.transcript import Message, Transcript

_MOST_FINDINGS = 200
_MESSAGES_AT_EACH_END = 12
_WIDEST_EXCERPT = 160


def headline(result: Result) -> str:
    return one_line(cut(result.findings[0].cause if result.findings else result.note, 300))


def explain(result: Result, conversation: bool = True) -> list[Line]:
    lines: list[Line] = []
    aftermath = [finding for finding in result.findings if finding.kind == "aftermath"]
    causes = [finding for finding in result.findings if finding.kind != "aftermath"]
    for finding in causes[:_MOST_FINDINGS]:
        lines += [*explain_finding(finding), BLANK]
    if len(causes) > _MOST_FINDINGS:
        lines += [Line("dim", f"... and {len(causes) - _MOST_FINDINGS:,} more"), BLANK]
    if aftermath:
        lines.append(Line("dim", "The run was stopped there. Up to then, these checks did not hold:"))
        lines += [
            *(Line("dim", one_line(f"{each.place}  {cut(each.cause, 300)}")) for each in aftermath[:_MOST_FINDINGS]),
            BLANK,
        ]
    if result.case.row:
        lines += [Line("place", f"the row: {one_line(result.case.row)}"), BLANK]
    if result.verdicts:
        lines += [*verdict_lines(result), BLANK]
    if conversation and result.transcript and (said := list(_conversation(result.transcript))):
        lines += [*said, BLANK]
    if result.note:
        lines += [Line("dim", one_line(result.note)), BLANK]
    if result.case.parent:
        is_live = result.metrics is not None and result.metrics.model_source == "live"
        lines.append(Line("dim", f"repeat with: {result.case.command(*['--live'] * is_live)}"))
    return lines[:-1] if lines and lines[-1] == BLANK else lines


def explain_finding(finding: Finding) -> Iterator[Line]:
    first, *rest = lines_of(cut(finding.cause, 4000))
    yield Line("cause", first)
    yield from (Line("plain", f"| {line}") for line in rest)
    if finding.place:
        yield from _excerpt(finding.place)
    yield from compare(finding.expected, finding.actual)
    if finding.frames:
        yield Line("dim", "In the agent's code, innermost last:")
    for frame in finding.frames:
        yield Line("place", one_line(f"{frame.file}:{frame.line} in {frame.function}"))
        yield from [Line("code", f"    {one_line(cut(frame.code, 200))}")] if frame.code else []
    yield from (Line("hint", f"hint: {line}") for line in lines_of(cut(finding.hint, 4000)) if line)


def _excerpt(place: Place) -> Iterator[Line]:
    yield Line("place", one_line(str(place)))
    if not place.text:
        return
    column = place.column - 1
    start = column - 60 if column > _WIDEST_EXCERPT - 40 else 0
    end = start + _WIDEST_EXCERPT
    parts = (
        place.text[start:column],
        place.text[column : min(column + place.width, end)],
        place.text[column + place.width : end],
    )
    before, marked, after = (one_line(part).replace("\t", "    ") for part in parts)
    before = "..." * bool(start) + before
    yield Line("code", f"{place.line} | {before}{marked}{after}{'...' * (len(place.text) > end)}")
    yield Line("caret", f"{' ' * len(str(place.line))} | {' ' * width(before)}{'^' * max(width(marked), 1)}")


def verdict_lines(result: Result) -> Iterator[Line]:
    for verdict in result.verdicts:
        said = f"judge: {'met' if verdict.met else 'NOT met'}: {verdict.criterion}. {cut(verdict.reason, 1000)}"
        yield Line("plain", one_line(said))


def _conversation(seen: Transcript) -> Iterator[Line]:
    """The conversation and, where that is not all that happened, the other model calls and tool runs."""
    yield from _ends([_said(number, message) for number, message in enumerate(seen.messages, 1)], "message")
    shown = {message.text for message in seen.messages}
    events = [
        (
            call.start,
            f"model{' in ' * bool(call.nodes)}{'/'.join(call.nodes)}: {call.reply.text if call.reply else call.error}",
        )
        for call in seen.model_calls
        if (call.reply.text not in shown if call.reply else call.error != "no response")
    ]
    events += [
        (run.start, f"{run} {'gave' if run.error is None else 'raised'} {run.error or run.result}")
        for run in seen.tool_runs
        if run.result not in shown
    ]
    if events and seen.messages:
        yield Line("dim", "Outside the conversation:")
    yield from _ends([Line("plain", f"- {one_line(cut(text, 300))}") for _, text in sorted(events)], "step")


def _said(number: int, message: Message) -> Line:
    text = " ".join(filter(None, [message.content, ", ".join(map(str, message.tool_calls))]))
    return Line(
        "plain", f"{number} {message.role:<10} {'(error) ' * (message.status == 'error')}{one_line(cut(text, 300))}"
    )


def _ends(lines: list[Line], noun: str) -> list[Line]:
    if len(lines) <= 2 * _MESSAGES_AT_EACH_END + 1:
        return lines
    gap = Line("dim", f"... {counted(len(lines) - 2 * _MESSAGES_AT_EACH_END, noun)} left out ...")
    return [*lines[:_MESSAGES_AT_EACH_END], gap, *lines[-_MESSAGES_AT_EACH_END:]]
