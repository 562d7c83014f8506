"""The breaks that an agent's tests pass through, and what each is called."""

import re
from collections import defaultdict
from collections.abc import Iterator

from specrunner.authoring.checks import is_prebuilt
from specrunner.authoring.phrases import phrase_of
from specrunner.harness.mutation import Mutation, caller_of, latest_turn, without_instructions
from specrunner.transcript import ModelCall, Outline, Transcript

_END = "__end__"
_OF_A_CALL = {
    "blank_prompt": "the system prompt{place} is blank",
    "blank_instructions": "the agent's own words in user messages{place} are lost",
    "drop_history": "earlier turns are not sent to the model{place}",
    "swap_model": "another model is called{place}",
    "drop_setting": "{detail} is not sent to the model{place}",
}
_WORDS = _OF_A_CALL | {
    "withhold_tool": "{target} is not offered to the model",
    "blank_description": "the description of {target} is blank",
    "garble_result": "{target} returns nonsense",
    "raise_in_tool": "{target} raises an error",
    "skip_branch": "the branch from {target} to {detail} is never taken",
    "skip_node": "the node {target} is passed over",
    "skip_guard": "{target} is passed over",
}
_KEYS = {
    "blank_prompt": "system",
    "swap_model": "model",
    "drop_setting": "settings",
    "blank_description": "descriptions",
}
# A library sets these itself when it asks for structured output.
_FOR_STRUCTURE = ("tool_choice", "parallel_tool_calls")
_GUARD = re.compile("(?i)guard|check|valid|moderat|safe|approv|auth|filter|redact|review|verif|polic|limit|screen|gate")


def in_words(mutation: Mutation) -> str:
    target, detail = (
        re.sub(
            r"(?:(.+)/)?__(start|end)__", lambda found: f"the {found[2]}{f' of {found[1]}' if found[1] else ''}", each
        )
        for each in (mutation.target, mutation.detail)
    )
    place = f" in {target}" if target not in ("", "model") else ""
    return _WORDS[mutation.kind].format(target=target, detail=detail, place=place)


def may_notice(checks: str, mutation: Mutation) -> bool:
    """Whether a test's checks, as text, have the key that is made for this break. Such tests are tried first."""
    return any(f"'{key}':" in checks for key in ("snapshot", _KEYS.get(mutation.kind)) if key)


def of_tool(name: str) -> tuple[Mutation, Mutation]:
    return Mutation("garble_result", name), Mutation("raise_in_tool", name)


def is_guard(node: str) -> bool:
    return bool(_GUARD.search(node.rpartition("/")[2]))


def reached(seen: Transcript, given: list[str]) -> list[Mutation]:
    """`given` has the texts that the test typed."""
    calls = list(seen.whole_model_calls())
    wrappings = {each.name for call in calls if call.structured and call.reply for each in call.reply.tool_calls}
    found = [each for call in calls for each in (*_in_call(call, given), *_in_offer(call, wrappings))]
    # A run that raised has no result to spoil.
    ran = sorted({run.name for run in seen.tool_runs if run.result is not None and run.error is None})
    return list(dict.fromkeys((*found, *(each for name in ran for each in of_tool(name)), *_in_nodes(seen))))


def _in_call(call: ModelCall, given: list[str]) -> Iterator[Mutation]:
    caller = caller_of(call)
    if call.system.strip():
        yield Mutation("blank_prompt", caller)
    # A long conversation repeats its start, and the agent's words are there or at its end.
    ends = (*call.messages[:3], *call.messages[3:][-1:])
    pairs = zip(ends, without_instructions(ends, given), strict=True)
    if any(whole != bare and phrase_of(whole.content, absent_from=bare.content) for whole, bare in pairs):
        yield Mutation("blank_instructions", caller)
    if latest_turn(call):
        yield Mutation("drop_history", caller)
    yield Mutation("swap_model", caller)
    for name, value in call.settings.items():
        if value not in (None, [], "auto") and not (call.structured and name in _FOR_STRUCTURE):
            yield Mutation("drop_setting", caller, name)


def _in_offer(call: ModelCall, wrappings: set[str]) -> Iterator[Mutation]:
    for name in call.tools:
        if name not in wrappings:
            yield Mutation("withhold_tool", name)
            yield from [Mutation("blank_description", name)] if call.descriptions.get(name, "").strip() else []


def _in_nodes(seen: Transcript) -> Iterator[Mutation]:
    """A node that asks the model is missed by its script anyway, unless it is a guard with a shared response."""
    asking = {"/".join(call.nodes[:end]) for call in seen.model_calls for end in range(1, len(call.nodes) + 1)}
    # The tasks of the functional API have no edges, and their callers need what they return.
    has_own_edges = {start for start, end in seen.edges if not end.endswith(_END)} | {end for _, end in seen.edges}
    for name in dict.fromkeys(node.name for node in seen.nodes):
        if name in has_own_edges and not is_prebuilt(name) and (name not in asking or is_guard(name)):
            yield Mutation("skip_node", name)


def branches(outline: Outline, taken: set[tuple[str, str]]) -> Iterator[Mutation]:
    """For each way out of a node that the tests reach, and that has several. `taken` has the edges of all tests."""
    ends: dict[str, list[str]] = defaultdict(list)
    for start, end in sorted({*outline.edges, *taken}, key=lambda edge: (not edge[1].endswith(_END), edge)):
        ends[start].append(end)
    for start in sorted({start for start, _ in taken}):
        for end in ends[start]:
            # A route that does not name its targets may have others, which no test has shown.
            is_declared = not outline.edges or (start, end) in outline.edges or end.endswith(_END)
            others = [each for each in ends[start] if each != end] or ([] if is_declared else [_END])
            if others and not (is_prebuilt(start) and is_prebuilt(end)):
                yield Mutation("skip_branch", start, end, others[0])
