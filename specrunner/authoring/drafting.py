"""Turns what a probe saw into a test that does the same from a script."""

import itertools
import json
import math
import re
from contextlib import suppress
from typing import Any

from specrunner.authoring.spec_text import phrase_of, phrases_of, text_check
from specrunner.transcript import ModelCall, Transcript

_MOST_STATE_KEYS = 3
_MOST_PHRASES = 8
_LONGEST_ROUTE = 12


def responses(seen: Transcript) -> list[Any]:
    calls = [call for call in seen.model_calls if call.reply]
    places = {call.nodes for call in calls}
    return [_response(call, places) for call in calls]


def _response(call: ModelCall, places: set[tuple[str, ...]]) -> Any:
    assert call.reply
    said: dict[str, Any] = {"text": call.reply.content}
    if call.structured:
        said = {"structured": call.reply.tool_calls[0].args}
    elif call.reply.tool_calls:
        said = {"tool_calls": [{"name": each.name, "args": each.args} for each in call.reply.tool_calls]}
    elif call.reply.content.startswith(("{", "[")):
        with suppress(ValueError):
            said = {"structured": json.loads(call.reply.content)}
    if node := _own_node(call, places):
        return {"when": {"node": node}, **said}
    return said.get("text", said)


def _own_node(call: ModelCall, places: set[tuple[str, ...]]) -> str | None:
    """The node that best tells this call from those made elsewhere."""
    return (
        min(call.nodes, key=lambda node: sum(node in each for each in places))
        if len(places) > 1 and call.nodes
        else None
    )


def checks(seen: Transcript, given: Any, prompts: bool) -> dict[str, Any]:
    """What the agent's own code did, and not what the script said. `prompts` adds each caller's instructions."""
    calls = list(seen.whole_model_calls())
    route = [node.name for node in seen.nodes if "/" not in node.name]
    # The nodes of a prebuilt agent and of its middleware are LangChain's business.
    is_own_graph = any(not re.fullmatch(r"model|agent|tools|.+\.(before|after)_(model|agent)", each) for each in route)
    found = {
        "sent": [*(_instructions(calls, given) if prompts else ()), *_results_passed_on(seen, calls)],
        "executed": [{"name": run.name, "result": run.result} for run in seen.tool_runs if run.result is not None],
        "nodes": route if is_own_graph and len(route) <= _LONGEST_ROUTE else None,
        "structured": {"$equals": seen.structured} if seen.structured is not None else None,
        "state": _state(seen.state, given),
        "interrupt": bool(seen.pauses),
        "answer": seen.answer and not seen.pauses and seen.structured is None and text_check(seen.answer),
    }
    return {name: check for name, check in found.items() if check}


def _instructions(calls: list[ModelCall], given: Any) -> list[dict[str, Any]]:
    places = {call.nodes for call in calls}
    firsts: dict[object, dict[str, Any]] = {}
    for call in calls:
        node = _own_node(call, places)
        check: dict[str, Any] = {"node": node, "call": "first"} if node else {"call": "first"}
        if call.system:
            check["system"] = _containing(phrases_of(call.system)) or {"matches": r"\S"}
        asked = [each for each in _texts_in(given) if each in call.prompt]
        own = phrases_of(call.messages[0].content) if call.messages and not call.system else []
        check["prompt"] = _containing(own + [each for each in asked if not any(each in phrase for phrase in own)])
        firsts.setdefault(node, check if call.structured and len(call.tools) < 2 else {**check, "tools": call.tools})
    return [{key: each for key, each in check.items() if each} for check in firsts.values() if len(check) > 1]


def _containing(phrases: list[str]) -> dict[str, Any] | None:
    """Of a long text, pieces from all over it."""
    spread = phrases[:: math.ceil(len(phrases) / _MOST_PHRASES) or 1]
    return {"contains": spread if len(spread) > 1 else spread[0]} if spread else None


def _texts_in(given: Any) -> list[str]:
    if isinstance(given, dict | list):
        parts = [each for key, each in given.items() if key != "role"] if isinstance(given, dict) else given
        return list(itertools.chain.from_iterable(map(_texts_in, parts)))
    return [given] if isinstance(given, str) else []


def _results_passed_on(seen: Transcript, calls: list[ModelCall]) -> list[dict[str, Any]]:
    results = dict.fromkeys(run.result for run in seen.tool_runs if run.result and len(run.result) > 2)
    passed = [each for each in results if calls and each in calls[-1].prompt]
    return [{"call": "last", "prompt": _containing(passed)}] if passed else []


def _state(state: Any, given: Any) -> dict[str, Any]:
    """A few simple values that the run set. A number may be a time or a count of tokens, so none is taken.

    Nor is an object, which is seen as <its repr>.
    """
    patterns: dict[str, Any] = {}
    for key, value in state.items() if isinstance(state, dict) else ():
        if isinstance(given, dict) and given.get(key) == value:
            continue
        if isinstance(value, bool):
            patterns[key] = value
        elif isinstance(value, str) and not value.startswith("<") and (phrase := phrase_of(value)):
            patterns[key] = value if phrase == value else {"$contains": phrase}
    return dict(itertools.islice(patterns.items(), _MOST_STATE_KEYS))
