"""Drafts checks from a transcript, for init, mutate and freeze."""

import itertools
import math
import re
from collections.abc import Callable
from typing import Any

from specrunner.authoring.phrases import phrase_of, phrases_of
from specrunner.harness.model.when import rarest_node
from specrunner.harness.mutation import texts_in
from specrunner.matchers.data import exactly
from specrunner.transcript import ModelCall, Transcript

_MOST_STATE_KEYS = 3
_MOST_PHRASES = 8
_LONGEST_ROUTE = 12


def loose_checks(seen: Transcript, given: Any) -> dict[str, Any]:
    """What the agent's own code did, and not what the script said."""
    calls = [call for call in seen.whole_model_calls() if not call.is_shared]
    route = [node.name for node in seen.nodes if "/" not in node.name]
    is_own_graph = any(not is_prebuilt(each) for each in route)
    return without_empty(
        sent=[*_instructions(calls, given), *_results_passed_on(seen, calls)],
        executed=[{"name": run.name, "result": run.result} for run in seen.tool_runs if run.result is not None],
        nodes=route if is_own_graph and len(route) <= _LONGEST_ROUTE else None,
        structured=None if seen.structured is None else {"$equals": seen.structured},
        state=state_check(seen.state, given),
        interrupt=bool(seen.pauses),
        answer=text_check(seen.answer) if seen.answer and not seen.pauses and seen.structured is None else None,
    )


def snapshot_checks(seen: Transcript, given: Any) -> dict[str, Any]:
    """A snapshot has no state, and a run may end in a pause only if a check says so."""
    return without_empty(snapshot=True, state=state_check(seen.state, given), interrupt=bool(seen.pauses))


def exact_checks(seen: Transcript, is_stable: Callable[[Any], bool]) -> dict[str, Any]:
    """All that one turn did, to the letter, apart from values that will be different tomorrow."""

    def stable(value: Any) -> Any:
        return exactly(value) if is_stable(value) else None

    checks = without_empty(answer=stable(seen.answer), structured=stable(seen.structured))
    checks["model_calls"] = len(seen.model_calls)
    if seen.tool_calls:
        checks["trajectory"] = [_call(each.name, exactly(each.args)) for each in seen.tool_calls]
    checks["executed"] = [_call(run.name, stable(run.args), stable(run.result)) for run in seen.tool_runs]
    if seen.model_calls:
        first = seen.model_calls[0]
        checks["sent"] = without_empty(call="first", system=stable(first.system)) | {"tools": first.tools}
    if seen.pauses:
        checks["interrupt"] = without_empty(value=stable(seen.pauses[0].value)) or True
    return checks


def is_prebuilt(node: str) -> bool:
    """The nodes of a prebuilt agent and of its middleware are LangChain's business."""
    return bool(re.fullmatch(r"model|agent|tools|__\w+__|.+\.(before|after)_(model|agent)", node.rpartition("/")[2]))


def text_check(text: str, absent_from: str = "") -> Any:
    """A TEXT matcher that this text meets, and `absent_from` does not."""
    phrase = phrase_of(text, absent_from)
    return {"contains": phrase} if phrase and phrase != text else text


def _system_check(call: ModelCall) -> dict[str, Any]:
    return _containing(phrases_of(call.system)) or {"matches": r"\S"}


def without_empty(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _call(name: str, args: Any, result: str | None = None) -> dict[str, Any]:
    return without_empty(name=name, args=args if isinstance(args, dict) else None, result=result)


def _instructions(calls: list[ModelCall], given: Any) -> list[dict[str, Any]]:
    firsts: dict[object, dict[str, Any]] = {}
    for call in calls:
        node = rarest_node(call, calls)
        check: dict[str, Any] = {"node": node, "call": "first"} if node else {"call": "first"}
        if call.system:
            check["system"] = _system_check(call)
        asked = [each for each in texts_in(given) if each in call.prompt]
        own = phrases_of(call.messages[0].content) if call.messages and not call.system else []
        check["prompt"] = _containing(own + [each for each in asked if not any(each in phrase for phrase in own)])
        firsts.setdefault(node, check if call.structured and len(call.tools) < 2 else {**check, "tools": call.tools})
    return [without_empty(**check) for check in firsts.values() if len(check) > 1]


def _containing(phrases: list[str]) -> dict[str, Any] | None:
    """Of a long text, pieces from all over it."""
    spread = phrases[:: math.ceil(len(phrases) / _MOST_PHRASES) or 1]
    return {"contains": spread if len(spread) > 1 else spread[0]} if spread else None


def _results_passed_on(seen: Transcript, calls: list[ModelCall]) -> list[dict[str, Any]]:
    results = dict.fromkeys(run.result for run in seen.tool_runs if run.result and len(run.result) > 2)
    passed = [each for each in results if calls and each in calls[-1].prompt]
    return [{"call": "last", "prompt": _containing(passed)}] if passed else []


def state_check(state: Any, given: Any) -> dict[str, Any]:
    """A few simple values that the run set. A number may be a time or a count of tokens, so none is taken.

    Nor is an object, which is seen as <its repr>.
    """
    if not isinstance(state, dict):
        return {}
    patterns: dict[str, Any] = {}
    for key, value in state.items():
        if isinstance(given, dict) and given.get(key) == value:
            continue
        if isinstance(value, bool):
            patterns[key] = value
        elif isinstance(value, str) and not value.startswith("<") and (phrase := phrase_of(value)):
            patterns[key] = value if phrase == value else {"$contains": phrase}
    return dict(itertools.islice(patterns.items(), _MOST_STATE_KEYS))
