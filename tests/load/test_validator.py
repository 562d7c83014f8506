"""Each mistake gets one message, at the right place, that says what to do."""

import pytest

from tests.support.loading import HEAD, errors, load, with_checks, with_keys

GOOD = "  - {name: t, input: hi, expect: {answer: x}}\n"
IN_CHECKS = [
    ("anwser: x", "anwser", "Did you mean answer?"),
    ("answer: {contain: x}", "contain", "Did you mean contains?"),
    ("answer: {regex: x}", "regex", "Did you mean matches?"),
    ("contains: x", "contains", "answer: {contains: ...}"),
    ("responses: [a]", "responses", "indent it less"),
    ("answer:", "answer", "has no value"),
    ("answer: {}", "{}", "checks nothing"),
    ("answer: {ignore_case: true}", "{ignore_case: true}", "checks nothing"),
    ('answer: {contains: ""}', '""', "is empty"),
    ("answer: {contains: []}", "[]", "is empty"),
    ("answer: [a, b]", "[a, b]", "takes text or a mapping, not a list"),
    ('answer: {matches: "(a"}', '"(a"', "not a regular expression"),
    ("answer: {not_matches: '[[:digit:]]'}", "'[[:digit:]]'", "[:digit:] has no meaning"),
    ("answer: {not_matches: [0-9]}", "[0-9]", "single quotes: '[0-9]'"),
    ('answer: "{{ nope }}"', '"{{ nope }}"', "nope is not defined"),
    ("model_calls: two", "two", "takes a whole number or a mapping"),
    ('model_calls: "2"', '"2"', "With quotes around it, it is text"),
    ("model_calls: -1", "-1", "at least 0"),
    ("model_calls: {min: 3, max: 1}", "3", "nothing fits"),
    ("no_loops: yes", "yes", "yes is text"),
    ("sent: {call: 0, system: x}", "0", "a number from 1"),
    ("sent: {call: first}", "{call: first}", "checks nothing"),
    ("messages: [usr]", "usr", "Did you mean user?"),
    ("tool_messages: [Seoul: sunny]", "Seoul", "put quotes around"),
    ("trajectory: a", "a", "Put [ ] around it"),
    ("trajectory: {mode: any_order, tools: [a]}", "any_order", "Did you mean unordered?"),
    ("trajectory: {mode: superset, tools: []}", "[]", "always passes"),
    ("trajectory: [{nmae: a}]", "nmae", "Did you mean name?"),
    ("trajectory: [{name: a, result: x}]", "result", "The keys here: name, args."),
    ("trajectory: {never: [{name: a, args: null}]}", "null", "args has no value"),
    ("structured: {q: {contains: x}}", "{contains: x}", "write {$contains: x}"),
    ("structured: {q: {$contain: x}}", "$contain", "Did you mean $contains?"),
    ("structured: {$any: true, b: 1}", "b", "Only operators are allowed"),
    ("structured: {$includes: {}}", "{}", "with something in it"),
    ("structured: {$min: 5, $max: 1}", "5", "nothing fits"),
    ("structured: 1e999", "1e999", "could be text or a number"),
    ("structured: {$json_schema: {type: strng}}", "strng", "not a JSON Schema"),
    ("structured: {$json_schema: {typ: string}}", "{typ: string}", "accepts anything"),
    ("structured: {$json_schema: {$schema: [1]}}", "[1]", "takes text"),
    ("result: x", "result", "is for tool tests"),
]
ON_A_TEST = [
    ("answer: x", "answer", "indent it under expect"),
    ("timout: 1\ncases: [{a: 1}, {a: 2}]", "timout", "is not allowed here. Did you mean timeout?"),
    ("timeout: 0", "0", "more than 0"),
    ("responses: hello", "hello", "takes a list"),
    ("responses: [{}]", "{}", "says nothing"),
    ("responses: [{text: a, refusal: b}]", "b", "is not allowed beside"),
    ("tool_mocks: {a: hello}", "hello", "returns"),
    ("tags: a, b", "a, b", "Write [a, b]."),
    ("skip: no", "no", "write false"),
    ("agent: a.py", "a.py", "file.py:name"),
    ("vars: {answer: x}", "answer", "stands under vars"),
    ("use: crud\ntemplates: {curd: {stream: true}}", "crud", "Did you mean curd?"),
    ("cases: []", "[]", "is empty"),
    ("cases: nope.csv", "nope.csv", "no file nope.csv"),
    ("pass_rate: 90", "90", "such as 90%"),
    ("pass_rate: 0%", "0%", "checks nothing"),
]
IN_A_FILE = [
    ("", 1, "the file is empty"),
    ("- a\n", 1, "is a mapping"),
    ("agent: a.py:b\n", 1, "tests is missing"),
    ("agent: a.py:b\ntests: []\n", 2, "at least one test"),
    ("agent: a.py:b\ntest:\n" + GOOD, 2, "Did you mean tests?"),
    ("agnt: a.py:b\ntests:\n" + GOOD, 1, "Did you mean agent?"),
    ("agent: a.py:b\ninput: x\ntests:\n" + GOOD, 2, "belongs on a test"),
    ("agent: a.py:b\njunit: {}\ntests:\n" + GOOD, 2, "belongs in specrunner.yaml"),
    ("tests:\n" + GOOD + GOOD.replace(" t,", " u,"), 2, "has no agent"),
    ("timeout: x\nagent: a.py:b\ntests:\n" + GOOD + GOOD.replace(" t,", " u,"), 1, "takes a number"),
    ("agent: a.py:b\ntests:\n" + GOOD + GOOD, 4, "already that of the test on line 3"),
    (with_keys("input: hi"), 3, "has no check"),
    (with_keys("input: hi\nexpect: {}"), 5, "has no check"),
    (with_keys("input: hi\nexpects: {answer: x}"), 5, "Did you mean expect?"),
    (with_keys("input: hi\nanswer: x"), 5, "indent it under expect"),
    (with_keys("inputs: hi\nexpect: {answer: x}"), 4, "Did you mean input?"),
    (with_keys("expect: {answer: x}"), 3, "has no input"),
    (with_checks("- answer: x"), 5, "no dashes"),
    (with_checks("answer:\n  contains: a\n  trajectory: [a]"), 8, "indent it less"),
    (with_checks("answer: {contains: a}\nignore_case: true"), 7, "belongs under answer"),
]


