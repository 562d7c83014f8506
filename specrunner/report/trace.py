"""Everything that happened in a test, in order, with timings."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from specrunner.phrasing import as_json, counted, listed
from specrunner.report.lines import Line, cut, ends_of, lines_of, one_line
from specrunner.transcript import (
    HttpRequest,
    Message,
    ModelCall,
    Retrieval,
    ToolRun,
    Transcript,
    common_start,
)

LONGEST_TITLE = 200
_LONGEST_DETAIL = 4000


class Detail(NamedTuple):
    label: str
    text: str
    is_remark: bool = False
    """The text is in the report's own words."""
    again: tuple[int, int, int] | None = None
    """The messages that it stands for: the number of an earlier call, the index of the first, and how many."""


class Step(NamedTuple):
    """It reads as `kind lead title (remark)`. Only the title is the user's text."""

    start: float
    end: float | None
    kind: str
    title: str
    details: Sequence[Detail] = ()
    lead: str = ""
    remark: str = ""
    call: int = 0
    """The number of a model call."""
    sent: Sequence[Detail] = ()
    answer: Sequence[Detail] = ()


class Turn(NamedTuple):
    number: int
    thread: str
    start: float
    first: int
    """The index of its first message."""
    messages: tuple[Message, ...]


def turns_by_thread(seen: Transcript) -> list[Turn]:
    """Empty if the test has only one thread."""
    if len({turn.thread for turn in seen.thread_turns}) < 2:
        return []
    firsts = accumulate((turn.messages for turn in seen.thread_turns), initial=0)
    return [
        Turn(number, turn.thread, turn.start, first, seen.messages[first : first + turn.messages])
        for number, (turn, first) in enumerate(zip(seen.thread_turns, firsts, strict=False), 1)
    ]


def steps_of(seen: Transcript, at_each_end: int | None = None) -> list[Step | int]:
    """A number stands for the steps that are left out."""
    requests: dict[int | None, list[HttpRequest]] = defaultdict(list)
    for request in seen.requests:
        requests[request.tool_run].append(request)
    steps = [
        *(Step(it.start, None, "turn", it.thread, lead=f"{it.number} in thread") for it in turns_by_thread(seen)),
        *(Step(node.start, node.end, "node", node.name) for node in seen.nodes),
        *(_model_call(number, call) for number, call in enumerate(seen.model_calls, 1)),
        *(_tool_run(run, requests[index]) for index, run in enumerate(seen.tool_runs)),
        *(_tool_run(run, [], is_inner=True) for run in seen.inner_runs),
        *map(_search, seen.retrievals),
        *(_request(it, it.start) for it in requests[None] if it.start is not None),
    ]
    shown = ends_of(sorted(steps, key=lambda step: step.start), at_each_end or len(steps))
    sent = dict(_sent(seen.model_calls, {step.call for step in shown if isinstance(step, Step)}))
    return [step._replace(sent=sent[step.call]) if isinstance(step, Step) and step.call else step for step in shown]


def _model_call(number: int, call: ModelCall) -> Step:
    details = [Detail("offered", listed(call.tools, 100))] if call.tools else []
    if call.settings:
        details.append(Detail("settings", ", ".join(f"{key}={as_json(it)}" for key, it in call.settings.items())))
    answer = [Detail("reply", call.reply.text) if call.reply else Detail("error", call.error or "")]
    if call.input_tokens or call.output_tokens:
        answer.append(Detail("tokens", f"{call.input_tokens:,} in, {call.output_tokens:,} out", is_remark=True))
    title = f"{call.model}, by {call.agent}" if call.agent else call.model
    return Step(call.start, call.end, "model", title, details, f"call {number} to", call=number, answer=answer)


