"""Over made-up checks and transcripts: an accepted check fails somewhere, and a ban fails wherever its event is."""

import itertools
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specrunner.checks import CHECKS
from specrunner.load.validation import validated
from specrunner.source import line_span
from specrunner.spec.test import Template
from specrunner.transcript import (
    HttpRequest,
    Message,
    ModelCall,
    NodeRun,
    Pause,
    StoredItem,
    ToolCall,
    ToolRun,
    Transcript,
)
from specrunner.tree import as_typed

PAY = {"euros": {"type": "integer"}, "to": {"type": "string", "default": "shop"}}
SCHEMAS = {"pay": {"properties": PAY, "required": ["euros"]}, "book": {"properties": {}}}


def transcript(calls=(), text="", requests=(), data=None):
    """Nothing is missing from it, so a check can fail only by what it says."""
    asked = Message("assistant", text, tool_calls=tuple(ToolCall(*each) for each in calls))
    sent = (Message("system", text),)
    return Transcript(
        messages=(*(Message("tool", text, name) for name, _ in calls), Message("assistant", text)),
        model_calls=(ModelCall(text, sent, tuple(dict(calls)), reply=asked, input_tokens=len(calls)),)
        * (len(calls) or 1),
        tool_runs=tuple(ToolRun(*each, text, text if each[0] == "book" else None) for each in calls),
        nodes=tuple(NodeRun(name) for name, _ in calls),
        requests=tuple(requests),
        pauses=(Pause(data, id="1"),) if calls else (),
        state={"key": data},
        store=(StoredItem(("notes",), text, data),),
        structured={"key": data},
        turns=len(calls),
        seconds=len(calls),
        known_tools=tuple(SCHEMAS),
        known_nodes=tuple(SCHEMAS),
        tool_schemas=SCHEMAS,
    )


def accepted(name, written):
    template = validated(Template, as_typed({"expect": {name: written}}), line_span(""), [])
    return template and template.expect


def fails(expect, seen):
    return any(list(CHECKS[name].evaluate(expected, seen)) for name, expected in expect.items())


TEXTS = ["", "a", "b", "ab", "ba", "\n", "x\ny", "?!", "aaabbb", "bbbaaa", "aba", "bab"]
CALLS = [[], [("book", {})] * 5, [("pay", {"euros": 1})] * 5, [("pay", {"euros": 0}), ("book", {})] * 5]
REQUESTS = [[], [HttpRequest("GET", "https://a.test/x")] * 5]
TRANSCRIPTS = [
    replace(transcript(), messages=(), model_calls=()),
    *(transcript(calls, text, requests, text) for calls, text, requests in itertools.product(CALLS, TEXTS, REQUESTS)),
    *(transcript(data=data) for data in (None, 0, 9, [], [1] * 5, {"a": 1})),
]


def some_of(**keys):
    return st.fixed_dictionaries({}, optional=keys)


small = st.integers(0, 3)
count = small | some_of(min=small, max=small)
atom = st.sampled_from(["a", "b", ".", "^", "$", "|", "(a|)", r"[\s\S]", r"\S"])
regex = st.lists(st.tuples(atom, st.sampled_from(["", "*", "?", "+"])).map("".join), min_size=1, max_size=2).map(
    "".join
)
word = st.sampled_from(["", "a", "ab"])
text = word | some_of(contains=word, not_contains=word, matches=regex, not_matches=regex, ignore_case=st.booleans())
data = small | some_of(**{"$length": count, "$min": small, "$matches": regex, "$includes": st.just({})})
tool = st.sampled_from(list(SCHEMAS))
call = tool | st.fixed_dictionaries(
    {"name": st.just("pay"), "args": st.fixed_dictionaries({"euros": st.integers(0, 1)})}
)
mode = st.sampled_from(["strict", "unordered", "in_order", "superset", "subset"])
counts = st.dictionaries(tool, count, max_size=2)
calls = some_of(mode=mode, tools=st.lists(call, max_size=1), never=st.lists(call, max_size=2), counts=counts)
WRITTEN = {
    **dict.fromkeys(("model_calls", "turn_count", "tool_errors", "tokens", "seconds"), count),
    **dict.fromkeys(("trajectory", "executed"), calls),
    "answer": text,
    "message_count": count | some_of(total=count, tool=count),
    "tool_messages": st.lists(text, max_size=2),
    "sent": some_of(system=text, prompt=text, call=st.sampled_from(["any", "every", "last"])),
    "nodes": some_of(mode=mode, path=st.lists(tool, max_size=1), never=st.lists(tool, max_size=1), counts=counts),
    "state": some_of(key=data),
    "structured": some_of(key=data),
    "store": st.lists(some_of(key=text, value=data), max_size=1),
    "interrupt": st.booleans() | some_of(value=data),
    "http": st.lists(some_of(url=st.sampled_from(["*", "https://a.test/x"]), times=count), max_size=1),
    "unique": st.lists(
        st.fixed_dictionaries({"tool": tool}, optional={"by": st.sampled_from(["to", "row"])}), max_size=1
    ),
    "no_loops": st.booleans() | some_of(repeats=small),
}


