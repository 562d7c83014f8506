"""Everything that happened in a test, in order, with timings."""

from collections.abc import Iterator
from typing import NamedTuple

from specrunner.phrasing import counted, listed
from specrunner.report.comparison import Line, cut
from specrunner.report.visible import lines_of, one_line
from specrunner.transcript import ModelCall, NodeRun, ToolRun, Transcript


class Step(NamedTuple):
    start: float
    end: float
    kind: str
    title: str
    details: list[tuple[str, str]]


def steps_of(seen: Transcript) -> list[Step]:
    steps = [*map(_node, seen.nodes), *map(_model_call, seen.model_calls), *map(_tool_run, seen.tool_runs)]
    return sorted(steps, key=lambda step: step.start)


def _node(node: NodeRun) -> Step:
    return Step(node.start, node.end, "node", node.name, [])


def _model_call(call: ModelCall) -> Step:
    details = [("offered", listed(call.tools, 100))] if call.tools else []
    details += (
        [("sent", f"the first {counted(call.repeated, 'message')} of the call before, then:")] if call.repeated else []
    )
    details += [(message.role, message.text) for message in call.messages]
    details.append(("reply", call.reply.text) if call.reply else ("error", call.error or ""))
    return Step(call.start, call.end, "model", call.model, details)


def _tool_run(run: ToolRun) -> Step:
    outcome = ("result", run.result or "") if run.error is None else ("error", run.error)
    return Step(run.start, run.end, "tool", f"{run}{' (mocked)' * run.mocked}", [outcome])


def trace_lines(seen: Transcript) -> Iterator[Line]:
    for step in steps_of(seen):
        timing = f"{step.start * 1000:8.1f} ms  {step.kind:<5} {one_line(cut(step.title, 300))} ({(step.end - step.start) * 1000:.1f} ms)"
        yield Line("place" if step.kind == "node" else "cause", timing)
        for label, text in step.details:
            for number, line in enumerate(lines_of(cut(text, 4000))):
                yield Line("plain", f"{'' if number else label:>22} | {line}")
    yield from (Line("plain", f"{'request':>22} | {one_line(cut(str(request)))}") for request in seen.requests)
