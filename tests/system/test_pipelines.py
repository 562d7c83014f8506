"""The CI recipes, run by the tools that come closest to each server."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from specrunner.authoring.init.pipelines import Installation
from tests.docs.test_pages import examples
from tests.support.project import ROOT, Finished

PYTHON = f"3.{sys.version_info.minor}"
GITLAB = ("gitlab-ci-local", "--force-shell-executor", "--shell-isolation", "--no-color", "--concurrency=2")
SPEC = """
    agent: agents/weather.py:agent
    tests:
      - name: Knows {{ city }}
        cases: [{city: Seoul}, {city: Jeju}, {city: Atlantis}]
        pass_rate: RATE
        input: Weather?
        responses: [{tool_calls: [{name: get_weather, args: {city: "{{ city }}"}}]}, Done]
        expect: {tool_messages: [{content: {not_contains: unknown}}]}
"""


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    """Every package here but specrunner, so that a job's pip has only that to install."""
    folder = tmp_path_factory.mktemp("site-packages", numbered=False)
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if "specrunner" not in each.name:
            (folder / each.name).symlink_to(each)
    return {"PYTHONPATH": str(folder)}


def write_specs(project, rate):
    shutil.copytree(ROOT / "specs" / "agents", project.folder / "specs" / "agents", dirs_exist_ok=True)
    project.write("specs/cities.yaml", SPEC.replace("RATE", rate))


@pytest.fixture
def gitlab(project, shell, commit, wheel, libraries):
    def run(recipe, rate):
        write_specs(project, rate)
        project.write("requirements.txt", "langchain-openai\n")
        project.write(".gitlab-ci.yml", recipe)
        commit()
        return shell(*GITLAB, f"--variable=SPECRUNNER_SOURCE={wheel}", env=libraries, check=False)

    return run


def recipe(name):
    return Installation("requirements.txt", PYTHON, None).fill(name)


def kept_by(job, run):
    return Finished(run.code, run.out, run.folder / ".gitlab-ci-local" / "artifacts" / job)


@pytest.mark.parametrize(("name", "job"), [("gitlab.yml", "specs"), ("gitlab-parallel.yml", "merge")])
@pytest.mark.parametrize(("rate", "miss", "gate"), [("60%", "skipped", "passed"), ("90%", "failed", "failed")])
def test_a_gitlab_pipeline_follows_the_gate_and_keeps_its_reports(gitlab, name, job, rate, miss, gate):
    run = kept_by(job, gitlab(recipe(name), rate))

    assert (run.code == 0) == (gate == "passed"), run.out
    assert sorted(run.statuses.values()) == sorted(["passed", "passed", miss, gate])
    assert run.statuses["Knows Atlantis"] == miss
    assert (run.folder / "specrunner-results" / "report.html").is_file()


def test_the_merge_job_names_a_shard_that_crashed(gitlab):
    crashing = recipe("gitlab-parallel.yml").replace("  script:\n", '  script:\n    - test "$CI_NODE_INDEX" != 2\n', 1)

    run = kept_by("merge", gitlab(crashing, "1%"))

    assert run.code != 0
    assert run.statuses["Shard 2/3"] == "error", run.out


OLDER = "tenacity==9.0.0"
PYPROJECT = f"""
    [project]
    name = "app"
    version = "1"
    requires-python = ">={PYTHON},<4"
    dependencies = ["{OLDER}"]
"""


@pytest.mark.parametrize("tool", ["pip", "uv", "poetry"])
def test_the_shell_steps_of_the_jenkinsfile_keep_the_versions_and_leave_what_it_publishes(project, shell, wheel, tool):
    project.write("echo.py", "def agent(text):\n    return text\n")
    project.write(
        "specs/echo.yaml", "agent: ../echo.py:agent\ntests: [{name: Echoes, input: Hi, expect: {answer: Hi}}]"
    )
    earlier, env = project.write("specrunner-results/earlier.xml", "<testsuites/>"), {"SPECRUNNER_SOURCE": str(wheel)}
    if tool == "pip":
        manifest = project.write("requirements.txt", OLDER)
    else:
        manifest = project.write("pyproject.toml", PYPROJECT)
        shell("sh", "-ec", f"python3 -m venv .venv-tools && .venv-tools/bin/pip install -q {tool}")
        shell(f".venv-tools/bin/{tool}", "lock", env=env)
    before, written = manifest.read_text(), Installation.of(project.folder).fill("Jenkinsfile")

    for step in re.findall(r"sh '(.*)'", written):
        run = shell("sh", "-ec", step, env=env)

    assert run.statuses == {"Echoes": "passed"}
    assert (project.folder / re.search(r"junit '(.*)'", written)[1]).is_file()
    assert list(project.folder.glob(".venv/lib/*/site-packages/tenacity-9.0.0.dist-info"))
    assert (earlier.exists(), manifest.read_text()) == (False, before)


def test_actionlint_accepts_the_workflows(project, shell):
    ways = [Installation("uv", PYTHON, None), Installation("Poetry", PYTHON, "./vendor/specrunner")]
    written = [project.write(f"{each.way}.yml", each.fill("github.yml")) for each in ways]

    assert shell("actionlint", ROOT / ".github" / "workflows" / "ci.yml", *written).out == ""


def test_the_pre_commit_hook_refuses_an_invalid_spec(project, shell, commit, tmp_path_factory):
    [hook] = [each for each in examples(ROOT / "docs" / "ci.md") if each.path == ".pre-commit-config.yaml"]
    project.write(hook.path, hook.text)
    write_specs(project, "60%")
    commit()
    env = {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit"))}
    assert "Passed" in shell("pre-commit", "run", env=env).out

    project.write("specs/cities.yaml", SPEC.replace("pass_rate: RATE", "pass_rat: 60%"))
    shell("git", "add", ".")
    refused = shell("pre-commit", "run", env=env, check=False)

    assert refused.code == 1
    assert "Did you mean pass_rate?" in refused.out
