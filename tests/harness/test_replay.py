"""Record and replay."""

import re
import shutil
import threading

import pytest
import yaml

from specrunner.load.recordings import read_recording
from specrunner.load.yaml_writer import dump_yaml
from specrunner.matchers.model import as_written
from tests.support.model_server import Status, plain_reply
from tests.support.project import ROOT
from tests.support.serving import KEYS, assert_as_named, recordings, served


def ticket_reply(call):
    if "open_ticket" not in call.tools or call.schema:
        return plain_reply(call)
    if opened := re.match(r"Opened (\S+)", call.last):
        return [("close_ticket", {"ticket": opened[1]})]
    return [("open_ticket", {})] if call.messages[-1][0] == "user" else "Done"


def test_replay_holds_through_what_differs_on_every_run(tmp_path):
    with served(tmp_path, ticket_reply) as (project, server):
        project.write(
            "a.yaml",
            r"""
            models: {judge: "openai:gpt-4o"}
            tests:
              - name: passes with dates, ids and a named pattern
                agent: AGENTS/live.py:dated
                live: true
                replay_ignore: ['Shift \S+']
                input: Open and close a ticket
                expect:
                  tool_messages: [{starts_with: Opened}, closed]
                  judge: {criteria: Closes the ticket}
              - name: passes with branches that differ only by date
                agent: AGENTS/live.py:fan_out
                live: true
                input: {topics: [cats, "2026-03-25", "2026-03-26"]}
                expect:
                  state:
                    reviews: [{$ends_with: cats}, {$ends_with: "03-25"}, {$ends_with: "03-26"}]
              - name: passes with whole messages printed into a prompt
                agent: AGENTS/live.py:printing_messages
                live: true
                input: Hi
                expect: {model_calls: 2}
              - name: passes with embeddings
                agent: {tools: [AGENTS/surroundings.py:search]}
                models: {agent: "openai:gpt-4o"}
                live: true
                input: Search
                expect: {tool_messages: [the cat sleeps]}
            """,
        )
        server.reply = lambda c: [("search", {"query": "bobcats"})] if c.last == "Search" else ticket_reply(c)
        assert_as_named(project.run("a.yaml", "--record", env=KEYS | {"TZ": "AAA-14"}))
        server.calls.clear(), server.requests.clear()
        assert_as_named(project.run("a.yaml", env={"SHIFT": "B-2", "TZ": "BBB+12"}))
        assert not server.calls and not server.requests


CHANGES = """
    agent: AGENTS/live.py:agent
    memory: server
    models: {judge: "openai:gpt-4o"}
    templates: {asked: {live: true, input: "Weather in Seoul?", expect: {trajectory: [get_weather]}}}
    tests:
      - {name: prompt, use: asked, env: {PROMPT: "Never guess."}}
      - {name: tools, use: asked, env: {DESCRIPTION: The weather.}}
      - {name: model, use: asked, env: {MODEL: "openai:gpt-4.1"}}
      - {name: result, use: asked, tool_mocks: {get_weather: {returns: hail}}}
      - {name: criteria, use: asked, expect: {judge: {criteria: Is polite}}}
      - {name: answer, input: Book, responses: [Booked a window], expect: {judge: {criteria: Books}}}
      - {name: date, input: Book, responses: [Booked for 25 March 2020], expect: {judge: {criteria: Books}}}
      - {name: fewer, live: true, turns: [{input: One}, {input: Two}], expect: {model_calls: {min: 1}}}
      - {name: weights, use: asked, expect: {judge: {criteria: [{criterion: Is right, weight: 2}]}}}
"""
EDITS = {
    "prompt": ("Never guess.", "Guess freely.", "Guess freely"),
    "tools": ("The weather.", "The climate.", "is offered other tools"),
    "model": ("gpt-4.1", "gpt-5", "is another one"),
    "result": ("hail", "sleet", "the tool get_weather gives another result"),
    "criteria": ("Is polite", "Is rude", "Is rude"),
    "answer": ("a window", "an aisle", "an aisle"),
    "date": ("25 March", "26 March", "26 March"),
    "fewer": (", {input: Two}", "", "1 call fewer"),
}


def test_a_change_makes_a_recording_stale(tmp_path):
    with served(tmp_path) as (project, _):
        project.write("a.yaml", spec := CHANGES)
        assert project.run("a.yaml", "--record", env=KEYS).code == 0
        for old, new, _ in EDITS.values():
            spec = spec.replace(old, new)
        project.write("a.yaml", spec.replace("weight: 2", "weight: 3"))
        run = project.run("a.yaml")
    assert run.statuses == dict.fromkeys(EDITS, "failed") | {"weights": "passed"}
    for name, (_, _, shown) in EDITS.items():
        text = "\n".join(line for line in run.cases[name].text.splitlines() if " | " not in line)
        assert "out of date" in text and shown in text and f"a.yaml::{name} --record" in text, text


