"""Agents in Node that reach a real model or service, which a loopback server plays."""

from tests.docs.test_pages import examples
from tests.support.langsmith_server import LangSmithServer
from tests.support.project import ROOT
from tests.support.serving import KEYS, assert_as_named, recordings, served

LIVE = """
    agent: src/live.ts:agent
    tests:
      - name: passes with two services
        live: true
        input: Seoul and Jeju?
        expect: {executed: [get_weather, get_weather], answer: {contains: /service/Jeju}}
"""
ALLOWED = """
    agent: src/live.ts:agent
    allow_hosts: [127.0.0.1]
    tests:
      - name: passes and the script still answers for the model
        input: Hi
        responses:
          - tool_calls: [{name: get_weather, args: {city: Seoul}}, {name: get_weather, args: {city: Jeju}}]
          - Fine.
        expect: {tool_messages: [{contains: /service/Seoul}, {contains: /service/Jeju}]}
"""


def test_a_replay_allows_for_the_time_and_new_ids(tmp_path, fill):
    with served(tmp_path) as (project, server):
        fill(project).write("a.yaml", LIVE)

        assert_as_named(project.run("a.yaml", "--record", env=KEYS))
        assert {call.key for call in server.calls} == {KEYS["OPENAI_API_KEY"]}
        assert len(server.requests) == 2
        server.calls.clear()
        server.requests.clear()
        assert_as_named(project.run("a.yaml"))

    assert not server.calls and not server.requests
    (recording,) = recordings(project).values()
    assert KEYS["OPENAI_API_KEY"] not in recording


def test_an_allowed_host_is_really_asked(tmp_path, fill):
    with served(tmp_path) as (project, server):
        fill(project).write("a.yaml", ALLOWED)

        assert_as_named(project.run("a.yaml"))

    assert len(server.requests) == 2 and not server.calls


def test_traces_are_sent_only_when_asked(project, fill):
    test = "{name: passes, input: Hi, responses: [Fine.], expect: {answer: Fine.}}"
    fill(project).write("a.yaml", f"agent: src/live.ts:agent\ntests: [{test}]")
    with LangSmithServer() as server:
        env = server.env | {"LANGSMITH_TRACING": "true"}
        assert_as_named(project.run("a.yaml", env=env))
        assert not server.requests

        assert_as_named(run := project.run("a.yaml", "--langsmith", env=env))

    assert "Sent the traces of 1 test." in run.out
    assert "llm" in {each["run_type"] for each in server.runs.values()}


def test_the_example_in_the_manual(project, packages):
    (project.folder / "node_modules").symlink_to(packages)
    project.write("package.json", "{}")
    for example in examples(ROOT / "docs" / "typescript.md"):
        project.write(example.path, example.text.encode())

    run = project.run("specs")

    assert list(run.statuses.values()) == ["passed", "passed"], run.out
