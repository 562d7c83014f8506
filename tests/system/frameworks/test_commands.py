"""The other commands, and real models, with an agent of each kind."""

import pytest

from tests.support.serving import KEYS, served
from tests.system.frameworks.kinds import CHOSEN, FEATURES

pytestmark = pytest.mark.parametrize("sample", CHOSEN, ids=str)


def named(sample):
    agent = sample.agent()
    return agent if isinstance(agent, str) else agent["app"]


def test_init_writes_tests_that_cover_the_tools_and_notice_breaks(project, sample):
    sample.copy_to(project)

    written = project.run("init", named(sample))
    run = project.run("specs", "--min-coverage", "100%")
    mutated = project.run("mutate", "specs")

    assert "3 passing tests" in written.out
    assert run.code == 0, run.out
    assert "book returns nonsense" not in mutated.out
    assert mutated.code == 0, mutated.out


def test_mutate_tells_what_a_weak_test_would_miss(project, sample):
    sample.copy_to(project)
    weak = FEATURES["SCRIPTS"][0] | {"agent": sample.agent(), "expect": {"answer": "It is sunny."}}
    project.write("s.yaml", sample.spec([weak]).encode())

    mutated = project.run("mutate", "s.yaml")

    assert "get_weather returns nonsense" in mutated.out and "the system prompt" in mutated.out, mutated.out


def test_inspect_shows_the_tools_and_the_prompt(project, sample):
    sample.copy_to(project)

    shown = project.run("inspect", named(sample))

    assert all(each in shown.out for each in ("get_weather", "book", "city", "Never guess")), shown.out


def test_a_live_conversation_is_recorded_and_replayed_until_the_agent_changes(tmp_path, sample):
    test = {
        "name": "Live",
        "agent": sample.agent(),
        "live": True,
        "models": dict.fromkeys(("user", "judge"), "openai:gpt-4o"),
        "turns": [{"input": "Weather in Seoul?"}],
        "user": {"goal": "Learn the weather"},
        "expect": {"executed": {"mode": "superset", "tools": ["get_weather"]}, "judge": ["It tells the weather"]},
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
        for file in filter(lambda each: each.is_file() and each.suffix != ".yaml", tmp_path.iterdir()):
            file.write_bytes(file.read_bytes().replace(b"Never guess", b"Always guess"))
        changed = project.run("s.yaml")

    assert changed.statuses == {"Live": "failed"} and "Always guess" in changed.out, changed.out
    assert not server.calls