def test_only_a_passing_run_replaces_a_good_recording(tmp_path):
    with served(tmp_path) as (project, server):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:agent
            expect: {answer: {starts_with: The tool says}}
            tests:
              - {name: same, live: true, input: Seoul and Jeju}
              - {name: wrong, live: true, input: Seoul wrong}
              - {name: down, live: true, input: Seoul down}
            """,
        )
        project.run("a.yaml", "--record", env=KEYS)
        good = recordings(project)
        assert len(good) == 3

        server.reply = lambda call: (
            {"Seoul wrong": "No idea", "Seoul down": Status(500)}.get(call.last) or plain_reply(call)
        )
        run = project.run("a.yaml", "--record", env=KEYS)
        assert run.statuses == {"same": "passed", "wrong": "failed", "down": "error"}
        assert {path.name[:4] for path, text in recordings(project).items() if text != good[path]} == {"same"}
        good = recordings(project)

        asked, stopped = threading.Event(), threading.Event()
        server.reply = lambda call: [asked.set(), stopped.wait(100)] and "Too late"
        with project.start("a.yaml", "--record", env=KEYS) as process:
            assert asked.wait(100)
            process.terminate()
            process.communicate(timeout=100)
        stopped.set()
        assert recordings(project) == good


def test_http_traffic_is_replayed_and_holds_no_secret(tmp_path):
    def reply(call):
        if call.messages[-1][0] == "tool":
            return "Done"
        paths = ["login?api_key=in-the-query-99", "moved", "broken", "day?on=2026-03-25", "day?on=2026-03-26"]
        calls = [("fetch", {"client": call.last, "url": f"/service/{path}"}) for path in paths]
        body = {"password": "in-the-body-77", "note": KEYS["OPENAI_API_KEY"], "seats": 2}
        return [*calls, ("fetch", {"client": call.last, "url": "/service/book", "body": body})]

    with served(tmp_path, reply) as (project, server):
        project.write(
            "a.yaml",
            """
            agent: {tools: [AGENTS/fetching.py:fetch]}
            models: {agent: "openai:gpt-4o"}
            tests:
              - name: passes
                live: true
                matrix: {client: [httpx, async httpx2, requests, urllib, aiohttp]}
                input: "{{ client }}"
                expect:
                  http: [{method: POST, url: "*/book", json: {$includes: {seats: 2}}}]
                  tool_messages:
                    - contains: access_token
                    - contains: /service/here
                    - no connection
                    - contains: "2026-03-25"
                    - contains: "2026-03-26"
                    - contains: seats
            """,
        )
        assert_as_named(project.run("a.yaml", "--record", env=KEYS))
        stored = recordings(project)
        secrets = ["in-the-query-99", "in-the-body-77", "issued-token-7391", "cookie-value-5512", "written-in-the-code"]
        for text in stored.values():
            assert not [each for each in (*secrets, *KEYS.values()) if each in text]

    with served(tmp_path) as (project, server):
        assert_as_named(project.run("a.yaml"))
        first, second, *_ = stored
        first.write_text(stored[first].replace("url: http://127.0.0.1:*/service/book", "url: http://127.0.0.1:*/old"))
        recording = yaml.safe_load(stored[second])
        recording["http_mocks"].append({"method": "GET", "url": "http://127.0.0.1:*/gone"})
        second.write_text(dump_yaml(recording))
        explanations = [case.text for case in project.run("a.yaml").cases.values() if case.status == "failed"]
        assert not server.calls and not server.requests
    assert len(explanations) == 2
    assert all(any(words in text for text in explanations) for words in ("no answer to POST", "no longer asks for GET"))


def keys_in(data):
    if isinstance(data, dict):
        return {key: keys_in(each) for key, each in data.items() if key not in ("headers", "query", "body")}
    return list(map(keys_in, data)) if isinstance(data, list) else None


@pytest.mark.parametrize("released", ["recording-version-1", "recording-version-1-sdk", "recording-version-2"])
def test_a_recording_of_each_released_version_is_still_replayed(project, released):
    """These files must never be recorded again: they stand for those that teams have committed."""
    shutil.copytree(ROOT / "tests" / "released" / released, project.folder, dirs_exist_ok=True)
    project.write("specrunner.yaml", "memory: server")
    assert_as_named(project.run("a.yaml"))

    for path, text in recordings(project).items():
        assert keys_in(as_written(read_recording(str(path)))) == keys_in(yaml.safe_load(text))
    path.write_text(re.sub("^version: .", "version: 99", text))
    assert "from a newer specrunner" in project.run("a.yaml").out


def test_a_new_request_is_stale_in_a_recording_that_has_none(project):
    shutil.copytree(ROOT / "tests" / "released" / "recording-version-1", project.folder, dirs_exist_ok=True)
    project.write("specrunner.yaml", "memory: server")
    ((path, text),) = recordings(project).items()
    path.write_text(text.partition("http_mocks:")[0])
    (case,) = project.run("a.yaml").cases.values()
    assert case.status == "failed" and "it has no answer to POST" in case.text and "--record" in case.text
