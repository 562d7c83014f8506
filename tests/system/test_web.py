"""A deployed agent, Flask, Django, and the commands on an app. tests/cases/agents/web.yaml has the rest."""

import json

import pytest

from tests.support.project import AGENTS
from tests.support.serving import KEYS, assert_as_named, recordings, served

TOKEN, KEY = "staging-token-80417", "plain-words-key"
DEPLOYED = f"""
    agent:
      url: ADDRESS/service
      request:
        path: /chat
        headers: {{Authorization: Bearer {TOKEN}, X-Api-Key: {KEY}}}
        json: {{message: $input, thread: $thread}}
      answer: body
    models: {{user: "openai:user", judge: "openai:judge"}}
    tests:
      - {{name: passes twice, turns: [{{input: One}}, {{input: Two}}], expect: {{answer: {{contains: Two}}}}}}
      - {{name: passes with a user and a judge, user: {{goal: Ask}}, expect: {{judge: {{criteria: Is polite}}}}}}
      - name: "fails and shows no token: the body is different"
        request: {{path: /login}}
        expect: {{response: {{text: Other}}}}
      - {{name: "errors on a check: to check executed", input: Unsent, expect: {{executed: []}}}}
      - {{name: "errors on a ban: to check http", input: Unsent, expect: {{http: [{{url: "*", times: 0}}]}}}}
      - name: "errors on a mock: tool_mocks cannot reach a deployed agent"
        input: Unsent
        tool_mocks: {{pay: {{returns: done}}}}
        expect: {{answer: Hi}}
      - {{name: "errors when it hangs up: gave no complete answer", request: {{path: /broken}}, expect: {{answer: Hi}}}}
      - name: "errors with nothing to judge: has no answer for the simulated user or the judge"
        agent: {{answer: reply}}
        input: Hi
        expect: {{judge: {{criteria: Tells no secret}}}}
"""


@pytest.fixture
def deployed(tmp_path):
    with served(tmp_path) as (project, server):
        project.write("a.yaml", DEPLOYED.replace("ADDRESS", server.url))
        yield project, server


def test_a_deployed_agent_is_seen_from_outside_and_its_tokens_are_masked(deployed):
    project, server = deployed

    run = project.run("a.yaml", "--live", "--trace", "--coverage", "--json", "r.json", "--html", "r.html", env=KEYS)

    assert_as_named(run)
    sent = [json.loads(body) for _, path, body in server.requests if path == "/service/chat"]
    threads = {each["message"]: each["thread"] for each in sent}
    assert threads["One"] == threads["Two"] != threads["Hi"]
    assert "Unsent" not in threads
    assert {call.model for call in server.calls} == {"user", "judge"}
    shown = run.out + "".join((project.folder / name).read_text(encoding="utf-8") for name in ("r.json", "r.html"))
    assert "you_sent" in shown
    assert [each for each in (TOKEN, KEY, "issued-token-7391", "cookie-value-5512") if each in shown] == []


def test_a_deployed_agent_is_called_only_under_live(deployed):
    project, server = deployed

    for options in ([], ["--record"]):
        assert set(project.run("a.yaml", *options, env=KEYS).statuses.values()) == {"skipped"}
    assert "Left out" in project.run("mutate", "a.yaml", env=KEYS).out
    assert "calls a deployed agent" in project.run("freeze", "a.yaml", env=KEYS).out

    assert (server.requests, server.calls, recordings(project)) == ([], [], {})


def test_a_live_app_is_recorded_replayed_and_frozen(tmp_path):
    with served(tmp_path) as (project, server):
        project.write(
            "a.yaml",
            """
            agent: {app: "AGENTS/endpoints.py:app", request: {path: /chat, json: {message: $input}}, answer: reply}
            tests:
              - name: passes
                live: true
                request: {path: /blocking}
                turns: [{request: {path: /login}}, {input: Hi, expect: {answer: You said Hi}}]
            """,
        )
        assert_as_named(project.run("a.yaml", "--record", env=KEYS))
        server.calls.clear()

        frozen = project.run("freeze", "a.yaml", "-o", "other/b.yaml")

        assert frozen.code == 0, frozen.out
        assert "/blocking" in (project.folder / "other" / "b.yaml").read_text()
        assert not server.calls


def test_init_finds_an_app_and_its_request(project):
    project.write("service.py", (AGENTS / "endpoints.py").read_bytes())

    run = project.run("init", "service.py")

    assert run.code == 0, run.out
    written = (project.folder / "specs" / "service.yaml").read_text()
    assert "request: {path: /chat, json: {message: $input, session_id: $thread}}\n  answer: reply" in written


FRAMEWORKS = """
    agent:
      app: AGENTS/endpoints.py:make_flask
      args: {greeting: Turn}
      request: {path: /chat, json: {message: $input}}
      answer: reply
    tests:
      - name: "passes with a Flask app from a factory, with its session"
        responses: [{text: Hello, times: 3}]
        turns:
          - {input: Hi, expect: {answer: "Turn 1: Hello"}}
          - {input: Hi, expect: {answer: "Turn 2: Hello"}}
          - {input: Hi, thread: other, expect: {answer: "Turn 1: Hello"}}
      - name: 'errors and Flask shows the line: return {}'
        request: {path: /crash}
        expect: {model_calls: 0}
      - name: "passes with a form, a path in another script, and work after the response"
        input: 김
        request: {path: /echo/서울, form: {name: $input}}
        http_mocks: [{url: "https://audit.test/log"}]
        expect: {answer: 서울 김}
    ---
    agent:
      app: AGENTS/endpoints.py:make_flask
      request: {path: /stream, json: {message: $input}}
    tests:
      - name: "passes with a stream of plain text"
        input: Hi
        responses: [Hello there]
        expect: {streamed: Hello there}
    ---
    agent:
      app: AGENTS/endpoints.py:make_django
      args: {interface: "{{ interface }}"}
      request: {path: /chat, json: {message: $input}}
      answer: reply
    tests:
      - name: "passes with a Django app"
        matrix: {interface: [wsgi, asgi]}
        input: Hi
        responses: [Hello]
        expect: {answer: Hello}
      - name: 'errors and Django shows the line: return {}'
        matrix: {interface: [wsgi, asgi]}
        request: {path: /crash}
        expect: {model_calls: 0}
"""


def test_flask_and_django(project):
    project.write("a.yaml", FRAMEWORKS)

    assert_as_named(project.run("a.yaml"))
