"""init, with a sample input and a specrunner.yaml, on agents that need them."""

import pytest
import yaml

from tests.support.project import AGENTS

ANALYST = "guarded.py:Analyst.report"


@pytest.fixture
def app(project):
    project.write("guarded.py", (AGENTS / "shapes" / "guarded.py").read_bytes())
    return project


def spec(project, name):
    return yaml.safe_load((project.folder / "specs" / f"{name}.yaml").read_bytes())


def test_a_draft_says_what_to_fill_in_and_a_sample_input_finishes_it(app):
    first = app.run("init", ANALYST)
    (draft,) = spec(app, "Analyst_report")["tests"]
    skipped = app.run("specs")
    (app.folder / "specs" / "Analyst_report.yaml").unlink()
    app.write("specrunner.yaml", "env: {DESK: Seoul}")
    second = app.run("init", ANALYST, "--input", "{ticker: ABC, day: 2024-05-10}")

    assert (first.code, skipped.statuses) == (1, {"Runs from start to end": "skipped"})
    assert "Fill in a real input" in draft["skip"] and "three capitals" in draft["skip"]
    assert second.code == 0, second.out
    assert "env" not in (written := spec(app, "Analyst_report"))
    assert list(written["tool_mocks"]) == ["../guarded.py:price_of"]
    assert "for 2024-05-10, Seoul." in (app.folder / "specs/_snapshots/Analyst_report.txt").read_text()
    assert app.run("specs").code == 0


def test_the_agent_and_shared_responses_come_from_the_project_file(app):
    app.write("specrunner.yaml", "agent: guarded.py:desk\nresponses: [{when: {node: answer}, text: Gladly.}]")

    run = app.run("init", "--input", "Order 5: where is it?")

    written = spec(app, "desk")
    assert run.code == 0 and "agent" not in written
    assert [(test["input"], test["responses"]) for test in written["tests"]] == [
        ("Order 5: where is it?", [{"structured": {"mood": mood}}]) for mood in ("calm", "angry")
    ]
    assert "Kept specs/desk.yaml" in app.run("init").out


def test_a_branch_that_needs_a_word_from_the_model_is_found(app):
    app.run("init", "guarded.py:wordy")

    assert spec(app, "wordy")["tests"][1]["responses"] == ["LAWYER"]


@pytest.mark.parametrize(
    ("project_file", "sample", "said"),
    [("", "{a: [", "not valid YAML"), ("", "gone.yaml", "cannot be read"), ("timeot: 3", "Hi", "specrunner.yaml:1")],
)
def test_bad_input_is_refused(app, project_file, sample, said):
    app.write("specrunner.yaml", project_file)

    run = app.run("init", "guarded.py:desk", "--input", sample)

    assert run.code == 2 and said in run.out
    assert not (app.folder / "specs").exists()
