"""JUnit XML stays whole and truthful, whatever text is in it."""

import re
import xml.etree.ElementTree as ET
from datetime import datetime

import junitparser
from hypothesis import given
from hypothesis import strategies as st

from specrunner.report.json_results import as_json_text, read_results
from specrunner.report.junit import as_junit
from specrunner.result import Case, Finding, Result, Run
from specrunner.source import Place
from specrunner.transcript import Message, Transcript

PIECES = ["]]>", "<testcase>", "&amp;", "\x1b[31m", "\x00", "\ud83d", "\r\n", "\uffff", "[[ATTACHMENT|/etc/x]]", "서울"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=4).map("".join)
places = st.builds(Place, texts, st.integers(1, 9), st.integers(1, 9), st.integers(0, 9), texts)
findings = st.builds(Finding, texts, st.just(()), st.none() | texts, st.none() | texts, texts, place=st.none() | places)
transcripts = st.builds(Transcript, st.tuples(st.builds(Message, st.just("user"), texts)))


@st.composite
def results(draw):
    outcome = draw(st.sampled_from(["passed", "failed", "error", "invalid", "skipped", "not_run"]))
    is_red = outcome in ("failed", "error", "invalid")
    return Result(
        Case(draw(st.sampled_from(["a.yaml", "a.yml", "v1.2/b c.yaml"])), draw(texts), "parent"),
        outcome,
        tuple(draw(st.lists(findings, min_size=1, max_size=2))) if is_red else (),
        note=draw(texts),
        tolerated=outcome == "failed" and draw(st.booleans()),
        seconds=draw(st.floats(0, 5000)),
        output=draw(texts),
        transcript=draw(st.none() | transcripts),
    )


def run_of(tests, **options):
    return Run(1, "0", "2027-01-02T09:00:00+09:00", 1234.56789, tuple(tests), **options)


@given(st.lists(results(), max_size=6))
def test_every_result_arrives_as_what_it_is(tests):
    document = as_junit(run_of(tests)).encode()

    cases = [case for suite in junitparser.JUnitXml.fromstring(document) for case in suite]
    kinds = {"failed": ["Failure"], "error": ["Error"], "skipped": ["Skipped"], "passed": []}
    assert sorted([type(each).__name__ for each in case.result] for case in cases) == sorted(
        kinds[t.status] for t in tests
    )
    assert len({(case.classname, case.name) for case in cases}) == len(tests)
    assert all(case.name and "yaml" not in case.classname for case in cases)
    root = ET.fromstring(document)
    assert root.get("failures") == str(sum(test.status == "failed" for test in tests))
    for element in root.iter():
        assert "disabled" not in element.attrib
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
        assert element.tag != "testsuite" or datetime.fromisoformat(element.get("timestamp")).tzinfo
        assert element.tag != "system-out" or not re.search(r"\[\[ATTACHMENT\||\[31m", element.text)


@given(tests=st.lists(results(), max_size=3))
def test_json_results_read_back_the_same(tmp_path_factory, tests):
    path = tmp_path_factory.getbasetemp() / "results.json"
    path.write_text(as_json_text(run_of(tests)), encoding="utf-8")

    back = read_results(str(path))

    assert back == run_of(tests) or "\\ud83d" in ascii(tests)
    assert [(test.outcome, test.tolerated) for test in back.tests] == [(test.outcome, test.tolerated) for test in tests]


def test_a_huge_run_stays_under_gitlabs_limit():
    tests = [Result(Case("a.yaml", f"t{n}"), "failed", (Finding("wrong"),), output="<맑음>" * 6000) for n in range(600)]

    document = as_junit(run_of(tests)).encode()

    assert len(document) < 30_000_000
    assert document.count(b"<failure") == 600


def test_the_file_attribute_can_be_turned_off(project):
    project.write("s.yaml", "tests: [{name: a, skip: later, agent: 'a.py:a', input: hi, expect: {answer: hi}}]")
    report = project.folder / "specrunner-results/junit.xml"
    project.run("s.yaml")
    assert 'file="s.yaml"' in report.read_text()

    project.write("specrunner.yaml", "junit: {file_attribute: false}")
    project.run("s.yaml")

    assert "<testcase" in report.read_text() and "file=" not in report.read_text()
