"""Lists what an agent's own code sent and did, from the turns of a test."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from specrunner.harness.model.exchange import Request
from specrunner.harness.recording.requests import as_pattern, scope_of
from specrunner.harness.recording.sent import Sent
from specrunner.harness.session import Session
from specrunner.phrasing import as_json, counted
from specrunner.snapshots.entries import Entries, Entry, digest
from specrunner.snapshots.steady import steadied
from specrunner.transcript import HttpRequest, ModelCall, Transcript

Facts = Iterator[tuple[str, str]]
# Branches take turns, so the call that one goes on from need not be the last.
_CALLS_TO_LOOK_BACK = 50


def snapshot_if_new(turns: Sequence[Transcript], session: Session, clock: list[tuple[float, float]]) -> Entries | None:
    """None, if the run is as in the snapshot that the test has."""
    facts = list(_facts_of(turns, session.script.requests)) or [("answer", "")]
    fixed = "\n".join({text for label, text in facts if label.strip() in ("settings", "tool", "output schema")})
    likeliest = None
    for texts in steadied([text for _, text in facts], session.made, session.plan.replay_ignore, clock, fixed):
        entries = tuple(Entry(label, text) for (label, _), text in zip(facts, texts, strict=True))
        if digest(entries) == session.options.snapshot:
            return None
        likeliest = likeliest or entries
    return likeliest


def _facts_of(turns: Sequence[Transcript], requests: Mapping[int, Request]) -> Facts:
    """Each kind of event has its own part, as parallel work gives no steady order between kinds.

    `requests` has that of each model call, by the id() of the call.
    """
    earlier: list[Sent] = []
    for number, turn in enumerate(turns, 1):
        if len(turns) > 1:
            yield "turn", str(number)
        for call in turn.model_calls:
            yield from _model_call(call, Sent.of(requests.get(id(call)) or Request(call), None), earlier)
        for run in (*turn.tool_runs, *turn.inner_runs):
            yield "tool run", f"{run.name} {_sorted_json(run.args)}"
            yield ("  result", run.result or "") if run.error is None else ("  error", run.error)
        for request in turn.requests:
            yield from _http_request(request)
        for search in turn.retrievals:
            yield "search", str(search)
            yield from (("  found", each.content) for each in search.found or ())
        yield from _outcome(turn)


def _model_call(call: ModelCall, sent: Sent, earlier: list[Sent]) -> Facts:
    places = (f"in {'/'.join(call.nodes)}" if call.nodes else "", f"by {call.agent}" if call.agent else "")
    yield "model call", " ".join(filter(None, places))
    before = next((each for each in reversed(earlier[-_CALLS_TO_LOOK_BACK:]) if sent.goes_on_from(each)), None)
    earlier.append(sent)
    if before:
        yield "  as before", f"the settings, the tools and {counted(len(before.messages), 'message')}"
    else:
        settings = (f"{name}: {_sorted_json(value)}" for name, value in sorted(sent.settings.items()))
        yield "  settings", "\n".join([f"model: {sent.model}", *settings])
        for tool in sent.tools:
            yield "  tool", f"{tool['name']}\n{tool['description']}\n{_sorted_json(tool['parameters'], 2)}"
        if sent.format is not None:
            yield "  output schema", _sorted_json(sent.format, 2)
    for speaker, text in sent.messages[len(before.messages) if before else 0 :]:
        role, _, name = speaker.partition(" ")
        yield f"  {re.sub(r'[^a-z]', '', role.lower())} message", f"({name}) {text}" if name else text
    yield from (("  attachment", each) for each in sent.attachments[len(before.attachments) if before else 0 :])


def _http_request(request: HttpRequest) -> Facts:
    pattern = as_pattern(request)
    yield "request", f"{request.method} {pattern['url']}"
    if query := pattern.get("query"):
        yield "  query", _sorted_json(query)
    if headers := scope_of(request):
        yield "  headers", _sorted_json(headers)
    if body := pattern.get("body"):
        try:
            yield "  body", _sorted_json(json.loads(body), 2)
        except (ValueError, RecursionError):
            yield "  body", body


def _outcome(turn: Transcript) -> Facts:
    if turn.nodes:
        steps = groupby(turn.nodes, lambda node: node.step)
        yield "route", ", ".join(" + ".join(node.name for node in step) for _, step in steps)
    yield from (("pause", str(pause)) for pause in turn.pauses)
    yield from (("status", str(response.status)) for response in turn.app_responses)
    shown = {
        "result": turn.result,
        "answer": turn.answer,
        "streamed": turn.streamed if turn.streamed not in ("", turn.answer) else None,
        "structured": None if turn.structured is None else _sorted_json(turn.structured, 2),
        "error": str(turn.error) if turn.error else None,
    }
    yield from ((label, text) for label, text in shown.items() if text is not None)


def _sorted_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(json.loads(as_json(value)), ensure_ascii=False, sort_keys=True, indent=indent)
