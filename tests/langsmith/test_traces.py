"""Traces, against the stand-in that tests/support/langsmith_server.py describes."""

import time

import pytest

from tests.support.langsmith_server import KEY, Refusal

SPEC = """
    agent: AGENTS/traced.py:chain
    env: {SHOP_API_TOKEN: tok-91ab77c3d2e5}
    tests:
      - {name: chain, input: hi, expect: {answer: {contains: HI}}, now: "2020-01-01T00:00:00Z"}
      - {name: own client, agent: AGENTS/traced.py:with_own_client, input: ho, expect: {answer: {contains: HO}}}
    """
PASSED = {"chain": "passed", "own client": "passed"}


def test_traces_go_where_the_agents_own_settings_say_and_are_masked(project, server):
    project.write("a.yaml", SPEC)
    settings = project.write("own/.env", "".join(f"{k}={v}\n" for k, v in server.env.items()) + "LANGSMITH_PROJECT=qa")
    # With no address in the environment, a mistake here must still end on loopback.
    project.write(".env", "")
    project.env["LANGCHAIN_ENDPOINT"] = project.env.pop("LANGSMITH_ENDPOINT")
    env = {"SETTINGS": str(settings), "LANGSMITH_TRACING": "true"}
    assert project.run("a.yaml", env=env).statuses == PASSED
    assert not server.requests

    run = project.run("a.yaml", "--langsmith", env=env)
    assert run.statuses == PASSED
    assert run.out.endswith("LangSmith: Sent the traces of 2 tests.\n")
    runs = {each["name"]: each for each in server.runs.values()}
    assert runs["inner"]["parent_run_id"] == runs["outer"]["id"]
    assert (runs["outer"]["outputs"], runs["own"]["outputs"]) == ({"output": "HI ***"}, {})
    assert {each["session_name"] for each in runs.values()} == {"qa"}
    assert not any(secret.encode() in body for _, _, body, _ in server.requests for secret in ("tok-91ab", KEY))


@pytest.mark.parametrize("status", [401, 503])
def test_lost_traces_are_said_and_change_no_result(project, server, status):
    def refuse(method, path):
        raise Refusal(status)

    server.before = refuse
    project.write("a.yaml", SPEC)
    run = project.run("a.yaml", "--langsmith", env=server.env)
    assert (run.code, run.statuses) == (0, PASSED)
    assert f"NOT SENT, or sent only in part: 2 tests.\n  {server.url[7:]} answered {status}" in run.out


def test_sending_is_no_part_of_a_timeout_and_a_hung_test_has_its_trace(project, server):
    server.before = lambda method, path: time.sleep(2.5)
    project.write(
        "a.yaml",
        """
        agent: AGENTS/traced.py:chain
        timeout: 2
        expect: {answer: HI}
        tests: [{name: quick, input: hi}, {name: hangs, input: hang}]
        """,
    )
    run = project.run("a.yaml", "--langsmith", env=server.env)
    assert run.statuses == {"quick": "passed", "hangs": "error"}
    errors = sorted(each.get("error", "") for each in server.runs.values() if each["name"] == "inner")
    assert errors == ["", "The test ended before this run did."]