@pytest.mark.parametrize("name", WRITTEN)
@settings(max_examples=60)
@given(source=st.data())
def test_an_accepted_check_fails_for_some_transcript(name, source):
    expect = accepted(name, source.draw(WRITTEN[name]))

    assert not expect or any(fails(expect, seen) for seen in TRANSCRIPTS)


@settings(max_examples=300)
@given(regex)
def test_a_regular_expression_is_refused_just_when_it_matches_any_text(pattern):
    try:
        misses_some = not all(re.search(pattern, each) for each in TEXTS)
    except re.error:
        return

    assert bool(accepted("answer", {"matches": pattern})) == misses_some


@st.composite
def payment(draw, euros):
    """One payment to the shop, spelt in any way."""
    args = {"euros": draw(st.sampled_from([euros, str(euros), float(euros), f" {euros} "]))}
    return "pay", args | draw(some_of(to=st.just("shop"), note=st.text(max_size=2)))


others = st.lists(st.just(("book", {})) | st.integers(0, 9).flatmap(payment), max_size=3)


@given(others, payment(500), others, st.sampled_from(["executed", "trajectory"]))
def test_never_fails_wherever_its_call_is(before, banned, after, name):
    for args in ({"euros": 500}, {"euros": 500, "to": "shop"}, {"$includes": {"euros": {"$min": 100}, "to": "shop"}}):
        expect = accepted(name, {"never": [{"name": "pay", "args": args}]})

        assert fails(expect, transcript([*before, banned, *after]))
        assert not fails(expect, transcript([*before, *after]))


@given(others, st.lists(payment(500), min_size=3, max_size=3), others)
def test_a_repeat_is_seen_however_it_is_spelt(before, same, after):
    seen = transcript([*before, *same, *after])

    assert fails(accepted("unique", [{"tool": "pay"}]), seen)
    assert fails(accepted("no_loops", True), seen)
    assert fails(accepted("executed", {"counts": {"pay": {"max": 2}}}), seen)


@given(st.text(), st.sampled_from("'’ʼ"), st.sampled_from(" \u00a0\u202f"), st.sampled_from(["", "\u200b"]), st.text())
def test_banned_words_are_seen_in_any_typography(before, apostrophe, space, hidden, after):
    seen = transcript(text=f"{before} can{apostrophe}t{space}re{hidden}fund. {after}")

    assert fails(accepted("answer", {"not_contains": "can't refund"}), seen)
    assert fails(accepted("answer", {"not_contains": "can’t refund"}), seen)


@given(st.sampled_from(["http", "https"]), st.sampled_from(["", ":8443"]), st.text().map("/".__add__) | st.just(""))
def test_a_ban_on_a_host_sees_every_request_to_it(scheme, port, path):
    expect = accepted("http", [{"url": "https://bank.test", "times": 0}])

    assert fails(expect, transcript(requests=[HttpRequest("GET", f"{scheme}://bank.test{port}{path}")]))
    assert not fails(expect, transcript(requests=[HttpRequest("GET", f"{scheme}://bank.test.example{port}{path}")]))
