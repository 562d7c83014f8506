"""Live runs, with the providers' real clients against a loopback server."""

import threading
from collections import Counter

from tests.support.model_server import USAGE, ModelServer, Status, plain_reply
from tests.support.serving import KEYS, assert_as_named, served

OTHER_KEYS = {
    "GOOGLE_API_KEY": "google-real-key",
    "AWS_ACCESS_KEY_ID": "aws-real-id",
    "AWS_SECRET_ACCESS_KEY": "aws-real-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
}
PROVIDERS = """
    agent: AGENTS/live.py:agent
    models: {judge: "{{ model }}", user: "{{ model }}"}
    templates:
      each:
        live: true
        env: {MODEL: "{{ model }}", RESPONSES_API: "{{ responses_api }}"}
        cases:
          - {id: openai, model: "openai:gpt-4o", responses_api: ""}
          - {id: responses, model: "openai:gpt-4o", responses_api: "1"}
          - {id: anthropic, model: "anthropic:claude-sonnet-4-5", responses_api: ""}
          - {id: gemini, model: "google_genai:gemini-2.5-flash", responses_api: ""}
          - {id: bedrock, model: "bedrock_converse:amazon.nova-pro-v1:0", responses_api: ""}
          - {id: ollama, model: "ollama:llama3", responses_api: ""}
    tests:
      - name: passes with a user, a judge and a stream
        use: each
        stream: true
        user: {goal: Learn the weather}
        tool_mocks: {get_weather: {returns: hail}}
        expect:
          trajectory: [{name: get_weather, args: {city: Seoul}}]
          answer: The tool says hail
          tokens: 36
          judge: {criteria: Gives the weather}
"""


def test_each_provider_answers_for_agent_user_and_judge_and_is_replayed(tmp_path):
    with served(tmp_path) as (project, server):
        project.write("a.yaml", PROVIDERS)
        skipped = project.run("a.yaml", env=KEYS)
        assert set(skipped.statuses.values()) == {"skipped"} and not server.calls
        assert "--record" in skipped.out

        assert_as_named(project.run("a.yaml", "--record", "--json", "r.json", env=KEYS | OTHER_KEYS))
        assert {call.key for call in server.calls} >= set(KEYS.values())
        each = sum(USAGE)
        for test in project.json("r.json")["tests"]:
            assert test["metrics"]["tokens"] == {"agent": 2 * each, "user": 2 * each, "judge": each}

        server.calls.clear()
        assert_as_named(project.run("a.yaml"))
        assert not server.calls


def test_models_agent_answers_in_place_of_the_agents_own(tmp_path):
    with served(tmp_path) as (project, server):
        project.write(
            "a.yaml",
            """
            models: {agent: "anthropic:claude-sonnet-4-5"}
            tests:
              - name: passes under another provider's class
                agent: AGENTS/live.py:agent
                live: true
                input: Weather in Jeju?
                expect: {answer: "The tool says Jeju: sunny", sent: {model: claude-sonnet-4-5}}
              - name: passes with structured output
                agent: AGENTS/live.py:forecaster
                live: true
                input: Forecast
                expect: {structured: {$includes: {degrees: 1}}}
              - name: passes when built in YAML
                agent: {tools: [AGENTS/live.py:get_weather]}
                live: true
                input: Weather in Jeju?
                expect: {trajectory: [get_weather]}
              - name: passes from its script when not live
                agent: AGENTS/live.py:agent
                input: Hello
                responses: [Scripted]
                expect: {answer: Scripted}
            """,
        )
        assert_as_named(project.run("a.yaml", "--record", env={"ANTHROPIC_API_KEY": KEYS["ANTHROPIC_API_KEY"]}))
        assert {(call.model, call.key) for call in server.calls} == {("claude-sonnet-4-5", KEYS["ANTHROPIC_API_KEY"])}
        assert len(server.calls) == 5
        assert_as_named(project.run("a.yaml"))


def test_a_streaming_model_that_is_built_during_the_run_answers_or_names_its_key(tmp_path):
    with served(tmp_path) as (project, _):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:built_late
            expect: {answer: You said Hi}
            tests:
              - {name: passes, live: true, input: Hi, env: {LATE_MODEL: "openai:gpt-4o"}}
              - name: "errors with none: set ANTHROPIC_API_KEY"
                live: true
                input: Hi
                env: {LATE_MODEL: "anthropic:a"}
            """,
        )
        assert_as_named(project.run("a.yaml", "--live", env={"OPENAI_API_KEY": KEYS["OPENAI_API_KEY"]}))


def test_a_missing_key_or_package_is_named_before_any_call(tmp_path):
    with served(tmp_path) as (project, server):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:agent
            expect: {model_calls: 1}
            tests:
              - {name: usable, live: true, input: Hi, models: {agent: "ollama:llama3"}}
              - {name: own key, live: true, input: Hi}
              - {name: own key again, live: true, input: Hi, env: {MODEL: "anthropic:claude-sonnet-4-5"}}
              - name: judge
                input: Hi
                responses: [Hi]
                models: {judge: "openai:gpt-4o"}
                expect: {judge: {criteria: A}}
              - {name: package, live: true, input: Hi, models: {agent: "mistralai:small"}}
            """,
        )
        run = project.run("a.yaml", "--live")
    assert (run.code, server.calls) == (2, [])
    cases = run.cases
    assert "OPENAI_API_KEY" in cases["own key"].text and "OPENAI_API_KEY" in cases["judge"].text
    assert "ANTHROPIC_API_KEY" in cases["own key again"].text
    assert "langchain-mistralai" in cases["package"].text


