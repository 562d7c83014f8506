"""YAML as people type it."""

import json
import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from specrunner.load.yaml_reader import read_yaml
from specrunner.tree import plain
from tests.support.loading import errors, load, plans, with_checks, with_keys
from tests.support.project import ROOT

REFUSED = [
    ("answer: x\nanswer: y", 7, "twice, here and on line 6"),
    ("structured: {zip: 007}", 6, '"007"'),
    ("answer: {{ x }}", 6, "Put quotes around"),
    ("answer: {{ x }} there", 6, "Put quotes around"),
    ("answer: {contains: Hi {{ x }}}", 6, "Put quotes around"),
    ("answer:\n  contains: Order #12 shipped", 7, "cuts this text off"),
    ("answer: {contains: Order #12 shipped}", 6, "cuts this text off"),
    ("answer: #1 fan", 6, "cuts this text off"),
    ("answer: {contains: sunny, warm}", 6, "has a comma"),
    ("answer: {contains: [1,000]}", 6, "splits this number"),
    (r'answer: {matches: "\bword\b"}', 6, "single quotes"),
    (r'answer: {matches: "\d+"}', 6, "single quotes"),
    ("answer:\n\tcontains: x", 7, "(tab)"),
    ("answer:\n\u00a0\u00a0contains: x", 7, "(no-break space)"),
    ("answer:\u00a0x", 6, "(no-break space)"),
    ("answer:\n  not_contains:\n    - a\n     - b", 9, "reads this dash as text"),
    ("answer:\n  not_contains:\n    -a\n    -b", 8, "reads this dash as text"),
    ("answer: Seoul: sunny", 6, "colon"),
    ("answer: 'it's'", 6, "other kind of quotes"),
    ('answer: "open', 6, "never closed"),
    ("answer: a\x00b", 6, "U+0000"),
    ("answer: !!python/name:os.system x", 6, "has no meaning"),
    ("answer: ! important", 6, "has no meaning"),
    ("answer: *x", 6, "has no &x"),
    ("structured: &a [*a]", 6, "never end"),
    ("structured: " + "[" * 70 + "]" * 70, 6, "limit of 64 levels"),
    ("structured: " + "[" * 100_000, 6, "limit of 64 levels"),
]


@pytest.mark.parametrize(("checks", "where", "words"), REFUSED, ids=lambda value: repr(value)[:40])
def test_refused(tmp_path, checks, where, words):
    [(line, _, message)] = errors(tmp_path, with_checks(checks))

    assert line == where
    assert words in message


@pytest.mark.parametrize("text", ["no", "on", "12:30", "2026-03-25", "1.10", "007", "Why?", "“a”\u00a0b", "a#b", "🙂"])
def test_text_is_as_typed(tmp_path, text):
    [plan] = plans(tmp_path, with_checks(f"answer: {{contains: [{text}], equals: {text}}}  # a comment"))

    assert (plan.expect["answer"].equals, plan.expect["answer"].contains) == (text, [text])


def test_data_is_read_as_yaml_1_2(tmp_path):
    [plan] = plans(tmp_path, with_checks("structured: [no, on, 12:30, 2026-03-25, 1.10, true, ~, '1']"))

    assert plan.expect["structured"] == ["no", "on", "12:30", "2026-03-25", 1.1, True, None, "1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_crlf(tmp_path, encoding):
    text = with_checks("answer: |\n  서울\n  🙂").replace("\n", "\r\n")

    assert plans(tmp_path, text.encode(encoding))[0].expect["answer"].equals == "서울\n🙂\n"


def test_a_legacy_encoding_is_named_as_the_cause(tmp_path):
    [(line, _, message)] = errors(tmp_path, with_checks("answer: café").encode("cp1252"))

    assert line == 6 and "UTF-8" in message


def test_anchors_merge_keys_and_documents(tmp_path):
    spec = """\
        agent: a.py:agent
        tests:
          - &first {name: a, input: hi, expect: {answer: x}}
          - {<<: *first, name: b}
        ---
        agent: b.py:agent
        tests: [{name: c, input: bye, expect: {answer: x}}]
        ---
    """

    assert [(plan.name, plan.input) for plan in plans(tmp_path, spec)] == [("a", "hi"), ("b", "hi"), ("c", "bye")]


def test_limits(tmp_path):
    bomb = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    deep = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
    matrix = "matrix: {" + ", ".join(f"v{n}: [1, 2, 3]" for n in range(40)) + "}\ninput: hi\nexpect: {answer: x}"

    assert "limit of 1,000,000 values" in errors(tmp_path, bomb)[0][2]
    assert "limit of 64 levels" in errors(tmp_path, deep)[0][2]
    assert "limit is 10 MB" in errors(tmp_path, b"#" * 10_000_001)[0][2]
    assert "limit for one file is 100,000" in errors(tmp_path, with_keys(matrix))[0][2]
    assert any("after 1,000 errors" in message for _, _, message in errors(tmp_path, "a: b\n" * 100_000))


_TEXT = st.text(st.characters(codec="utf-8"), max_size=8)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT.filter("<<".__ne__), inner, max_size=3),
)


@settings(max_examples=150)
@given(_JSON, st.booleans())
def test_what_is_dumped_is_read_back(tmp_path, value, flow):
    path, problems = tmp_path / "value.yaml", []
    path.write_bytes(yaml.dump([value], Dumper=_QuotingDumper, default_flow_style=flow, allow_unicode=True).encode())

    [(node, _)], _ = read_yaml(str(path), problems)

    assert not problems
    assert json.dumps(plain(node), sort_keys=True) == json.dumps([value], sort_keys=True)


class _QuotingDumper(yaml.SafeDumper):
    """PyYAML writes YAML 1.1, in which 1e3 is text that needs no quotes."""


_QuotingDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'))
_SLIPS = [
    *":-[]{},\"'#&*!|>?\t\n \u00a0\u2028\r",
    "",
    "{{",
    "}}",
    "{%",
    "\n---\n",
    "<<: ",
    "null",
    "&a ",
    "*a",
    "$",
    ": ",
]


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        if chance.random() < 0.6:
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(_SLIPS) + text[at + chance.choice((0, 1, 5)) :]
        else:
            lines = text.split("\n")
            line = lines.pop(chance.randrange(len(lines)))
            lines.insert(chance.randrange(len(lines) + 1), chance.choice(("  " + line, line[2:], line)))
            text = "\n".join(lines)
    return text


def test_a_damaged_spec_loads_or_has_located_errors(tmp_path):
    chance, refused = random.Random(1), 0
    sample = (ROOT / "tests" / "support" / "every_key.yaml").read_text(encoding="utf-8")
    assert not load(tmp_path, sample).invalid
    for _ in range(400):
        text = damaged(sample, chance)

        file = load(tmp_path, text.encode())

        assert file.tests or file.invalid.findings, text
        for finding in file.invalid.findings if file.invalid else ():
            assert finding.place and "does not fit the spec schema" not in finding.cause, text
        refused += bool(file.invalid)
    assert 100 < refused < 400
