"""Checks on sequences of calls, against slow and obvious versions of them."""

import json
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specrunner.matchers.call import Named
from specrunner.transcript import Message, ModelCall, ToolCall, ToolRun, Transcript
from tests.support.loading import findings

MODES = ("strict", "unordered", "in_order", "superset", "subset")
NAMES, NUMBERS = st.sampled_from("aab"), st.integers(1, 3)
CALLS = st.lists(st.tuples(NAMES, NUMBERS), max_size=5)
PATTERN = st.tuples(NAMES, st.sampled_from(("any", "exact", "includes", "min")), NUMBERS)


def transcript(calls):
    asked = tuple(ToolCall(name, {"n": number}) for name, number in calls)
    return Transcript(
        model_calls=(ModelCall("m", (), reply=Message("assistant", "", tool_calls=asked)),),
        tool_runs=tuple(ToolRun(call.name, call.args, "ok") for call in asked),
        known_tools=("a", "b"),
    )


def written(pattern):
    name, kind, n = pattern
    args = {"exact": {"n": n}, "includes": {"$includes": {"n": n}}, "min": {"n": {"$min": n}}}
    return name if kind == "any" else {"name": name, "args": args[kind]}


def fits(pattern, call):
    name, kind, n = pattern
    return name == call[0] and (kind == "any" or (call[1] >= n if kind == "min" else call[1] == n))


def brute_force(mode, patterns, calls):
    if mode == "subset":
        return all(any(fits(pattern, call) for pattern in patterns) for call in calls)
    if mode in ("strict", "unordered") and len(patterns) != len(calls):
        return False
    choose = combinations if mode in ("strict", "in_order") else permutations
    return any(all(map(fits, patterns, chosen)) for chosen in choose(calls, len(patterns)))


@st.composite
def near_misses(draw):
    """Patterns made from the calls, as unrelated ones would hardly ever hold."""
    calls = draw(CALLS)
    patterns = [(name, draw(PATTERN)[1], draw(st.sampled_from((n, n, 1)))) for name, n in calls]
    patterns = draw(st.just(patterns) | st.permutations(patterns))[draw(st.integers(0, 1)) :]
    return patterns + draw(st.lists(PATTERN, min_size=not patterns, max_size=1)), calls


@settings(max_examples=250)
@given(near_misses())
def test_modes_agree_with_brute_force(case):
    patterns, calls = case
    for check, mode in product(("trajectory", "executed"), MODES):
        found = findings(check, {"mode": mode, "tools": list(map(written, patterns))}, transcript(calls))
        assert (not found) == brute_force(mode, patterns, calls), mode
    banned = findings("trajectory", {"never": list(map(written, patterns))}, transcript(calls))
    assert len(banned) == sum(any(fits(pattern, call) for call in calls) for pattern in patterns)


TEXTS = st.text("aAé", min_size=1, max_size=2)
VALUES = st.one_of(TEXTS, NUMBERS, st.booleans(), st.lists(TEXTS, max_size=2), st.just("e\u0301"))
OPERATORS = st.sampled_from(("$contains", "$starts_with", "$ends_with", "$matches", "$not_contains", "$equals"))
WANTED = st.one_of(
    VALUES,
    st.builds(lambda key, text, flag: {key: text, "$ignore_case": flag}, OPERATORS, TEXTS, st.booleans()),
    st.builds(lambda key, n: {key: n}, st.sampled_from(("$min", "$max", "$length")), NUMBERS),
    st.builds(lambda text: {"$includes": [{"$contains": text}]}, TEXTS),
)


@settings(max_examples=300)
@given(WANTED, st.lists(VALUES, min_size=2, max_size=6))
def test_narrowing_down_never_loses_a_call_that_fits(wanted, values):
    def fitting(chosen):
        seen = transcript([("a", value) for value in chosen])
        return bool(findings("trajectory", {"never": [{"name": "a", "args": {"n": wanted}}]}, seen))

    assert fitting(values) == any(fitting([value]) for value in values)


def as_messages(calls):
    functions = ({"name": name, "arguments": json.dumps({"n": n})} for name, n in calls)
    return [{"role": "assistant", "content": "", "tool_calls": [{"function": each}]} for each in functions]


@settings(max_examples=60)
@given(
    CALLS.filter(bool).flatmap(lambda calls: st.tuples(st.just(calls), st.permutations(calls) | CALLS)), st.booleans()
)
def test_modes_agree_with_openevals_where_they_are_meant_to(case, with_args):
    from openevals import create_trajectory_match_evaluator

    reference, calls = case
    patterns = [written((name, "exact" if with_args else "any", n)) for name, n in reference]
    has_repeats = len({call if with_args else call[0] for call in calls}) < len(calls)
    for mode in ("strict", "unordered", "superset", *["subset"] * (not has_repeats)):
        theirs = create_trajectory_match_evaluator(
            trajectory_match_mode=mode, tool_args_match_mode="exact" if with_args else "ignore"
        )(outputs=as_messages(calls), reference_outputs=as_messages(reference))
        assert (not findings("trajectory", {"mode": mode, "tools": patterns}, transcript(calls))) == theirs["score"]


def can_finish(steps, calls):
    return not steps or any(
        brute_force("superset", steps[0], calls[:cut]) and can_finish(steps[1:], calls[cut:])
        for cut in range(len(calls) + 1)
    )


@settings(max_examples=200)
@given(near_misses(), st.integers(1, 3))
def test_workflow_agrees_with_brute_force(case, size):
    patterns, calls = case
    steps = [patterns[start : start + size] for start in range(0, len(patterns), size)]
    workflow = [{"step": "s", "tools": list(map(written, step))} for step in steps]

    assert (not findings("workflow", workflow, transcript(calls))) == can_finish(steps, calls)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.just("a"), NUMBERS), max_size=10), st.sampled_from((None, 2, 3)))
def test_no_loops_agrees_with_brute_force(calls, repeats):
    def loops(start, length):
        times = repeats or (3 if length <= 2 else 2)
        return calls[start : start + length * times] == calls[start : start + length] * times

    has_a_loop = any(loops(start, length) for start in range(len(calls)) for length in range(1, len(calls) - start))

    assert bool(findings("no_loops", {"repeats": repeats} if repeats else True, transcript(calls))) == has_a_loop


@pytest.mark.parametrize("kind", ["exact", "includes", "min"])
@pytest.mark.parametrize("mode", ["unordered", "subset"])
def test_long_paths_are_not_compared_pair_by_pair(monkeypatch, mode, kind):
    compared, original = [], Named.fits
    monkeypatch.setattr(Named, "fits", lambda self, call: compared.append(1) or original(self, call))
    patterns = [written(("a", kind, n)) for n in reversed(range(1000))]

    assert not findings("trajectory", {"mode": mode, "tools": patterns}, transcript([("a", n) for n in range(1000)]))
    assert len(compared) == 1000
