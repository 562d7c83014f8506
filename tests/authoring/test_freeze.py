"""`specrunner freeze`."""

import shutil
import uuid

import yaml
from hypothesis import given
from hypothesis import strategies as st

from specrunner.authoring.literal import literal
from specrunner.load.variables import Scope
from specrunner.tree import Map
from tests.harness.test_user_and_judge import user_reply
from tests.support.serving import KEYS, assert_as_named, served

AWKWARD = {"$ref": "{{ a }} {% endraw %}", "{{ key }}": {"min": "007"}}
SPEC = """
    agent: AGENTS/live.py:agent
    memory: server
    models: {user: "openai:user", judge: "openai:judge"}
    env: {SHOP_TOKEN: "{{ env.SHOP_TOKEN }}"}
    expect: {no_loops: true}
    tests:
      - name: passes with a judge
        live: true
        input: "Weather in {{ city }}?"
        matrix: {city: [Seoul]}
        expect: {judge: {criteria: Is right}, tokens: 36}
      - name: passes with parallel branches
        agent: AGENTS/live.py:fan_out
        live: true
        input: {topics: [cat, cats, "2020-03-25", "2020-03-26"]}
        expect: {state: {reviews: [{$ends_with: cat}, {$ends_with: cats}, {$ends_with: "25"}, {$ends_with: "26"}]}}
      - name: passes with a user and an approval
        agent: AGENTS/live.py:cashier
        live: true
        turns: [{input: Pay, expect: {executed: []}}]
        user: {goal: buy}
        expect: {ended: goal_reached}
      - name: passes with two pauses at once
        agent: AGENTS/live.py:asking
        user: {goal: fly}
      - name: passes with a script of its own
        input: Hello
        responses: [Hi, Bye]
        user: {goal: talk}
      - name: passes with a service and awkward text
        agent: {tools: [AGENTS/fetching.py:fetch]}
        models: {agent: "openai:gpt-4o"}
        live: true
        input: awkward
        expect: {tool_errors: 0}
      - name: passes when the model errs
        live: true
        input: err
        expect: {tool_errors: 1}
"""


def reply(call):
    if call.last == "awkward":
        paths = ["/service/a", "/service/a?page=2"]
        calls = [("fetch", {"client": "httpx", "url": path}) for path in paths]
        return [*calls, ("fetch", {"client": "httpx", "url": "/service/b", "body": AWKWARD})]
    return [("get_wether", {})] if call.last == "err" else user_reply(call)


def test_frozen_tests_pass_with_no_recording_and_catch_a_change(tmp_path):
    env = {"SHOP_TOKEN": "shop-real-token"}
    with served(tmp_path, reply) as (project, server):
        project.write("specs/a.yaml", SPEC)
        assert_as_named(project.run("specs", "--record", env=KEYS | env))
        server.calls.clear(), server.requests.clear()

        frozen = project.run("freeze", "specs/a.yaml", "-o", "other/deep/b.yaml", env=KEYS | env)
        assert frozen.out == "Wrote other/deep/b.yaml, which passes.\n"
        assert project.run("freeze", "specs/a.yaml::passes with a judge", env=env).code == 0
        names = sorted(path.name for path in (tmp_path / "specs").iterdir())
        assert names == ["_recordings", "a-passes-with-a-judge-city-seoul-frozen.yaml", "a.yaml"]

        shutil.rmtree(tmp_path / "specs")
        run = project.run("other", env=env)
        assert_as_named(run)
        assert len(run.cases) == 7
        changed = project.run("other", "-k", "judge", env=env | {"PROMPT": "Guess."})
        assert changed.code == 1 and "system prompt" in changed.out
        assert not server.calls and not server.requests

    text = (tmp_path / "other/deep/b.yaml").read_text()
    assert "shop-real-token" not in text
    first = next(yaml.safe_load_all(text))
    assert first["expect"] == {"no_loops": True}
    assert first["tests"][0]["expect"]["executed"] == [
        {"name": "get_weather", "args": {"city": "Seoul"}, "result": "Seoul: sunny"}
    ]


def test_freeze_writes_nothing_when_it_cannot_do_it_well(tmp_path):
    with served(tmp_path, lambda call: uuid.uuid4().hex[:8]) as (project, _):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:agent
            tests:
              - {name: wrong, live: true, input: Hi, expect: {answer: Something else}}
              - name: twins
                agent: AGENTS/live.py:fan_out
                live: true
                input: {topics: [cats, cats]}
                expect: {model_calls: 5}
              - {name: unrecorded, live: true, input: Hi, expect: {model_calls: 1}}
              - {name: scripted, input: Hi, responses: [Hi], expect: {model_calls: 1}}
            """,
        )
        project.run("a.yaml::wrong", "a.yaml::twins", "--record", env=KEYS)
        before = (tmp_path / "a.yaml").read_text()
        for arguments, code, words in [
            (["a.yaml::wrong"], 1, "Something else"),
            (["a.yaml::twins"], 1, "would not pass as a script"),
            (["a.yaml::unrecorded"], 2, "a.yaml::unrecorded --record"),
            (["a.yaml::scripted"], 2, "live, user or judge"),
            (["a.yaml::wrong", "-o", "a.yaml"], 2, "already there"),
        ]:
            run = project.run("freeze", *arguments)
            assert run.code == code and words in run.out and ".freeze" not in run.out, run.out
    assert [path.read_text() for path in tmp_path.glob("*.yaml")] == [before]


@given(
    st.lists(st.sampled_from(["{", "}", "%", "#", "-", " ", "raw", "endraw", "\r", "\n", "{% endraw %}", "{{", "1"]))
)
def test_escaped_text_means_itself(pieces):
    text, problems = "".join(pieces), []
    assert Scope(Map.of(), {}, problems).fill(literal(text), ("", 0, 0, 0, 0)) == text
    assert not problems
