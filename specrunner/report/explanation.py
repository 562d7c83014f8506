"""One explanation of a result, cause first, which every report shows."""

import os
from collections.abc import Iterator
from dataclasses import replace

from specrunner.phrasing import counted, listed, quoted
from specrunner.report.comparison import IN_A_LOG, Room, compare
from specrunner.report.lines import BLANK, Line, cut, ends_of, labelled, lines_of, one_line, width
from specrunner.report.trace import turns_by_thread
from specrunner.result import Finding, Result
from specrunner.source import Place
from specrunner.transcript import NO_RESPONSE, Message, Transcript

_MOST_FINDINGS = 200
_MESSAGES_AT_EACH_END = 12
_WIDEST_EXCERPT = 160


def headline(result: Result) -> str:
    said = result.findings[0].cause if result.findings else result.note
    return one_line(cut(f"{result.note} ({said})" if result.is_known_bug else said, 300))


def without_repeated_changes(result: Result, shown: dict[str, str]) -> Result:
    """A change that an earlier test has shown is only named. `shown` has that test for each, and gains this one's."""

    def brief(finding: Finding) -> Finding:
        if not finding.change or (first := shown.setdefault(finding.change, result.case.id)) == result.case.id:
            return finding
        return replace(finding, cause=f"{finding.cause}, as shown for {first}", expected=None, actual=None, hint="")

    has_changes = any(finding.change for finding in result.findings)
    return replace(result, findings=tuple(map(brief, result.findings))) if has_changes else result


def explain(result: Result, conversation: bool = True) -> list[Line]:
    lines = explain_findings(result)
    if result.verdicts:
        lines += [*verdict_lines(result), BLANK]
    if conversation and result.transcript and (said := list(_conversation(result.transcript))):
        lines += [*said, BLANK]
    if result.note:
        lines += [Line("dim", one_line(result.note)), BLANK]
    return [*lines, Line("dim", f"repeat with: {repeat_command(result)}")] if result.case.parent else lines[:-1]


def repeat_command(result: Result) -> str:
    return result.case.command(*(["--live"] if result.metrics and result.metrics.model_source == "live" else []))


def explain_findings(result: Result, room: Room = IN_A_LOG) -> list[Line]:
    """Each part ends with a blank line."""
    lines: list[Line] = []
    aftermath = [finding for finding in result.findings if finding.kind == "aftermath"]
    causes = [finding for finding in result.findings if finding.kind != "aftermath"]
    for finding in causes[:_MOST_FINDINGS]:
        lines += [*explain_finding(finding, room), BLANK]
    if len(causes) > _MOST_FINDINGS:
        lines += [Line("dim", f"... and {len(causes) - _MOST_FINDINGS:,} more"), BLANK]
    if aftermath:
        lines.append(labelled("dim", "The run was stopped there. Up to then, these checks did not pass:"))
        lines += [Line("dim", one_line(f"{each.place}  {cut(each.cause, 300)}")) for each in aftermath[:_MOST_FINDINGS]]
        lines.append(BLANK)
    if result.case.row:
        lines += [labelled("place", "the row: ", one_line(result.case.row)), BLANK]
    return lines


def explain_finding(finding: Finding, room: Room = IN_A_LOG) -> Iterator[Line]:
    first, *rest = lines_of(cut(finding.cause, 4000))
    yield Line("cause", first)
    yield from (Line("plain", f"| {line}") for line in rest)
    if finding.place:
        yield from _excerpt(finding.place)
    yield from compare(finding.expected, finding.actual, room, bool(finding.change))
    if finding.frames:
        yield labelled("dim", "In the agent's code, innermost last:")
    for frame in finding.frames:
        yield Line("place", one_line(f"{frame.file}:{frame.line} in {frame.function}"))
        if frame.code:
            yield Line("code", f"    {one_line(cut(frame.code, 200))}")
    yield from (labelled("hint", "hint: ", line) for line in lines_of(cut(finding.hint, 4000)) if line)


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
    before = f"...{before}" if start else before
    yield Line("code", f"{place.line} | {before}{marked}{after}{'...' if len(place.text) > end else ''}")
    yield Line("caret", f"{' ' * len(str(place.line))} | {' ' * width(before)}{'^' * max(width(marked), 1)}")


def verdict_lines(result: Result) -> Iterator[Line]:
    for verdict in result.verdicts:
        said = f"judge: {'met' if verdict.met else 'NOT met'}: {verdict.criterion}. {cut(verdict.reason, 1000)}"
        yield Line("plain", one_line(said))


def _conversation(seen: Transcript) -> Iterator[Line]:
    """The conversation and, where that is not all that happened, the other model calls, tool runs and searches."""
    said = [_said(number, message) for number, message in enumerate(seen.messages, 1)]
    threads = {turn.first: turn.thread for turn in turns_by_thread(seen)}
    for first, thread in reversed(threads.items()):
        said.insert(first, Line("dim", one_line(f"In thread {thread}:")))
    yield from _ends(said, "line" if threads else "message")
    for got in seen.app_responses:
        if got.raised and got.status < 400 and got.raised != seen.error:
            where = "".join(f", in {os.path.basename(it.file)}:{it.line}" for it in got.raised.frames[-1:])
            yield Line("plain", one_line(f"During {got.request} the app logged {cut(str(got.raised), 300)}{where}"))
    shown = {message.text for message in seen.messages}
    events = []
    for call in seen.model_calls:
        is_new = call.reply.text not in shown if call.reply else call.error != NO_RESPONSE
        if is_new:
            who = f"model in {'/'.join(call.nodes)}" if call.nodes else "model"
            events.append((call.start, f"{who}: {call.reply.text if call.reply else call.error}"))
    for run in seen.tool_runs:
        if run.result not in shown:
            events.append((run.start, f"{run} {'gave' if run.error is None else 'raised'} {run.error or run.result}"))
    for search in seen.retrievals:
        found = listed(quoted(each.content) for each in search.found) if search.found else "nothing"
        events.append((search.start, f"{search} {f'raised {search.error}' if search.error else f'found {found}'}"))
    if events and seen.messages:
        yield Line("dim", "Outside the conversation:")
    yield from _ends([Line("plain", f"- {one_line(cut(text, 300))}") for _, text in sorted(events)], "step")


def _said(number: int, message: Message) -> Line:
    text = " ".join(filter(None, [message.content, ", ".join(map(str, message.tool_calls))]))
    status = "(error) " if message.status == "error" else ""
    return Line("plain", f"{number} {message.role:<10} {status}{one_line(cut(text, 300))}")


def _ends(lines: list[Line], noun: str) -> Iterator[Line]:
    for each in ends_of(lines, _MESSAGES_AT_EACH_END):
        yield Line("dim", f"... {counted(each, noun)} left out ...") if isinstance(each, int) else each
