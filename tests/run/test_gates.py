"""Pass-rate gates: the console, the report and the exit code agree."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specrunner.matchers.share import percent
from specrunner.result import Case, Finding, Gate, Result
from specrunner.run.gates import apply_gates, wilson_interval

ROWS = "[{id: a, says: good}, {id: b, says: good}, {id: c, says: good}, {id: d, says: bad}]"


def rows_test(name, keys=""):
    return (
        f'{{name: {name}, cases: {ROWS}, input: hi, responses: ["{{{{ says }}}}"], expect: {{answer: good}}, {keys}}}'
    )


def spec(*tests, top=""):
    return f"agent: EXAMPLES/weather.py:agent\n{top}\ntests: [{', '.join(tests)}]"


def test_gates_that_are_met_tolerate_failures_and_keep_their_explanation(project):
    project.write("specs/a.yaml", spec(rows_test("t", "pass_rate: 75%, repeat: 2")))
    project.write("specs/b.yaml", spec(rows_test("u"), top="name: Smoke\npass_rate: 0.75"))

    run = project.run("specs")

    assert run.code == 0, run.out
    assert {name for name, status in run.statuses.items() if status != "passed"} == {
        "t [d] [run 1]",
        "t [d] [run 2]",
        "u [d]",
    }
    assert run.statuses["t (pass rate)"] == run.statuses["Smoke (pass rate)"] == "passed"
    assert run.cases["u [d]"].status == "skipped"
    assert "the answer is different" in run.cases["u [d]"].text + run.cases["u [d]"].output
    said = " ".join(run.out.split())
    for words in ("6 of 8 passed (75%), and 75% is needed", "Missed: u [d]", "pass^2", "40% to 93%"):
        assert words in said


def test_a_missed_gate_leaves_failures_and_no_gate_tolerates_an_error(project):
    erring = "{name: e, cases: [{tool: get_weather}, {tool: nope}], input: hi, responses: [x], pass_rate: 50%, "
    project.write(
        "a.yaml", spec(rows_test("t", "pass_rate: 75.01%"), erring + "expect: {trajectory: {never: ['{{ tool }}']}}}")
    )

    run = project.run("a.yaml")

    assert run.code == 1
    assert [run.statuses[name] for name in ("t [d]", "t (pass rate)", "e [2]")] == ["failed", "failed", "error"]
    assert "3 of 4 passed (75%), and 75.01% is needed" in run.cases["t (pass rate)"].text


@pytest.mark.parametrize(("threshold", "code", "status"), [("75%", 0, "skipped"), ("0.76", 1, "failed")])
def test_min_pass_rate(project, threshold, code, status):
    project.write("a.yaml", spec(rows_test("t"), rows_test("s", "skip: Later")))

    run = project.run("a.yaml", "--min-pass-rate", threshold)

    assert (run.code, run.statuses["t [d]"]) == (code, status)


def gated(outcomes, *gates):
    return apply_gates(
        [Result(Case("f", str(n), gates=gates), outcome, (Finding("x"),)) for n, outcome in enumerate(outcomes)]
    )


def test_a_gate_is_not_judged_on_part_of_its_tests():
    results, [gate] = gated(["passed", "failed"], Gate("f", "g", "1/10", 3))

    assert (gate.outcome, results[1].status) == ("skipped", "failed")


def test_a_failure_is_tolerated_only_when_every_gate_over_it_is_met():
    results, _ = gated(["passed", "failed"], Gate("f", "test", "1/2", 2), Gate("f", "file", "3/4", 2))

    assert results[1].status == "failed"


@given(st.fractions(0, 1, max_denominator=100_000), st.integers(1, 10_000))
def test_a_rate_is_shown_on_the_right_side_of_its_threshold(rate, hundredths):
    threshold = Fraction(hundredths, 10_000)

    shown_rate, shown_threshold = (
        Fraction(text.rstrip("%")) for text in (percent(rate, threshold), percent(threshold))
    )

    assert (shown_rate < shown_threshold) == (rate < threshold)


def test_the_interval_is_wilsons():
    assert wilson_interval(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson_interval(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)
