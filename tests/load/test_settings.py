"""Which files are specs, and how settings are laid over each other."""

import os

from specrunner.load.find import spec_files
from tests.support.loading import errors, loaded_tests

PROJECT = """\
agent: app/graph.py:graph
pythonpath: lib
timeout: 5
skip: Not ready
tags: [all]
env: {A: project, B: project}
context: {user: {id: 1, tier: free}}
expect: {python: checks.py:polite}
http_mocks: [{url: "*/far"}]
tool_mocks:
  search: {returns: far, times: 2}
  app/mail.py:send: {returns: null}
templates:
  rows: {cases: rows.csv, input: "{{ question }}"}
"""
SPEC = """\
tags: [file]
env: {B: file, C: file}
expect: {no_loops: true}
tests:
  - name: own
    skip: false
    timeout: 7
    tags: test
    env: {C: null}
    context: {user: {tier: gold}}
    http_mocks: [{url: "*/near"}]
    tool_mocks: {search: {error: near}}
    input: hi
    expect: {python: checks.py:short}
  - {name: inherits, use: rows}
  - {name: other agent, agent: ../graph.py:graph, input: hi}
"""


def layered(folder):
    (folder / "specrunner.yaml").write_text(PROJECT)
    (folder / "rows.csv").write_text("question\nWhy?\n")
    return loaded_tests(folder, SPEC, "specs/deep/a.yaml")


def test_the_nearer_setting_wins_and_mappings_merge(tmp_path):
    own, inherits, _ = layered(tmp_path)

    assert [(test.timeout, test.skip) for test in (own, inherits)] == [(7, None), (5, "Not ready")]
    assert own.plan.env == {"A": "project", "B": "file", "C": None}
    assert own.plan.context == {"user": {"id": 1, "tier": "gold"}}
    assert own.plan.tool_mocks["search"][0].model_fields_set == {"error"}


def test_tags_mocks_and_checks_add_up(tmp_path):
    own = layered(tmp_path)[0]

    assert set(own.case.tags) == {"all", "file", "test"}
    assert [(mock.url, mock.optional) for mock in own.plan.http_mocks] == [("*/near", False), ("*/far", True)]
    assert [list(expect) for expect in own.plan.every_expect()] == [["python"], ["no_loops"], ["python"]]


def test_paths_start_from_the_file_that_they_are_written_in(tmp_path):
    own, inherits, other = layered(tmp_path)

    assert (own.setup.target, own.setup.pythonpath) == (f"{tmp_path}/app/graph.py:graph", (f"{tmp_path}/lib",))
    assert other.setup.target == f"{tmp_path}/specs/graph.py:graph"
    assert own.plan.inherited[0]["python"] == [f"{tmp_path}/checks.py:polite"]
    assert own.plan.expect["python"] == [f"{tmp_path}/specs/deep/checks.py:short"]
    assert own.plan.mocked_functions == {"app/mail.py:send": f"{tmp_path}/app/mail.py:send"}
    assert inherits.plan.input == "Why?"


def test_only_the_nearest_project_file_counts(tmp_path):
    (tmp_path / "specrunner.yaml").write_text("agent: a.py:a\ntimeout: 5")
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "specrunner.yaml").write_text("agent: b.py:b")

    [test] = loaded_tests(tmp_path, "tests: [{name: t, input: hi, expect: {answer: x}}]", "team/a.yaml")

    assert (test.setup.target, test.timeout) == (f"{tmp_path}/team/b.py:b", 30)


def test_a_mistake_in_the_project_file_is_shown_there_once(tmp_path):
    (tmp_path / "specrunner.yaml").write_text("agent: a.py:a\nexpect: {anwser: x}")

    [(line, marked, _)] = errors(tmp_path, "tests: [{name: a, input: hi}, {name: b, input: hi}]")

    assert (line, marked) == (2, "anwser")


def test_which_files_are_specs(tmp_path):
    for name in ("a.yaml", "B.YML", "sub/c.yml", "_d.yaml", ".e.yaml", "_rows/f.yaml", "specrunner.yaml", "g.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)

    assert [os.path.relpath(path, tmp_path) for path in spec_files(str(tmp_path))] == ["B.YML", "a.yaml", "sub/c.yml"]
