"""The breaks that a test's run passes through, each with a check that would notice it there."""

from collections.abc import Iterator
from typing import Any

from specrunner.authoring.checks import system_check, text_check
from specrunner.authoring.phrases import phrase_of
from specrunner.harness.mutation import GARBLED, Mutation, caller_of, latest_turn
from specrunner.transcript import ModelCall, Transcript

Reached = Iterator[tuple[Mutation, dict[str, Any]]]
_WORDS = {
    "blank_prompt": "the system prompt{} is blank",
    "drop_history": "earlier turns are not sent to the model{}",
    "withhold_tool": "{} is not offered to the model",
    "garble_result": "{} returns nonsense",
    "raise_in_tool": "{} raises an error",
}


def in_words(mutation: Mutation) -> str:
    if mutation.kind in ("blank_prompt", "drop_history"):
        return _WORDS[mutation.kind].format(f" in {mutation.target}" if mutation.target not in ("", "model") else "")
    return _WORDS[mutation.kind].format(mutation.target)


def of_tool(name: str) -> tuple[Mutation, Mutation]:
    return Mutation("garble_result", name), Mutation("raise_in_tool", name)


def reached(seen: Transcript, is_tool_test: bool) -> dict[Mutation, dict[str, Any]]:
    found: dict[Mutation, dict[str, Any]] = {}
    for mutation, check in (*_in_requests(seen), *_in_tools(seen, is_tool_test)):
        found.setdefault(mutation, check)
    return found


def _in_requests(seen: Transcript) -> Reached:
    calls = list(seen.whole_model_calls())
    wrappings = {each.name for call in calls if call.structured and call.reply for each in call.reply.tool_calls}
    done: set[object] = set()
    for number, call in enumerate(calls, 1):
        # A long conversation repeats the same request many times, and the first of each kind is enough.
        if (kind := (caller_of(call), call.tools, bool(call.system.strip()), bool(latest_turn(call)))) in done:
            continue
        done.add(kind)
        if call.system.strip():
            system = system_check(call, most_phrases=1)
            yield Mutation("blank_prompt", caller_of(call)), {"sent": [{"call": number, "system": system}]}
        offered = [name for name in call.tools if name not in wrappings]
        for name in offered:
            yield Mutation("withhold_tool", name), {"sent": [{"call": number, "tools": {"include": offered}}]}
        if latest_turn(call):
            yield Mutation("drop_history", caller_of(call)), {"sent": [{"call": number, **_sees_history(call)}]}


def _sees_history(call: ModelCall) -> dict[str, Any]:
    latest = latest_turn(call)
    kept = "\n".join([call.system, *(each.text for each in call.messages[latest:])])
    earlier = (phrase_of(each.content, absent_from=kept) for each in call.messages[:latest])
    phrase = next(filter(None, earlier), None)
    return {"prompt": {"contains": phrase}} if phrase else {"message_count": len(call.messages)}


def _in_tools(seen: Transcript, is_tool_test: bool) -> Reached:
    """A run that raised has no result to spoil."""
    results = {run.name: run.result for run in reversed(seen.tool_runs) if run.result is not None and run.error is None}
    patterns = {name: text_check(results[name], absent_from=GARBLED) for name in sorted(results)}
    runs = [{"name": name, "result": pattern} for name, pattern in patterns.items()]
    for name, pattern in patterns.items():
        check = {"result": pattern} if is_tool_test else {"executed": {"mode": "superset", "tools": runs}}
        yield from ((mutation, check) for mutation in of_tool(name))
