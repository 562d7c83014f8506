"""The tool calls and tool messages of an agent that does not return them, as its model's requests show them."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from specrunner.harness import session
from specrunner.harness.keys import Key
from specrunner.harness.model.responses import schema_violation
from specrunner.transcript import Message, ToolCall, ToolRun


@dataclass
class _Heard:
    """The replies of one turn that asked for tools."""

    replies: list[tuple[Key, Message, dict[int, Message]]] = field(default_factory=list)
    """Each with the results that were sent back, by the place of their call."""
    waiting: dict[str, list[tuple[int, dict[int, Message]]]] = field(default_factory=dict)
    """The calls that have no result yet, by id and by name: Gemini pairs them by name."""


def _heard() -> _Heard:
    heard: _Heard = session.current().adapter_cache.setdefault(_Heard, _Heard())
    return heard


def note_reply(key: Key, reply: Message) -> None:
    heard, results = _heard(), dict[int, Message]()
    heard.replies.append((key, reply, results))
    for index, call in enumerate(reply.tool_calls):
        for each in (call.id, call.name):
            heard.waiting.setdefault(each, []).append((index, results))


def note_request(messages: Sequence[Message], result_ids: Mapping[int, str], pairs_by_name: bool) -> None:
    waiting = _heard().waiting
    asking = max((index for index, each in enumerate(messages) if each.tool_calls), default=0) if pairs_by_name else 0
    for place, call_id in result_ids.items():
        # Names come again, so only the results after the latest call are new.
        if place > asking and (calls := waiting.get(call_id)):
            index, results = calls.pop(0)
            results[index] = messages[place]


def of_turn() -> list[Message]:
    """Each reply that asked for tools, and then its results. It is asked once, at the end of a turn."""
    heard = session.running.adapter_cache.pop(_Heard, None) if session.running else None
    if not heard:
        return []
    made, outcomes = [], Outcomes()
    for _, reply, results in sorted(heard.replies, key=lambda each: each[0]):
        made.append(reply)
        for index, sent in sorted(results.items()):
            call = reply.tool_calls[index]
            made.append(outcomes.message(call, sent.content, sent.status == "error" or _is_invalid(call)))
    return made


def _is_invalid(call: ToolCall) -> bool:
    tool = session.current().log.offered.get(call.name)
    return tool is None or schema_violation(call.args, tool.parameters, "") is not None


class Outcomes:
    """Tells from the tool runs of this turn how each call went, as few protocols have a word for it."""

    def __init__(self) -> None:
        self._runs: dict[str, deque[ToolRun]] = {}
        for _, run in sorted(session.current().log.events, key=lambda event: event[0]):
            if isinstance(run, ToolRun):
                self._runs.setdefault(run.name, deque()).append(run)

    def message(self, call: ToolCall, content: str, may_be_refused: bool) -> Message:
        """A call that `may_be_refused` has failed, unless a run with its arguments went well."""
        runs = self._runs.get(call.name, deque())
        run = next((each for each in runs if each.args == call.args), None if may_be_refused or not runs else runs[0])
        if run:
            runs.remove(run)
        has_failed = run.error is not None if run else may_be_refused
        return Message("tool", content, call.name, status="error" if has_failed else "success")
