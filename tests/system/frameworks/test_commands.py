"""The other commands, and real models, with an agent of each kind."""

import pytest

from tests.support.serving import KEYS, served
from tests.system.frameworks.kinds import CHOSEN, FEATURES

# A web app takes more than a name on the command line.
pytestmark = pytest.mark.parametrize("sample", [each for each in CHOSEN if isinstance(each.agent(), str)], ids=str)


def write_test(project, sample, expect):
    sample.copy_to(project)
    test = FEATURES["SCRIPTS"][0] | {"name": "Weather", "agent": sample.agent(), "expect": expect}
    project.write("s.yaml", sample.spec([test]).encode())


def change_the_prompt(project):
    for file in filter(lambda each: each.suffix in (".py", ".ts"), project.folder.iterdir()):
        file.write_bytes(file.read_bytes().replace(b"Never guess", b"Always guess"))


def test_init_writes_tests_that_cover_the_tools(project, sample):
    sample.copy_to(project)

    written = project.run("init", sample.agent())
    run = project.run("specs", "--min-coverage", "100%")

    assert "3 passing tests" in written.out
    assert run.code == 0, run.out


def test_mutate_tells_what_a_test_would_miss(project, sample):
    write_test(project, sample, {"tool_errors": 0})

    missed = project.run("mutate", "s.yaml").out

    assert "get_weather returns nonsense" in missed and "the system prompt" in missed, missed
    assert "get_weather raises" not in missed, missed


def test_a_snapshot_holds_until_the_agent_changes(project, sample):
    write_test(project, sample, {"snapshot": True})

    project.run("s.yaml", "--update")
    same = project.run("s.yaml")
    assert same.statuses == {"Weather": "passed"}, same.out
    change_the_prompt(project)
    changed = project.run("s.yaml")

    assert changed.statuses == {"Weather": "failed"} and "Always guess" in changed.out, changed.out


def test_inspect_shows_the_tools_and_the_prompt(project, sample):
    sample.copy_to(project)

    shown = project.run("inspect", sample.agent())

    assert all(each in shown.out for each in ("get_weather", "book", "city", "Never guess")), shown.out


def test_a_live_conversation_is_recorded_and_replayed_until_the_agent_changes(tmp_path, sample):
    test = {
        "name": "Live",
        "agent": sample.agent(),
        "live": True,
        "models": dict.fromkeys(("user", "judge"), "openai:gpt-4o"),
        "turns": [{"input": "Weather in Seoul?"}],
        "user": {"goal": "Learn the weather"},
        "expect": {"executed": {"mode": "superset", "tools": ["get_weather"]}, "judge": {"criteria": ["Polite"]}},
    }
    with served(tmp_path) as (project, server):
        sample.copy_to(project)
        project.write("s.yaml", sample.spec([test]).encode())

        recorded = project.run("s.yaml", "--record", env=KEYS | {"GOOGLE_API_KEY": "google-real-9012"})
        assert recorded.statuses == {"Live": "passed"}, recorded.out
        assert any("sunny, 23C" in call.prompt for call in server.calls)
        server.calls.clear()
        replayed = project.run("s.yaml")
        assert replayed.statuses == {"Live": "passed"}, replayed.out
        change_the_prompt(project)
        changed = project.run("s.yaml")

    assert changed.statuses == {"Live": "failed"} and "Always guess" in changed.out, changed.out
    assert not server.calls
