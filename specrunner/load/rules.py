"""Rules that tie one key of a test to another."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from specrunner.checks import TOOL_TEST_CHECKS, applies
from specrunner.load.error_messages import meant
from specrunner.phrasing import listed, suggestion
from specrunner.spec.real_models import BUILT_IN_PERSONAS
from specrunner.spec.test import AS_TYPED, INHERITED, TestSpec
from specrunner.tree import KEY, KeyPath, Map, plain

Placed = list[tuple[KeyPath, dict[str, Any]]]
_KEYS = frozenset((*TestSpec.model_fields, *map(str, AS_TYPED)))


class Violation(NamedTuple):
    """A rule that a test breaks."""

    cause: str
    at: KeyPath = ("name",)
    hint: str = ""
    lacks: str = ""
    """The key whose absence is the cause."""


_NO_CHECK = Violation("this test has no check, so it could not fail", lacks="expect")
NO_AGENT = Violation(
    "this test has no agent", hint="Set it at the top of the file: agent: ../app/graph.py:graph", lacks="agent"
)


def violations(test: Map) -> Iterator[Violation]:
    """Reads the tree, not the model, so that these are reported along with any other error."""
    turns: Placed = [
        (("turns", index), turn) for index, turn in enumerate(_part(test, "turns", list)) if isinstance(turn, dict)
    ]
    own: Placed = [
        ((*at, "expect"), _part(holder, "expect", dict)) for at, holder in [((), test), *turns] if "expect" in holder
    ]
    inherited: Placed = [
        ((INHERITED, i), each) for i, each in enumerate(test.get(INHERITED, ())) if isinstance(each, dict)
    ]
    if isinstance(name := test.get("name"), str) and name.isspace():
        yield Violation("the name is blank")
    found = _of_a_tool_test(test, own, inherited) if "tool" in test else _of_a_conversation(test, turns, own, inherited)
    holders = [test, *(turn for _, turn in turns)]
    for violation in found:
        # A misspelt or misplaced key has its own message, which says more.
        if not any(meant(key, _KEYS) == violation.lacks for holder in holders for key in holder.keys() - _KEYS):
            yield violation


def _part(holder: dict[str, Any], key: str, kind: type) -> Any:
    return value if isinstance(value := holder.get(key), kind) else kind()


def _inherits_a_check(test: Map, inherited: Placed) -> bool:
    kind = "tool" in test, "user" in test, plain(test.get("live")) is True
    return any(applies(name, *kind) for _, expect in inherited for name in expect)


def _of_a_tool_test(test: Map, own: Placed, inherited: Placed) -> Iterator[Violation]:
    for key in ("input", "turns", "user", "responses", "stream", "live", "request"):
        if key in test:
            yield Violation(f"{key} is not allowed beside tool, which calls one tool with no model", (key, KEY))
    for at, expect in own:
        for name in expect.keys() - TOOL_TEST_CHECKS:
            cause = f"a tool test cannot check {name}"
            yield Violation(cause, (*at, name, KEY), f"Its checks: {listed(TOOL_TEST_CHECKS)}.")
    if not own and not _inherits_a_check(test, inherited):
        yield _NO_CHECK._replace(hint="Add expect, with result or error.")


def _of_a_conversation(test: Map, turns: Placed, own: Placed, inherited: Placed) -> Iterator[Violation]:
    if not test.keys() & {"input", "turns", "user", "request"}:
        yield Violation("this test has no input, turns, user or tool", lacks="input")
    elif "agent" not in test:
        yield NO_AGENT
    if "input" in test and "turns" in test:
        yield Violation("input is not allowed beside turns", ("input", KEY), "Make it the first turn.")
    if "args" in test:
        yield Violation("args belongs with tool", ("args", KEY))
    if not own and "user" not in test and not _inherits_a_check(test, inherited):
        yield _NO_CHECK._replace(hint="Add expect, with a check such as answer.")
    if turns and "input" not in turns[0][1] and turns[0][1].keys() & {"resume", "resume_each"}:
        yield Violation("the first turn has nothing to resume", turns[0][0], "Start with a turn that has input.")
    is_served = bool(_part(test, "agent", dict).keys() & {"app", "url", "request", "answer"})
    for at, holder in [((), test), *turns]:
        if "request" in holder and "agent" in test and not is_served:
            yield Violation("request is for an agent with app or url", (*at, "request", KEY))
        if "call" in holder and "agent" in test and "build" not in _part(test, "agent", dict):
            yield Violation("call is for an agent with build", (*at, "call", KEY))
        if "responses" in holder and plain(test.get("live")) is True:
            yield Violation("a live test has no script: the agent's own model answers", (*at, "responses", KEY))
    for at, expect in own:
        if "result" in expect:
            yield Violation("result is for tool tests", (*at, "result", KEY), "Use answer, tool_messages or executed.")
        if "snapshot" in expect and len(at) > 1:
            yield Violation("snapshot is for a whole test", (*at, "snapshot", KEY), "Move it to the test's own expect.")
        elif "snapshot" in expect and ("user" in test or plain(test.get("live")) is True):
            hint = "Its recording already fails when the agent sends something else."
            yield Violation("a test with live or user has no snapshot", (*at, "snapshot", KEY), hint)
        if "ended" in expect and ("user" not in test or len(at) > 1):
            yield Violation("ended is for a whole test with a simulated user", (*at, "ended", KEY))
    yield from _of_real_models(test, [*own, *inherited])


def _of_real_models(test: Map, expects: Placed) -> Iterator[Violation]:
    needs = [("judge", (*at, "judge", KEY)) for at, expect in expects if "judge" in expect]
    if "user" in test:
        needs.append(("user", ("user", KEY)))
    for role, at in needs:
        if role not in _part(test, "models", dict):
            yield Violation(f"no model is set for the {role}", at, f'Name one: models: {{{role}: "openai:gpt-5-mini"}}')
    persona = _part(test, "user", dict).get("persona")
    persona = persona.get("name") if isinstance(persona, dict) else persona
    if isinstance(persona, str) and persona not in (known := [*BUILT_IN_PERSONAS, *_part(test, "personas", dict)]):
        yield Violation(f"there is no persona named {persona}", ("user", "persona"), suggestion(persona, known))