@pytest.mark.parametrize(("checks", "marked", "words"), IN_CHECKS)
def test_mistake_in_a_check(tmp_path, checks, marked, words):
    [(line, text, message)] = errors(tmp_path, with_checks(checks))

    assert (line, text) == (6, marked)
    assert words in message


@pytest.mark.parametrize(("keys", "marked", "words"), ON_A_TEST)
def test_mistake_on_a_test(tmp_path, keys, marked, words):
    [(line, text, message)] = errors(tmp_path, with_keys(f"{keys}\ninput: hi\nexpect: {{answer: x}}"))

    assert (line, text) == (4, marked)
    assert words in message


@pytest.mark.parametrize(("spec", "where", "words"), IN_A_FILE)
def test_mistake_in_a_file(tmp_path, spec, where, words):
    [(line, _, message)] = errors(tmp_path, spec)

    assert line == where
    assert words in message


def test_a_name_used_twice_is_said_even_when_one_test_has_another_mistake(tmp_path):
    found = errors(tmp_path, HEAD + "    input: hi\n    expect: {anwser: x}\n" + GOOD)

    assert [line for line, _, _ in found] == [5, 6]


def test_a_broken_project_file_is_not_blamed_on_the_tests(tmp_path):
    (tmp_path / "specrunner.yaml").write_text("agent: [a.py:b\n")

    [finding] = load(tmp_path, "tests:\n" + GOOD).invalid.findings

    assert finding.place.file.endswith("specrunner.yaml")


def test_validate_reports_every_error_of_every_file_at_once(project):
    project.write("specs/a.yaml", with_checks("anwser: x\nmodel_calls: two\nerror: {{ e }}\nmodel_calls: two"))
    project.write("specs/b.YML", with_checks("answer: {equals: 서울, contain: x}"))
    project.write("specs/good.yaml", with_checks("answer: x"))
    project.write("specs/_left_out.yaml", "nonsense")

    run = project.run("validate", "specs")

    assert run.code == 2
    assert all(place in run.out for place in ("a.yaml:6:7", "a.yaml:8:", "a.yaml:9:7", "a.yaml:9:20", "b.YML:6:28"))
    assert f"  6 |       answer: {{equals: 서울, contain: x}}\n    | {' ' * 29}^^^^^^^\n" in run.out
    assert "Invalid: 2 of 3 files." in run.out
