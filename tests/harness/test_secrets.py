"""No secret is shown or stored, and what was masked still replays. Every secret here is made up, and has HUSH in it."""

import base64
import re

from tests.support.model_server import plain_reply
from tests.support.serving import KEYS, assert_as_named, recordings, served

AGENT = '''
import base64, json, os
import httpx, requests
from langchain.agents import create_agent

URL = os.environ["SERVICE_URL"] + "/service"
# As if read from a settings file, so that no variable is named like a key.
OWN = os.getenv("OWN", "")[::-1] or None


def log_in(user: str, password: str) -> str:
    """Log in."""
    return f"welcome, {len(password)}"


def renew() -> str:
    """Fetch a token, read it and use it."""
    token = httpx.get(f"{URL}/login", headers={"Authorization": os.getenv("ISSUED", "")}).json()["you_sent"]
    claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    httpx.get(f"{URL}/me", params={"t": token}, headers={"Authorization": f"Bearer {token}"})
    return f"{token} lasts until {claims['exp']}"


def member(member_no: int) -> str:
    """Look a member up."""
    found = httpx.post(f"{URL}/members", json={"member_no": member_no, "secret": "blue"}).json()["body"]
    return f"next is {json.loads(found)['member_no'] + 0:d} in {json.loads(found)['secret']}"


def send() -> str:
    """Send keys in many places."""
    requests.get(f"{URL}/maps", params={"key": OWN, "page_token": os.getenv("PAGE", "aB3dE5fG7hI9jK1")})
    requests.post(f"{URL}/form", data={"to": "Ann", "token": OWN})
    httpx.post(f"{URL}/json", json={"to": "Ann", "accessKey": OWN, "member_no": 20260417})
    httpx.post(f"{URL}/xml", content=f"<a><password>{OWN}</password></a>")
    httpx.post(URL + os.getenv("ALERT_WEBHOOK", "/none"), auth=("bot", "HUSHbasic0001"))
    print("sent HUSHbasic0001 with", OWN, "for DESK-4411-HUSH")
    return "sent"


agent = create_agent("openai:gpt-4o", [log_in, renew, member, send], system_prompt=f"The desk is {OWN} today.")
'''
SPEC = r"""
agent: agent.py:agent
redact: [member_no, {matches: 'DESK-\d+-\w+'}]
tests:
  - name: passes with a password that the model repeats
    live: true
    env: {OWN: ""}
    input: "log_in as ann with {{ env.WORD }} please"
    expect: {executed: [{name: log_in, args: {user: ann, password: "{{ env.WORD }}"}}]}
  - name: passes with a token that the agent reads
    live: true
    env: {OWN: ""}
    input: renew
    expect: {tool_messages: [{ends_with: until 99}]}
  - name: passes with a secret number
    live: true
    env: {OWN: ""}
    input: "member {{ env.NUMBER }}"
    expect: {tool_messages: [{starts_with: next is}]}
  - name: passes with keys in many places
    live: true
    input: send
    expect: {tool_messages: [sent]}
"""
REPORTS = ("--json", "out/r.json", "--html", "out/r.html", "--trace")


def reply(call):
    name, *words = call.last.split()
    if call.messages[-1][0] == "user":
        if name == "member":
            return [(name, {"member_no": int(words[0])})]
        return [(name, {"user": words[1], "password": words[3]} if words else {})]
    return plain_reply(call)


def assert_nothing_leaked(project, run):
    files = [path for path in project.folder.rglob("*.*") if path.is_file() and path.name not in ("agent.py", "a.yaml")]
    written = {path.name: path.read_text() for path in files if path.suffix != ".pyc"} | {"terminal": run.out}
    assert {name: found for name, text in written.items() if (found := re.findall(".{,60}HUSH.{,20}", text))} == {}


def test_a_masked_recording_replays_with_other_keys_or_none_and_can_be_frozen(tmp_path):
    claims = base64.urlsafe_b64encode(b'{"exp": 99}').decode().rstrip("=")
    env = {
        "OWN": "HUSHownKey0001"[::-1],
        "WORD": "HUSHword00001",
        "NUMBER": "77001234",
        "ALERT_WEBHOOK": "/in/team1/HUSHwebhook0001",
        "ISSUED": f"eyJhbGciOiJIUzI1NiJ9.{claims}.HUSHsigned0001",
    }
    with served(tmp_path, reply) as (project, server):
        project.write("agent.py", AGENT)
        project.write("a.yaml", SPEC)
        run = project.run("a.yaml", "--record", *REPORTS, env=KEYS | env)
        assert_as_named(run)
        assert_nothing_leaked(project, run)
        stored = "".join(recordings(project).values())
        assert "aB3dE5fG7hI9jK1" in stored and not re.search("20260417|77001234", stored)
        server.calls.clear(), server.requests.clear()

        others = {"OWN": "HUSHotherKey002"[::-1], "WORD": "HUSHword00002", "ALERT_WEBHOOK": "/in/b/HUSHwebhook0002"}
        for variables in (others, {"WORD": "thirteenchars"}):
            run = project.run("a.yaml", *REPORTS, env=variables | {"NUMBER": "77005678"})
            assert_as_named(run)
            assert_nothing_leaked(project, run)

        run = project.run("a.yaml::passes with keys in many places", env=env | {"PAGE": "zZ3dE5fG7hI9jK2"})
        assert run.code == 1 and "zZ3dE5fG7hI9jK2" in run.out and "out of date" in run.out
        assert_nothing_leaked(project, run)

        run = project.run("freeze", "a.yaml", "-o", "frozen.yaml", env=env)
        assert run.code == 0, run.out
        assert_nothing_leaked(project, run)
        assert not server.calls and not server.requests


GRAPH = """
import os
import httpx
from langgraph.graph import StateGraph
from typing_extensions import TypedDict


class State(TypedDict, total=False):
    ask: str
    account: dict
    note: str


def hush(name):
    return f"HU{'SH'}{name}0001"


def work(state):
    if state["ask"] == "request":
        httpx.get(f"https://shop.test/services/T1/B1/{hush('hook')}", params={"key": hush("query"), "q": "shoes"})
    print("using", hush("state"), os.environ["DATABASE_URL"], "p@" + hush("url"))
    return {"account": {"clientSecret": hush("state"), "id": "cus_NffrFeUfNV2Hib"}, "note": hush("state")}


graph = StateGraph(State).add_node(work).set_entry_point("work").compile()
"""


def test_a_failure_shows_no_secret_and_keeps_the_rest(project):
    project.write("agent.py", GRAPH)
    project.write(
        "a.yaml",
        """
        agent: agent.py:graph
        tests:
          - {name: "fails in state: cus_NffrFeUfNV2Hib", input: {ask: state}, expect: {state: {account: 1, note: a}}}
          - {name: "fails with a request: query: {q: shoes}", input: {ask: request}, expect: {nodes: [work]}}
        """,
    )
    env = {"DATABASE_URL": "postgres://app:p%40HUSHurl0001@db/x", "GITHUB_ACTIONS": "true"}

    run = project.run("a.yaml", *REPORTS, env=env | {"GITHUB_STEP_SUMMARY": str(project.folder / "summary.md")})

    assert_as_named(run)
    assert_nothing_leaked(project, run)
