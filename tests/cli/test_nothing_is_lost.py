"""Reports replace nothing but reports, and a machine that runs short gives a plain message."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.project import COMMAND

SPEC = "agent: echo.py:answer\ntests: [{name: t, cases: rows.json, input: '{{ say }}', expect: {answer: hi}}]"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit, named pipes and signals")


@pytest.fixture
def suite(project):
    project.write("echo.py", "def answer(text): return text")
    project.write("rows.json", '[{"say": "hi"}]')
    project.write("a.yaml", SPEC)
    return project


def test_no_report_replaces_an_input(suite):
    suite.write("langgraph.json", '{"graphs": {}}')
    suite.write("prompt.html", "<html>Be kind.</html>")
    suite.write(".env", "MODE=fast")
    assert suite.run("a.yaml", "--shard", "1/1", "--json", "1.json", "--html", "old.html").code == 0
    before = {path: path.read_bytes() for path in suite.folder.iterdir() if path.is_file()}

    for command in (
        "a.yaml --json rows.json --html old.html",
        "a.yaml --json 1.json --html prompt.html",
        "a.yaml --json langgraph.json",
        "a.yaml --junit=.env --no-such-option",
        "a.yaml --baseline 1.json --json 1.json",
        "a.yaml --baseline 1.json --junit 1.json",
        "merge 1.json --json ./1.json",
    ):
        run = suite.run(*command.split())
        assert (run.code, "Name another file" in run.out) == (2, True), command
        assert {path: path.read_bytes() for path in before} == before

    for _ in range(2):
        assert suite.run("a.yaml", "--json", "1.json", "--html", "old.html", "--junit", "out.xml").code == 0


def test_html_shows_a_test_that_raised_before_any_step(suite):
    suite.write("echo.py", "def answer(text): raise KeyError('no such guest')")

    assert suite.run("a.yaml", "--html", "report.html").code == 1
    assert "no such guest" in (suite.folder / "report.html").read_text()


def under_limit(suite, limit, *args):
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *COMMAND, "a.yaml", *args]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=suite.folder, env=suite.env, encoding="utf-8", **pipes) as process:
        run = suite.finish(process)
    assert "Traceback" not in run.out
    return run


@posix_only
def test_a_report_that_does_not_fit_costs_no_other(suite):
    suite.write("rows.json", '[{"say": "bye"}]')

    run = under_limit(suite, "-f 10", "--json", "results.json", "--html", "report.html")

    assert (run.code, run.statuses) == (2, {"t [1]": "failed"})
    assert "The report report.html cannot be written" in run.out
    assert suite.json("results.json")["tests"]
    assert not list(suite.folder.glob("report.html*"))
    assert (suite.folder / "specrunner-results" / ".specrunner-last-failed").exists()


@posix_only
def test_too_few_open_files_is_said_plainly(suite):
    run = under_limit(suite, "-n 10")

    assert (run.code, run.statuses) == (3, {"t [1]": "skipped"})
    assert "ulimit -n" in run.out


@posix_only
@pytest.mark.parametrize("command", [["run"], ["mutate"], ["run", "--watch"]])
def test_a_signal_stops_the_loading_of_specs(suite, command):
    # Reading a named pipe waits for as long as its other end is open.
    os.mkfifo(pipe := suite.folder / "slow.yaml")

    with suite.start(*command, "a.yaml", "slow.yaml") as process, open(pipe, "w"):
        process.send_signal(signal.SIGTERM)
        run = suite.finish(process)

    assert (run.code, run.out.strip()) == (143, "Stopped.")
