"""Everything that happened in a test, in order, with timings."""

from collections.abc import Iterator
from typing import NamedTuple

from specrunner.phrasing import as_json, counted, listed
from specrunner.report.lines import Line, cut, lines_of, one_line
from specrunner.transcript import ModelCall, Retrieval, ToolRun, Transcript

Detail = tuple[str, str]
"""A label and its text."""
LONGEST_TITLE = 200
_LONGEST_DETAIL = 4000


class Step(NamedTuple):
    start: float
    end: float
    kind: str
    title: str
    details: list[Detail]


def steps_of(seen: Transcript) -> list[Step]:
    calls = (_model_call(number, call) for number, call in enumerate(seen.model_calls, 1))
    nodes = (Step(node.start, node.end, "node", node.name, []) for node in seen.nodes)
    steps = [*nodes, *calls, *map(_tool_run, seen.tool_runs), *map(_search, seen.retrievals)]
    return sorted(steps, key=lambda step: step.start)


def _model_call(number: int, call: ModelCall) -> Step:
    details = [("offered", listed(call.tools, 100))] if call.tools else []
    if call.repeated:
        # Named by number: with parallel branches, it need not be the call just above.
        details.append(("again", f"the first {counted(call.repeated, 'message')} of call {number - 1}"))
    details += [(message.role, message.text) for message in call.messages]
    details.append(("reply", call.reply.text) if call.reply else ("error", call.error or ""))
    if call.input_tokens or call.output_tokens:
        details.append(("tokens", f"{call.input_tokens:,} in, {call.output_tokens:,} out"))
    return Step(call.start, call.end, "model", f"call {number} to {call.model}", details)


def _tool_run(run: ToolRun) -> Step:
    title = f"{run} (mocked)" if run.mocked else str(run)
    details = [("call", str(run))] if len(title) > LONGEST_TITLE else []
    details.append(("result", run.result or "") if run.error is None else ("error", run.error))
    return Step(run.start, run.end, "tool", title, details)


def _search(search: Retrieval) -> Step:
    title = f"{search} (mocked)" if search.mocked else str(search)
    details = [("search", str(search))] if len(title) > LONGEST_TITLE else []
    details += [
        ("found", f"{it.content}\n{as_json(it.metadata)}" if it.metadata else it.content) for it in search.found
    ]
    if not search.found:
        details.append(("found", "nothing") if search.error is None else ("error", search.error))
    return Step(search.start, search.end, "find", title, details)


def untimed(seen: Transcript) -> list[Detail]:
    """The requests that the agent made, and how it stopped."""
    details = [("request", str(request)) for request in seen.requests]
    details += [("response", f"{it.status} to {it.request}\n{it.text}".rstrip()) for it in seen.app_responses]
    details += [("paused", str(pause)) for pause in seen.pauses]
    return details + [(label, str(each)) for label, each in (("raised", seen.error), ("ended", seen.ended)) if each]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def trace_lines(seen: Transcript) -> Iterator[Line]:
    for step in steps_of(seen):
        title, took = one_line(cut(step.title, LONGEST_TITLE)), milliseconds(step.end - step.start)
        text = f"{milliseconds(step.start):>11}  {step.kind:<5} {title} ({took})"
        yield Line("place" if step.kind == "node" else "cause", text)
        yield from _detail_lines(step.details)
    yield from _detail_lines(untimed(seen))


def _detail_lines(details: list[Detail]) -> Iterator[Line]:
    for label, text in details:
        for number, line in enumerate(lines_of(cut(text, _LONGEST_DETAIL))):
            yield Line("plain", f"{'' if number else one_line(label):>22} | {line}")
