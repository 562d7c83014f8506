"""A test with no recording runs what it can, and helps no gate."""

HEAD = "agent: echo.py:answer\nmodels: {judge: 'openai:gpt-4o'}\ntests:\n"
JUDGED = "- {{name: {}, input: hi, expect: {{answer: {}, judge: {{criteria: [Polite]}}}}}}\n"
PLAIN = "- {{name: {}, input: hi, expect: {{answer: {}}}}}\n"


def test_other_checks_run_and_no_gate_tolerates_their_failure(project):
    project.write("echo.py", "def answer(text): return text")
    tests = [JUDGED.format("wrong", "bye"), JUDGED.format("right", "hi"), PLAIN.format("plain", "hi")]
    project.write("a.yaml", HEAD + "".join(tests))
    statuses = {"wrong": "failed", "right": "skipped", "plain": "passed", "All tests (pass rate)": "skipped"}

    run = project.run("a.yaml", "--min-pass-rate", "50%")
    assert (run.code, run.statuses) == (1, statuses)
    assert "has no recording. Record it with" in run.cases["right"].text
    assert "There is no recording of right." in run.out

    for number in (1, 2):
        project.run("a.yaml", "--shard", f"{number}/2", "--json", f"{number}.json")
    merged = project.run("merge", "1.json", "2.json", "--min-pass-rate", "50%")
    assert (merged.code, merged.statuses) == (1, statuses)


def test_skipped_tests_do_not_help_coverage(project):
    project.write(
        "a.yaml",
        """
        agent: EXAMPLES/weather.py:agent
        models: {judge: 'openai:gpt-4o'}
        tests:
          - {name: plain, input: hi, responses: [Hi], expect: {answer: Hi}}
          - name: judged
            input: hi
            responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Hi]
            expect: {judge: {criteria: [Polite]}}
          - {name: live, agent: "EXAMPLES/notes.py:agent", live: true, input: hi, expect: {answer: Hi}}
        """,
    )

    run = project.run("a.yaml", "--min-coverage", "1%")

    assert run.code == 1
    assert "tools  0 of 2" in run.out
    assert "notes.py:agent could not be measured" in run.cases["Coverage"].text
