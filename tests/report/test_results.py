"""--json and --baseline."""

import json

import jsonschema
import pytest

from tests.support.project import ROOT

VERSION_1 = ROOT / "tests" / "released" / "results-version-1.json"


def test_json_has_each_tests_score_transcript_and_figures(project):
    project.write(
        "a.yaml",
        """
        agent: EXAMPLES/weather.py:agent
        tests:
          - name: Partly
            input: Jeju?
            responses:
              - {tool_calls: [{name: get_weather, args: {city: Jeju}}], times: 3, usage: {input: 10, output: 1}}
              - {tool_calls: [no_such_tool], unchecked: true, usage: {input: 5}}
              - {text: Rain and wind, usage: {output: 2}}
            expect: {answer: {contains: [Rain, wind, snow]}, model_calls: 5}
          - name: No answer
            input: Jeju?
            responses: [{error: outage}]
            expect: {error: other, answer: {contains: [a, b, c]}}
          - {name: Skipped, skip: Later, input: Hi, expect: {answer: x}}
        """,
    )
    project.write("b.yaml", "tests: 1")

    project.run("a.yaml", "b.yaml", "--json", "out/results.json")

    results = project.json("out/results.json")
    jsonschema.validate(results, json.loads((ROOT / "schemas" / "results.schema.json").read_bytes()))
    tests = {test["case"]["name"]: test for test in results["tests"]}
    assert results["version"] == 1
    assert {name: (test["outcome"], test["score"]) for name, test in tests.items()} == {
        "Partly": ("failed", 0.75),
        "No answer": ("failed", 0),
        "Skipped": ("skipped", None),
        "(invalid spec)": ("invalid", None),
    }
    figures = {
        "turns": 1,
        "tool_calls": 4,
        "tool_calls_by_tool": {"get_weather": 3, "no_such_tool": 1},
        "tool_errors": 1,
        "loops": 1,
        "tokens": {"agent": 40},
    }
    assert {name: tests["Partly"]["metrics"][name] for name in figures} == figures
    assert tests["Partly"]["seconds"] > 0
    assert tests["Partly"]["transcript"]["messages"][-1]["content"] == "Rain and wind"


def test_a_version_1_file_serves_as_a_baseline(project):
    project.write(
        "a.yaml",
        """
        agent: EXAMPLES/weather.py:agent
        tests:
          - {name: Steady, input: Hi, responses: [Hello], expect: {answer: Hello}}
          - {name: Breaks, input: Hi, responses: [Oops], expect: {answer: Hello}}
          - {name: Mended, input: Hi, responses: [Hello], expect: {answer: Hello}}
          - name: Rerouted
            input: Seoul?
            responses: [{tool_calls: [{name: get_population, args: {city: Seoul}}]}, Sunny]
            expect: {answer: Sunny}
        """,
    )
    project.write("results.json", VERSION_1.read_bytes())

    run = project.run("a.yaml", "--baseline", "results.json", "--json", "new.json")

    assert run.code == 1
    assert (
        "Newly failing (1) a.yaml::Breaks Newly passing (1) a.yaml::Mended Gone (1) a.yaml::Dropped "
        "Trajectory changed (1): - then, + now a.yaml::Rerouted "
        '- get_weather(city="Seoul") + get_population(city="Seoul")'
    ) in " ".join(run.out.split())
    assert "Nothing differs from the baseline." in project.run("a.yaml", "--baseline", "new.json").out


@pytest.mark.parametrize(
    ("content", "words"),
    [("<testsuites/>", "not valid JSON"), ('{"version": 2}', "newer specrunner"), ("[]", "not a results file")],
)
def test_a_bad_baseline_is_refused(project, content, words):
    project.write("a.yaml", "agent: EXAMPLES/weather.py:agent\ntests: [{name: t, input: hi, expect: {answer: x}}]")
    project.write("old.json", content)

    run = project.run("a.yaml", "--baseline", "old.json")

    assert run.code == 2 and words in run.out