def _sent(calls: Sequence[ModelCall], shown: Container[int]) -> Iterator[tuple[int, list[Detail]]]:
    """The messages of each call. A stretch that an earlier call was sent too is only named, or the whole would grow
    with the square of the conversation. Agents that take turns have their own prompts, so it may begin anywhere."""
    whole: dict[int, list[Detail]] = {}
    latest: dict[Detail, tuple[int, int]] = {}
    messages: list[Detail] = []
    for number, call in enumerate(calls, 1):
        messages = messages[: call.repeated] + list(map(_message, call.messages))
        if number not in shown:
            continue
        details, at = [], 0
        while at < len(messages):
            if source := latest.get(messages[at]):
                count = common_start(whole[source[0]][source[1] :], messages[at:])
                details.append(_again(*source, count))
            else:
                count = 1
                details.append(messages[at])
            at += count
        whole[number] = messages
        latest.update({messages[index]: (number, index) for index in reversed(range(len(messages)))})
        yield number, details


def _message(message: Message) -> Detail:
    is_named = message.name and message.role != "tool"
    return Detail(message.role, f"({message.name}) {message.text}" if is_named else message.text)


def _again(call: int, first: int, count: int) -> Detail:
    if count == 1:
        which = f"message {first + 1}"
    else:
        which = f"messages {first + 1} to {first + count}" if first else f"the first {count:,} messages"
    return Detail("again", f"{which} of call {call}", is_remark=True, again=(call, first, count))


def _tool_run(run: ToolRun, requests: list[HttpRequest], is_inner: bool = False) -> Step:
    title = str(run)
    details = [Detail("call", title)] if len(title) > LONGEST_TITLE else []
    details += map(_request_detail, requests)
    details.append(Detail("result", run.result or "") if run.error is None else Detail("error", run.error))
    remarks = (run.mocked and "mocked", is_inner and "inside a tool", requests and counted(len(requests), "request"))
    return Step(run.start, run.end, "tool", title, details, remark=", ".join(each for each in remarks if each))


def _request_detail(request: HttpRequest) -> Detail:
    return Detail("request", f"{request}\n{request.body}".rstrip())


def _request(request: HttpRequest, start: float) -> Step:
    title = f"{request}, by {request.tool}" if request.tool else str(request)
    details = [_request_detail(request)] if request.body or len(title) > LONGEST_TITLE else []
    return Step(start, None, "http", title, details)


def _search(search: Retrieval) -> Step:
    title = str(search)
    details = [Detail("search", title)] if len(title) > LONGEST_TITLE else []
    details += [
        Detail("found", f"{it.content}\n{as_json(it.metadata)}" if it.metadata else it.content) for it in search.found
    ]
    if not search.found:
        details.append(Detail("found", "nothing", True) if search.error is None else Detail("error", search.error))
    return Step(search.start, search.end, "find", title, details, remark="mocked" if search.mocked else "")


def untimed(seen: Transcript) -> list[Detail]:
    """What came out besides the messages, and how the agent stopped. Older results have no time for a request."""
    details = [_request_detail(request) for request in seen.requests if request.start is None]
    for got in seen.app_responses:
        details.append(Detail("response", f"{got.status} to {got.request}\n{got.text}".rstrip()))
        details += [Detail("logged", str(got.raised))] if got.raised and got.raised != seen.error else []
    details += [Detail("paused", str(pause)) for pause in seen.pauses]
    structured = None if seen.structured is None else as_json(seen.structured)
    ends = {"streamed": seen.streamed, "structured": structured, "raised": seen.error, "ended": seen.ended}
    return details + [Detail(label, str(each)) for label, each in ends.items() if each]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def trace_lines(seen: Transcript) -> Iterator[Line]:
    for step in steps_of(seen):
        assert isinstance(step, Step)
        took = "" if step.end is None else milliseconds(step.end - step.start)
        words = [step.lead, one_line(cut(step.title, LONGEST_TITLE)), *(f"({it})" for it in (step.remark, took) if it)]
        text = f"{milliseconds(step.start):>11}  {step.kind:<5} {' '.join(filter(None, words))}"
        yield Line("place" if step.kind in ("node", "turn") else "cause", text)
        yield from _detail_lines([*step.details, *step.sent, *step.answer])
    yield from _detail_lines(untimed(seen))


def _detail_lines(details: list[Detail]) -> Iterator[Line]:
    for detail in details:
        for number, line in enumerate(lines_of(cut(detail.text, _LONGEST_DETAIL))):
            yield Line("plain", f"{'' if number else one_line(detail.label):>22} | {line}")
