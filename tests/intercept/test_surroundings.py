"""Keys, .env files, tracing and allowed hosts."""

import pytest

from tests.support.project import AGENTS
from tests.support.serving import KEYS, assert_as_named, served


@pytest.mark.cold
def test_a_scripted_agent_sees_no_real_key_and_keeps_its_other_variables(project):
    project.write("app/.env", "REGION=from-dotenv\nSEARCH_API_KEY=dotenv-real-key\nPINNED=from-dotenv\n")
    project.write("app/tools.py", (AGENTS / "surroundings.py").read_bytes())
    project.write(
        "a.yaml",
        """
        env: {DOTENV_FILE: .env, PINNED: from-spec, GIVEN_API_KEY: given, GONE: null}
        tests:
          - name: passes
            tool: app/tools.py:variable
            cases:
              - {id: OPENAI_API_KEY, seen: placeholder}
              - {id: SHOP_TOKEN, seen: placeholder}
              - {id: SEARCH_API_KEY, seen: placeholder}
              - {id: UNSET_API_KEY, seen: unset}
              - {id: REGION, seen: from-dotenv}
              - {id: PINNED, seen: from-spec}
              - {id: GIVEN_API_KEY, seen: given}
              - {id: GONE, seen: unset}
            args: {name: "{{ id }}"}
            expect: {result: "{{ seen }}"}
          - name: passes where the code cannot go on without one
            tool: app/tools.py:variable
            matrix: {key: [UNSET_API_KEY, BOT_TOKEN]}
            args: {name: "{{ key }}", insist: true}
            expect: {result: placeholder}
          - {name: passes untraced, tool: app/tools.py:is_traced, expect: {result: "False"}}
        """,
    )
    env = KEYS | {"SHOP_TOKEN": "shop-real-token", "GONE": "here", "LANGCHAIN_TRACING_V2": "true"}
    assert_as_named(project.run("a.yaml", "--live", env=env))


def test_a_real_model_finds_its_key_in_dotenv(tmp_path):
    with served(tmp_path) as (project, server):
        project.write("app/.env", "OPENAI_API_KEY=dotenv-real-key\n")
        project.write("app/agent.py", "def answer(text):\n    return text\n")
        project.write(
            "a.yaml",
            """
            agent: app/agent.py:answer
            models: {judge: "openai:judge"}
            tests:
              - name: passes
                matrix: {flag: [true, false]}
                live: "{{ flag }}"
                input: Hi
                expect: {judge: {criteria: A}}
            """,
        )
        assert_as_named(project.run("a.yaml", "--live"))
    assert [call.key for call in server.calls] == ["dotenv-real-key"] * 2


def test_an_allowed_host_is_really_called(tmp_path):
    with served(tmp_path) as (project, server):
        project.write(
            "a.yaml",
            f"""
            allow_hosts: ["127.0.0.1:{server.server_port}"]
            tests:
              - name: passes
                tool: AGENTS/fetching.py:fetch
                matrix: {{client: [httpx, httpx2, async httpx, async httpx2, requests, urllib, aiohttp]}}
                args: {{client: "{{{{ client }}}}", url: /service/a, body: {{seats: 2}}}}
                expect: {{result: {{starts_with: "200", contains: seats}}}}
              - name: passes by name
                tool: AGENTS/fetching.py:fetch
                allow_hosts: ["local*"]
                matrix: {{client: [httpx, async httpx, requests, aiohttp]}}
                args: {{client: "{{{{ client }}}}", url: "http://localhost:{server.server_port}/service/b"}}
                expect: {{result: {{starts_with: "200"}}}}
              - name: passes with a mock first
                tool: AGENTS/fetching.py:fetch
                args: {{client: httpx, url: /service/c}}
                http_mocks: [{{url: "*/c", text: mocked}}]
                expect: {{result: 200 mocked}}
              - name: passes with an endless stream
                tool: AGENTS/fetching.py:first_event
                expect: {{result: "data: first"}}
            """,
        )
        assert_as_named(project.run("a.yaml"))
    paths = sorted(path for _, path, _ in server.requests)
    assert paths == ["/service/a"] * 7 + ["/service/b"] * 4 + ["/service/events"]
