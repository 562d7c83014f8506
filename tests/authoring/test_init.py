"""init and inspect, on agents that are built in many ways."""

import os
import shutil

import pytest
import yaml

from tests.support.project import AGENTS, ROOT

STARTED = "broken agent structured router text_router random_router approval service answer echo chain loop".split()  # noqa: SIM905


def with_agents(project):
    shutil.copytree(AGENTS / "shapes", project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    # Beside the project, as what a test writes in it is thrown away.
    project.env["SIGN_OF_A_REAL_RUN"] = f"{project.folder}-ran"
    return project


@pytest.fixture(scope="module")
def started(shared_project):
    """A project after a bare init, with what that printed."""
    return shared_project, with_agents(shared_project).run("init")


def starter(started, name):
    return yaml.safe_load((started[0].folder / "specs" / f"{name}.yaml").read_bytes())


def test_each_graph_gets_a_starter_that_passes_and_no_real_tool_runs(started):
    project, init = started

    run = project.run("specs")

    assert init.code == 0, init.out
    written = {path.name for path in (project.folder / "specs").iterdir()}
    assert written == {"spec.schema.json", "_snapshots", *(f"{name}.yaml" for name in STARTED)}
    assert run.code == 0, run.out
    assert " 1 skipped" in run.out
    assert not os.path.exists(project.env["SIGN_OF_A_REAL_RUN"])


def test_what_cannot_be_made_to_pass_is_named_with_its_cause(started):
    out = started[1].out

    assert "1 skipped draft of langgraph.json:broken" in out
    assert "Fill in a real input" in starter(started, "broken")["tests"][0]["skip"]
    assert "No test has shred: the agent's own code would change" in out
    assert "No test has the answer to a pause: the agent's own code would change" in out
    assert "ValueError: the database is not there" in out
    assert "No test uses shred." in out
    assert "passing test of langgraph.json:echo.\n  No test calls a model" in out


def test_arguments_follow_the_tools_own_schema(started):
    (test,) = (each for each in starter(started, "agent")["tests"] if each["name"] == "Uses place_order")

    args = {"lines": [{"sku": "AAA-1111", "quantity": 2}], "speed": "slow", "day": "2030-01-15"}
    assert test["responses"][0] == {"tool_calls": [{"name": "place_order", "args": args}]}


def test_a_test_has_a_snapshot_unless_it_differs_from_run_to_run(started):
    checks = starter(started, "random_router")["tests"][0]["expect"]

    assert all("snapshot" in test["expect"] for test in starter(started, "agent")["tests"]), started[1].out
    assert not checks.keys() & {"nodes", "snapshot"}
    assert "has looser checks, and no snapshot: from one run to the next, the route has changed" in started[1].out


def test_a_router_gets_what_it_needs_and_a_test_for_each_way(started):
    spec = starter(started, "router")

    assert [test["name"] for test in spec["tests"]] == ["Goes through billing", "Goes through support"]
    assert spec["tests"][0]["input"] == {"mail": {"body": "sample body"}}
    assert (spec["env"], spec["config"]) == ({"DESK_REGION": "placeholder"}, {"configurable": {"team": "sample team"}})


def test_the_schema_line_leads_to_the_schema(started):
    specs = started[0].folder / "specs"

    line = (specs / "agent.yaml").read_text().splitlines()[0]

    named = specs / line.removeprefix("# yaml-language-server: $schema=")
    assert named.read_bytes() == (ROOT / "schemas" / "spec.schema.json").read_bytes()


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "said"),
    [
        ("agent", "prebuilt.py", " Never give discounts.", "", "Never give discounts."),
        ("agent", "prebuilt.py", '{"refund": True}', '{"refund": False}', "the graph did not pause"),
        (
            "router",
            "handwritten.py",
            'support, choose=lambda state: state["desk"]',
            'support, choose=lambda _: "support"',
            "snapshot: the route has changed",
        ),
        ("agent", "prebuilt.py", '4-5")', '4-5", temperature=1)', "temperature: 1"),
        ("agent", "prebuilt.py", "Give money back.", "Pay.", "the tool refund of model call 1 has changed"),
        ("answer", "plain.py", '("user", question)', '("user", "")', "What can you do for me?"),
    ],
)
def test_the_starter_catches_a_regression(started, project, name, file, old, new, said):
    shutil.copytree(started[0].folder, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    source = (project.folder / file).read_text()
    assert old in source
    (project.folder / file).write_text(source.replace(old, new))

    run = project.run(f"specs/{name}.yaml")

    assert run.code == 1, run.out
    assert any(case.status == "failed" and said in case.text for case in run.cases.values()), run.out


def test_nothing_is_overwritten(project):
    with_agents(project)
    mine = [project.write(name, "mine") for name in ("specs/echo.yaml", "specs/spec.schema.json", "Jenkinsfile")]

    first = project.run("init", "plain.py:echo", "--ci", "jenkins")
    edited = project.write("specs/echo-2.yaml", (project.folder / "specs/echo-2.yaml").read_text() + "# edited\n")
    second = project.run("init", "plain.py:echo", "--ci", "github")
    third = project.run("init", "plain.py:echo", "--ci", "gitlab")

    assert (first.code, second.code, third.code) == (0, 0, 0)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert "Kept Jenkinsfile" in first.out
    assert "Kept specs/echo-2.yaml" in second.out
    assert edited.read_text().endswith("# edited\n")
    assert "runs-on:" in (project.folder / ".github/workflows/specrunner.yml").read_text()
    assert "image: python:3." in (project.folder / ".gitlab-ci.yml").read_text()


def test_an_agent_that_does_not_load_leaves_nothing_behind(project):
    project.write("agent.py", "import not_installed")

    run = project.run("init", "agent.py:agent", "--ci", "gitlab")

    assert run.code == 1
    assert "No module named 'not_installed'" in run.out
    assert {path.name for path in project.folder.iterdir()} <= {"agent.py", "__pycache__"}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((), "specrunner init app/bot.py:assistant"),
        (("bot.py:assistant",), "There is no file bot.py."),
        (("bad.json",), "bad.json cannot be read as JSON"),
    ],
)
def test_an_unclear_agent_is_refused(project, args, said):
    project.write("app/bot.py", "assistant = builder.compile()\npattern = re.compile('a')")
    project.write("bad.json", "{")

    run = project.run("init", *args)

    assert run.code == 2
    assert said in run.out
    assert "pattern" not in run.out


