"""Selection, exit codes, shards and merge."""

import json

import pytest

from specrunner import __version__
from tests.support.project import ROOT

ECHO = "def answer(text):\n    return text\n"


def spec(*tests, head=""):
    """A test is its name, which is also its input, and any more keys. It passes if its name has `good` in it."""
    lines = [
        f"- {{name: {name}, input: {name}, expect: {{answer: {{contains: good}}}}, {more}}}" for name, more in tests
    ]
    return f"agent: ../echo.py:answer\n{head}\ntests:\n" + "\n".join(lines)


@pytest.fixture
def suite(project):
    project.write("echo.py", ECHO)
    project.write("specs/a.yaml", spec(("good one", "tags: [smoke]"), ("bad one", "tags: [smoke, slow]")))
    project.write("specs/b.YML", spec(("good rows", "cases: [{id: x}, {id: y}]"), head="tags: data"))
    for left_out in ("_draft.yaml", ".hidden/c.yaml", "_rows/d.yaml", "notes.txt"):
        project.write(f"specs/{left_out}", "not a spec")
    return project


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([], ["good one", "bad one", "good rows [x]", "good rows [y]"]),
        (["specs/a.yaml", "specs", "-k", "ONE"], ["good one", "bad one"]),
        (["specs/a.yaml::bad one", "specs/b.YML::good rows [y]"], ["bad one", "good rows [y]"]),
        (["specs/b.YML::good rows"], ["good rows [x]", "good rows [y]"]),
        (["--tag", "smoke", "--tag", "data", "--exclude-tag", "slow"], ["good one", "good rows [x]", "good rows [y]"]),
    ],
)
def test_selection(suite, arguments, names):
    assert [line.partition("::")[2] for line in suite.run("list", *arguments).out.splitlines()] == names


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["specs/b.YML"], 0, "2 passed"),
        (["-v", "run", "specs"], 2, "no file or folder run"),
        (["specs"], 1, "3 passed, 1 failed"),
        (["specs", "-k", "nothing"], 5, "No tests"),
        (["specs/a.yaml::god one"], 2, "Did you mean good one?"),
        (["nowhere"], 2, "no file or folder nowhere"),
        (["specs", "--shard", "3/2"], 2, "K/N"),
        (["specs", "--junit", "specs/a.yaml"], 2, "no place for a report"),
        (["specs", "--watch", "--live"], 2, "does not go with --live"),
        (["specs", "--junit", "r.out", "--json", "./r.out"], 2, "more than one report"),
        (["specs", "-k", "nothing", "--shard", "1/2"], 5, "No tests"),
        (["specs/a.yaml", "--shard", "3/3"], 0, "No tests"),
        (["--version"], 0, __version__),
    ],
)
def test_exit_codes(suite, arguments, code, says):
    run = suite.run(*arguments)

    assert (run.code, says in run.out) == (code, True), run.out


def test_an_invalid_file_is_one_error_and_the_rest_still_run(suite):
    suite.write("specs/a.yaml", "tests: [{name: a}]")

    run = suite.run("specs")

    assert run.code == 2
    assert run.statuses == {"(invalid spec)": "error", "good rows [x]": "passed", "good rows [y]": "passed"}


@pytest.mark.parametrize("mistake", [["nowhere"], ["specs", "--no-such-option"], ["specs", "--baseline", "none.json"]])
def test_bad_usage_leaves_no_earlier_report_standing(suite, mistake):
    old = suite.write("out/old.xml", "<testsuites/>")

    assert suite.run("--junit", "out/old.xml", *mistake).code == 2
    assert not old.exists()


def test_exit_first_reports_the_rest_as_not_run(suite):
    suite.write("echo.py", "def answer(text):\n    while 'rows' in text: pass\n    return text")

    run = suite.run("specs", "-x", "-j1")

    assert (run.code, list(run.statuses.values())) == (1, ["passed", "failed", "skipped", "skipped"])


def test_last_failed_reruns_only_failures_until_there_are_none(suite):
    suite.run("specs")
    assert suite.run("specs", "--last-failed").statuses == {"bad one": "failed"}

    suite.write("echo.py", "def answer(text):\n    return 'good'")

    assert suite.run("specs", "--last-failed").statuses == {"bad one": "passed"}
    assert len(suite.run("specs", "--last-failed").statuses) == 4


@pytest.mark.parametrize("kind", ["spec", "project", "results"])
def test_schema_prints_the_published_file(project, kind):
    assert json.loads(project.run("schema", kind).out) == json.loads(
        (ROOT / f"schemas/{kind}.schema.json").read_bytes()
    )


def test_shards_share_the_tests_evenly_and_exactly_once(suite):
    suite.write("specs/c.yaml", spec(("good many", "repeat: 19")))
    whole = suite.run("list").out.splitlines()

    shares = [suite.run("list", "--shard", f"{number}/3", *order).out.splitlines() for number, order in
              ((1, []), (2, ["specs/c.yaml", "specs"]), (3, ["./specs/"]))]  # fmt: skip

    assert sorted(name for share in shares for name in share) == sorted(whole)
    assert [len(share) for share in shares] == [8, 8, 7]


def test_merge_judges_gates_on_the_whole_and_misses_no_shard(project):
    project.write("echo.py", ECHO)
    project.write(
        "specs/a.yaml", spec(("bad", ""), ("good 1", ""), ("good 2", ""), ("good 3", ""), head="pass_rate: 75%")
    )
    first, second = (project.run("--shard", f"{k}/2", "--json", f"{k}.json") for k in (1, 2))
    assert (first.code, second.code) == (1, 0)
    assert "only 2 of its 4 tests" in second.cases["a (pass rate)"].text

    whole = project.run("merge", "1.json", "2.json", "--json", "all.json", "--html", "all.html")
    assert (whole.code, whole.statuses["bad"], whole.statuses["a (pass rate)"]) == (0, "skipped", "passed")
    assert len(project.json("all.json")["tests"]) == 4
    assert "good 3" in (project.folder / "all.html").read_text()
    assert project.run("merge", "1.json", "2.json", "--min-pass-rate", "80%").code == 1

    part = project.run("merge", "2.json")
    assert (part.code, part.statuses["Shard 1/2"], part.statuses["a (pass rate)"]) == (1, "error", "skipped")

    project.write("copy.json", (project.folder / "2.json").read_bytes())
    assert "more than once" in project.run("merge", "1.json", "2.json", "copy.json").out
    project.run("--shard", "2/2", "--json", "other.json", "-k", "good")
    assert "different runs" in project.run("merge", "1.json", "other.json").out


def test_the_run_gate_is_not_judged_on_last_failures_alone(suite):
    suite.write("specs/a.yaml", spec(("bad one", ""), ("bad two", "")))
    suite.run("specs")
    suite.write("echo.py", "def answer(text):\n    return text.replace('bad one', 'good')")

    run = suite.run("specs", "--last-failed", "--min-pass-rate", "50%")

    assert (run.code, run.statuses["All tests (pass rate)"]) == (1, "skipped")


def test_a_bad_command_keeps_the_baseline(suite):
    suite.run("specs/b.YML", "--json", "results.json")

    assert suite.run("nowhere", "--baseline", "results.json", "--json", "results.json").code == 2
    assert len(suite.json("results.json")["tests"]) == 2


def test_a_shared_check_that_cannot_apply_is_no_check(suite):
    suite.write("s.yaml", "agent: echo.py:answer\nexpect: {ended: goal_reached}\ntests: [{name: t, input: hi}]")

    assert "this test has no check" in suite.run("validate", "s.yaml").out
