"""The checks that would tell a test's run from the same run with a break, the most telling first."""

import re
from collections.abc import Iterator
from typing import Any

from specrunner.authoring.checks import state_check, text_check
from specrunner.authoring.phrases import phrase_of
from specrunner.harness.mutation import GARBLED
from specrunner.matchers.call import is_in_node
from specrunner.matchers.data import exactly
from specrunner.transcript import ModelCall, Transcript

Checks = Iterator[dict[str, Any]]
_LONGEST_ROUTE = 12


def telling_apart(good: Transcript, broken: Transcript) -> Checks:
    yield from _of_route(good, broken)
    if good.result is not None and good.result != broken.result:
        yield {"result": text_check(good.result, broken.result or "")}
    yield from _of_tool_runs(good, broken)
    calls = list(good.whole_model_calls())
    for call, other in zip(calls, broken.whole_model_calls(), strict=False):
        if (checks := list(_of_call(call, other))) and (which := _which(call, calls)):
            yield from ({"sent": [which | check]} for check in checks)
    if bool(good.pauses) != bool(broken.pauses):
        yield {"interrupt": bool(good.pauses)}
    yield from ({"state": {key: each}} for key, each in _of_state(good.state, broken.state).items())
    if good.answer and good.answer != broken.answer:
        yield {"answer": text_check(good.answer, broken.answer or "")}
    if good.structured is not None and good.structured != broken.structured:
        yield {"structured": exactly(good.structured)}
    if (count := len([call for call in calls if not call.is_shared])) != len(broken.model_calls):
        yield from [{"model_calls": count}] if len(calls) != len(broken.model_calls) else []
    if list(map(str, good.requests)) != list(map(str, broken.requests)):
        yield {"http": [{"method": each.method, "url": each.url} for each in good.requests]}


def _of_route(good: Transcript, broken: Transcript) -> Checks:
    ours, theirs = ([node.name for node in each.nodes] for each in (good, broken))
    if ours == theirs:
        return
    differing = [name for name in dict.fromkeys(ours + theirs) if ours.count(name) != theirs.count(name)]
    if len(ours) <= _LONGEST_ROUTE and not any("/" in name for name in differing):
        yield {"nodes": [name for name in ours if "/" not in name]}
    if differing:
        yield {"nodes": {"counts": {name: ours.count(name) for name in differing[:3]}}}


def _of_tool_runs(good: Transcript, broken: Transcript) -> Checks:
    ours, theirs = ([(run.name, run.result) for run in each.tool_runs] for each in (good, broken))
    results = {name: result for name, result in reversed(ours) if result is not None}
    if ours != theirs and results:
        runs = [{"name": name, "result": text_check(results[name], absent_from=GARBLED)} for name in sorted(results)]
        yield {"executed": {"mode": "superset", "tools": runs}}
    if len(ours) != len(theirs):
        yield {"executed": [name for name, _ in ours]}


def _which(call: ModelCall, calls: list[ModelCall]) -> dict[str, Any]:
    """`sent` does not count a call that a shared response answers, unless it names its node."""
    node = call.nodes[-1] if call.is_shared and call.nodes else None
    counted = [each for each in calls if (is_in_node(each, node) if node else not each.is_shared)]
    number = next((number for number, each in enumerate(counted, 1) if each is call), None)
    return {} if number is None else {"node": node, "call": number} if node else {"call": number}


def _of_call(call: ModelCall, other: ModelCall) -> Checks:
    if call.system != other.system:
        yield from ({"system": each} for each in _of_text(call.system, other.system))
    elif call.messages != other.messages:
        yield from ({"prompt": each} for each in _of_text(call.prompt, other.prompt))
    if len(call.messages) != len(other.messages):
        yield {"message_count": len(call.messages)}
    if call.model != other.model:
        yield {"model": call.model}
    if set(call.tools) != set(other.tools):
        yield {"tools": {"include": list(call.tools)} if set(call.tools) - set(other.tools) else list(call.tools)}
    for name in {**call.settings, **other.settings}:
        if call.settings.get(name) != other.settings.get(name):
            yield {"settings": {name: call.settings.get(name)}}
    for name, text in call.descriptions.items():
        yield from ({"descriptions": {name: each}} for each in _of_text(text, other.descriptions.get(name, text)))


def _of_text(ours: str, theirs: str) -> Checks:
    if ours == theirs:
        return
    if phrase := phrase_of(ours, absent_from=theirs):
        yield {"contains": phrase}
    for operator, one, other in (("contains", ours, theirs), ("not_contains", theirs, ours)):
        words = (word for word in re.findall(r"[^\s\"'\\{}]{2,60}", one) if word not in other)
        yield from [{operator: word}] if (word := next(words, None)) else []


def _of_state(ours: Any, theirs: Any) -> dict[str, Any]:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return {}
    changed = {key: value for key, value in ours.items() if value != theirs.get(key) and key != "messages"}
    short = {key: exactly(value) for key, value in changed.items() if len(str(value)) < 80}
    return short | state_check(changed, None)
