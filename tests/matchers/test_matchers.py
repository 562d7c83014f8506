"""TEXT, COUNT and DATA."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specrunner.transcript import Message, ModelCall, Transcript
from tests.support.loading import findings

WORDS = st.text("abAßé서울 .", min_size=1, max_size=5)
SCALARS = st.sampled_from([None, True, False, 0, 1, 1.0, 1.5, "1", "", "a", "true"])
DATA = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner), max_leaves=6
)


def text_holds(pattern, text):
    return not findings("answer", pattern, Transcript(messages=(Message("assistant", text),)))


def data_holds(pattern, value):
    return not findings("state", {"it": pattern}, Transcript(state={"it": value}))


@given(WORDS, WORDS, st.booleans())
def test_text_operators_are_pythons_whatever_the_unicode_form(part, text, ignore_case):
    a, b = (each.casefold() if ignore_case else each for each in (part, text))
    verdicts = {
        "equals": a == b,
        "contains": a in b,
        "contains_any": a in b,
        "not_contains": a not in b,
        "starts_with": b.startswith(a),
        "ends_with": b.endswith(a),
    }
    for operator, verdict in verdicts.items():
        decomposed = unicodedata.normalize("NFD", text)
        assert text_holds({operator: part, "ignore_case": ignore_case}, decomposed) == verdict
        assert data_holds({f"${operator}": part, "$ignore_case": ignore_case}, decomposed) == verdict


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("sunny", "sunny", "sunny "),
        ("", "", " "),
        ({"contains": ["a", "b"]}, "b a", "a"),
        ({"contains_any": ["a", "b"]}, "b", "c"),
        ({"not_contains": ["a", "b"]}, "c", "b"),
        ({"matches": r"\d+C\b"}, "It is 23C.", "23Cs"),
        ({"not_matches": "sorry", "ignore_case": True}, "Yes", "Sorry"),
        ({"json": {"a": [1]}}, '{"a": [1.0]}', "{a: [1]}"),
        ({"starts_with": "a", "ends_with": "z"}, "a-z", "a-y"),
    ],
)
def test_text(pattern, good, bad):
    assert text_holds(pattern, good) and not text_holds(pattern, bad)


@given(st.integers(0, 5), st.integers(0, 5), st.integers(0, 10))
def test_count(least, more, number):
    def holds(pattern):
        return not findings("turn_count", pattern, Transcript(turns=number))

    assert holds(least) == (number == least)
    assert holds({"min": least, "max": least + more}) == (least <= number <= least + more)
    assert holds({"min": least + 1}) == (number > least)
    assert holds({"max": least}) == (number <= least)


def canonical(value):
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


@given(DATA, DATA)
def test_plain_data_is_exact_at_every_depth(pattern, value):
    assert data_holds(pattern, pattern)
    assert (
        data_holds(pattern, value)
        == data_holds({"$equals": pattern}, value)
        == (canonical(pattern) == canonical(value))
    )


def grown(value):
    if isinstance(value, dict):
        return {key: grown(each) for key, each in value.items()} | {"more": 1}
    return ["more", *map(grown, reversed(value))] if isinstance(value, list) else value


@given(DATA)
def test_includes_allows_more_at_every_depth_and_never_less(value):
    assert data_holds({"$includes": [value]}, grown([value]))
    assert not data_holds({"$includes": grown([value])}, [value])
    assert not data_holds([value], grown([value]))


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (1, 1.0, True),
        ("1", "1", 1),
        ({"$min": 1}, 1, True),
        ({"$max": 1}, 0.5, float("nan")),
        ({"$not_contains": "a"}, "b", None),
        ({"$length": {"min": 2}}, [1, 2], 22),
        ({"$one_of": [1, {"$contains": "a"}]}, "bar", 2),
        ({"a": {"$any": True}}, {"a": None}, {}),
        ({"a": {"$absent": True}}, {}, {"a": None}),
        ({"a": {"$one_of": [1, {"$absent": True}]}}, {}, {"a": 2}),
        ({"$json": {"a": 1}}, '{"a": 1}', {"a": 1}),
        ({"$json_schema": {"type": "array", "minItems": 1}}, [1], []),
        ({"$equals": {"$min": 1}}, {"$min": 1}, 2),
        ({"$includes": [1, 1]}, [1, 2, 1], [1, 2]),
        ({"$includes": [{"$min": 1}, 2]}, [2, 1], [2, 0]),
        ({"$includes": {"$equals": {"length": 5}}}, {"length": 5, "width": 1}, {"length": 4}),
    ],
)
def test_data(pattern, good, bad):
    assert data_holds(pattern, good) and not data_holds(pattern, bad)


@pytest.mark.parametrize(("node", "holds"), [("a", True), ("b/c", True), ("a/c", False), ("b/", False)])
def test_a_node_is_named_alone_or_with_those_around_it(node, holds):
    seen = Transcript(model_calls=(ModelCall("m", (), nodes=("a", "b", "c")),))

    assert (not findings("sent", {"node": node, "model": "m"}, seen)) == holds
