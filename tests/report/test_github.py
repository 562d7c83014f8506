"""Annotations and the job summary on GitHub Actions."""

import lxml.html

SPEC = r"""
    agent: EXAMPLES/weather.py:agent
    tests:
      - name: "Greets, 100%: <b>"
        input: "Hello\n\n# </pre>\n::error::made up ##[error]made up"
        responses: [sk-very-secret-1234]
        expect: {answer: Good morning}
      - name: Sometimes
        cases: [{word: a}, {word: b}]
        pass_rate: 50%
        input: Hello
        responses: ["{{ word }}"]
        expect: {answer: a}
"""


def on_github(project):
    summary = project.write("summary.md", "An earlier step\n")
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(project.folder.parent),
        "GITHUB_STEP_SUMMARY": str(summary),
        "SHOP_API_KEY": "sk-very-secret-1234",
    }
    run = project.run("specs", env=env)
    return run, [line for line in run.out.splitlines() if line.startswith("::error")], summary.read_text("utf-8")


def test_a_failure_is_put_on_its_line_and_in_the_summary(project):
    project.write("specs/greeting.yaml", SPEC.lstrip("\n"))

    run, [annotation], summary = on_github(project)

    where = f"file={project.folder.name}/specs/greeting.yaml,line=6,col=22"
    assert annotation.startswith(f"::error {where},title=Greets%2C 100%25%3A <b>::answer")
    assert "%0Aexpected" in annotation
    assert summary.startswith("An earlier step\n### specrunner: 1 passed, 1 failed, 1 tolerated, 1 gate passed")
    [details] = [lxml.html.fromstring(line) for line in summary.splitlines() if line.startswith("<details>")]
    assert [each.tag for each in details.iter()] == ["details", "summary", "pre"]
    assert "# </pre>" in details.text_content()
    assert "very-secret" not in run.out + summary


def test_each_failure_gets_an_annotation_before_any_gets_two(project):
    test = "  - {{name: t{}, input: Hi, responses: [Hi], expect: {{answer: Bye, model_calls: 2}}}}\n"
    project.write(
        "specs/many.yaml", f"agent: EXAMPLES/weather.py:agent\ntests:\n{''.join(map(test.format, range(60)))}"
    )

    _, annotations, summary = on_github(project)

    assert [each.partition("title=")[2][:2] for each in annotations] == [f"t{number}" for number in range(10)]
    assert summary.count("<details>") == 50
    assert "10 more" in summary