def test_inspect_shows_tools_prompt_model_and_nodes(project):
    run = with_agents(project).run("inspect", "prebuilt.py:agent")

    assert run.code == 0
    for line in (
        "place_order  Order goods.",
        "quantity: whole number, required  How many",
        'speed: one of "slow" | "fast", required',
        'note: text, default ""',
        "Greet {{customer}}. Never give discounts.",
        "claude-sonnet-4-5 (ChatAnthropic)",
        "tools -> model",
        "messages: list of messages",
    ):
        assert line in run.out
    assert not (project.folder / "specs").exists() and not os.path.exists(project.env["SIGN_OF_A_REAL_RUN"])


def test_inspect_shows_the_prompt_of_each_branch(project):
    run = with_agents(project).run("inspect", "handwritten.py:router")

    assert "System prompt in the node sort\n  Sort mail for sample team." in run.out
    assert "System prompt in the node support\n  none; it sends: Help the customer" in run.out
    assert "gpt-4o-mini" in run.out


def test_inspect_shows_context_keys(project):
    run = project.run("inspect", ROOT / "specs" / "agents" / "notes.py")

    assert "Context keys\n  user_id: text, required" in run.out
    assert "runtime" not in run.out


def test_a_starter_says_so_where_the_graph_must_be_given_its_memory(project):
    for agent in ("remembering.py:needs_store", "pausing.py:approving", "served/langgraph.json:opened"):
        assert project.run("init", f"{AGENTS}/{agent}").code == 0

    run = project.run("specs")

    texts = {path.stem: path.read_text() for path in (project.folder / "specs").glob("*.yaml")}
    assert run.code == 0, run.out
    assert sorted("memory: server" in text for text in texts.values()) == [False, True, True], texts
    assert "Waits for approval, then runs pay" in run.statuses