def test_trouble_at_the_provider_is_never_taken_for_the_agents_behaviour(tmp_path):
    tries = Counter()

    def reply(call):
        tries[call.last] += 1
        if call.tools:
            return [("get_weather", {"city": "again"})]
        troubles = {
            "busy": Status(429) if tries["busy"] < 4 else "At last",
            "always busy": Status(429),
            "down": Status(503),
            "wrong key": Status(401, f"Incorrect key: {call.key}"),
            "no money": Status(400, "Your credit balance is too low"),
            "too long": Status(400, "The prompt is too long"),
        }
        return troubles[call.last]

    with served(tmp_path, reply) as (project, _):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:forgiving
            templates: {sorry: {live: true, expect: {answer: {starts_with: Sorry}}}}
            tests:
              - {name: passes after rate limits, live: true, input: busy, expect: {answer: At last, model_calls: 1}}
              - {name: "errors when they last: gave no answer", use: sorry, input: always busy}
              - {name: "errors in an outage: says nothing about the agent", use: sorry, input: down}
              - {name: "errors with a wrong key: Check the key", use: sorry, input: wrong key}
              - {name: "errors with no credit: credit balance", use: sorry, input: no money}
              - {name: passes when the agent handles a request that is refused, use: sorry, input: too long}
              - name: "fails in a loop: past 3 calls"
                agent: AGENTS/live.py:agent
                live: true
                max_model_calls: 3
                input: loop
                expect: {model_calls: {min: 1}}
            """,
        )
        run = project.run("a.yaml", "--record", env=KEYS)
        assert_as_named(run)
        assert KEYS["OPENAI_API_KEY"] not in run.out
        assert (tries["always busy"], tries["down"], tries["loop"] + tries["again: sunny"]) == (6, 3, 3)
        assert len(list(tmp_path.glob("_recordings/a/*"))) == 3
        assert_as_named(project.run("a.yaml", "-k", "passes"))


def test_a_redirect_is_followed_and_a_page_that_is_no_reply_is_shown(tmp_path):
    with served(tmp_path, plain_reply) as (project, server):
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:agent
            env: {OPENAI_BASE_URL: "{{ env.SERVICE_URL }}/{{ place }}/v1"}
            templates: {each: {live: true, input: Hi, expect: {model_calls: 1}}}
            tests:
              - {name: passes, use: each, vars: {place: moved}}
              - {name: passes when async, use: each, vars: {place: moved}, agent: "AGENTS/live.py:in_a_loop"}
              - {name: 'errors elsewhere: not a model''s reply: "Please sign in"', use: each, vars: {place: elsewhere}}
            """,
        )
        assert_as_named(project.run("a.yaml", "--record", env=KEYS))
        assert len(server.calls) == 2
    assert_as_named(project.run("a.yaml", "-k", "passes"))


def test_waiting_tests_run_side_by_side_under_their_cap(tmp_path):
    six_at_once, lock, waiting, most = threading.Barrier(6, timeout=100), threading.Lock(), [], []

    def reply(call):
        with lock:
            waiting.append(call)
            most.append(len(waiting))
        six_at_once.wait()
        waiting.pop()
        return plain_reply(call)

    with served(tmp_path, reply) as (project, _):
        spec = "{name: passes, live: true, input: Hi, repeat: 12, expect: {answer: You said Hi}}"
        project.write("a.yaml", f"agent: AGENTS/live.py:agent\ntests: [{spec}]")
        assert_as_named(project.run("a.yaml", "--live", "--live-jobs", 6, "-j", 1, env=KEYS))
    assert max(most) == 6
    assert not (tmp_path / "_recordings").exists()


def test_langsmith_gets_traces_only_when_asked(tmp_path):
    with served(tmp_path) as (project, _), ModelServer() as langsmith:
        project.write(
            "a.yaml",
            """
            agent: AGENTS/live.py:agent
            expect: {answer: Hello}
            tests:
              - name: passes with config
                config: {run_name: named-run, tags: [tag-one], metadata: {build: build-77}}
                input: Hi
                responses: [Hello]
              - {name: passes beside mocks, input: Hi, responses: [Hello], http_mocks: [{url: "*", optional: true}]}
            """,
        )
        env = {"LANGSMITH_ENDPOINT": langsmith.url, "LANGSMITH_API_KEY": "lsv2-real-key", "LANGSMITH_TRACING": "true"}
        assert_as_named(project.run("a.yaml", env=env))
        assert not langsmith.requests

        assert_as_named(project.run("a.yaml", "--langsmith", env=env))
    sent = b"".join(body for _, path, body in langsmith.requests if path.startswith("/runs")).decode()
    for expected in ("named-run", "tag-one", "build-77", "passes beside mocks", "Hello", "end_time"):
        assert expected in sent
