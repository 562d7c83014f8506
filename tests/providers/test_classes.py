"""Every provider's real class under a script, beside what that class makes of its service's real answer."""

import itertools
import json

import pytest

from tests.agents import providers
from tests.support import provider_wire as wire
from tests.support.project import Project

# The rest is ids, times and empty fields.
READ_METADATA = (
    "finish_reason", "normalized_finish_reason", "stop_reason", "stopReason", "done_reason", "status", "model_provider",
    "eval_count",
)  # fmt: skip
METHODS = {
    "openai": ["function_calling", "json_schema", "json_mode"],
    "openai_responses": ["function_calling", "json_schema", "json_mode"],
    "azure": ["json_schema"],
    "anthropic": ["function_calling", "json_schema"],
    "gemini": ["function_calling", "json_schema", "json_mode"],
    "gemini_3": ["function_calling", "json_schema"],
    "bedrock_converse": ["function_calling", "json_schema"],
    "bedrock": ["function_calling", "json_schema"],
    "ollama": ["function_calling", "json_schema", "json_mode"],
}
STATUS_ERRORS = {
    "openai": ("RateLimitError", "InternalServerError"),
    "openai_responses": ("RateLimitError", "InternalServerError"),
    "azure": ("RateLimitError", "InternalServerError"),
    "anthropic": ("RateLimitError", "InternalServerError"),
    "gemini": ("ChatGoogleGenerativeAIError", "ServerError"),
    "gemini_3": ("ChatGoogleGenerativeAIError", "ServerError"),
    "bedrock_converse": ("ClientError", "ClientError"),
    "bedrock": ("ClientError", "ClientError"),
    "ollama": ("ResponseError", "ResponseError"),
}
CALL = {"name": wire.NAME, "args": wire.ARGS}
FORECAST = {"city": "Seoul", "readings": [{"degrees": 23.5}]}


def without_ids(value):
    if isinstance(value, dict):
        return {key: without_ids(each) for key, each in value.items() if key not in ("id", "index") and each}
    return list(map(without_ids, value)) if isinstance(value, list) else value


def essence(message):
    """Of a message as plain data, all that an agent may act on."""
    usage, metadata = message["usage_metadata"], message["response_metadata"]
    return {
        "content": without_ids(message["content"]),
        "calls": [(call["name"], call["args"]) for call in message["tool_calls"]],
        "metadata": {key: metadata.get(key) for key in READ_METADATA},
        "tokens": (usage["input_tokens"], usage["output_tokens"]),
    }


@pytest.mark.parametrize("provider", providers.MODELS)
def test_the_agent_gets_the_same_message_from_a_server_a_script_and_a_replay(tmp_path, monkeypatch, provider):
    direct, tests = {}, []
    with wire.serving() as server:
        project = Project(tmp_path, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SERVICE_URL", project.env["SERVICE_URL"])
        monkeypatch.setenv("LANGSMITH_TRACING", "false")
        for how, offers in itertools.product(("invoke", "stream"), (False, True)):
            name, said = f"{how} {offers}", providers.reply_of(provider, how, offers)
            direct[name] = essence(said.model_dump(mode="json"))
            response = {"text": wire.TEXT, "usage": {"input": wire.SENT, "output": wire.RECEIVED}}
            given = {"input": {"provider": provider, "how": how, "offers": offers}, "expect": {"tokens": 12}}
            tests.append(given | {"name": f"live {name}", "live": True})
            tests.append(given | {"name": name, "responses": [response | ({"tool_calls": [CALL]} if offers else {})]})
        project.write("s.yaml", json.dumps({"agent": "AGENTS/providers.py:graph", "tests": tests}, indent=1))
        runs = [project.run("s.yaml", "--record", "--json", "recorded.json")]
    runs.append(project.run("s.yaml", "--json", "replayed.json"))

    for run, file in zip(runs, ("recorded.json", "replayed.json"), strict=True):
        assert set(run.statuses.values()) == {"passed"}, run.out
        got = {
            test["case"]["name"]: essence(test["transcript"]["state"]["output"]) for test in project.json(file)["tests"]
        }
        assert got == direct | {f"live {name}": each for name, each in direct.items()}


def structured_tests(provider):
    ways = ["default", *METHODS[provider], *providers.STRATEGIES]
    # ChatBedrock does not send the schema of a provider's strategy, so no model would answer in it.
    unsent = ("auto", "provider") if provider == "bedrock" else ()
    for how, schema, stream in itertools.product(ways, providers.SCHEMAS, (False, True)):
        is_refused_by_the_class = (provider, how, schema) == ("bedrock_converse", "json_schema", "typed_dict")
        if (schema == "pydantic" or not stream) and not is_refused_by_the_class:
            yield {
                "name": f"{'unasked ' if how in unsent else ''}structured {how} {schema} {stream}",
                "stream": stream,
                "input": {"provider": provider, "how": how, "schema": schema},
                "responses": [{"structured": FORECAST}],
                "expect": {"state": {"output": {"$includes": FORECAST}}, "trajectory": []},
            }
    for how in set(ways) - {"json_mode", *unsent}:
        yield {
            "name": f"misfit structured {how}",
            "input": {"provider": provider, "how": how, "schema": "pydantic"},
            "responses": [{"structured": {"city": "Seoul"}}],
            "expect": {"error": {"type": "Exception"}},
        }


def agent_tests(provider):
    common = {"agent": "AGENTS/providers.py:agent", "config": {"configurable": {"provider": provider}}, "input": "Hi"}
    sent = {"system": "Be brief.", "tools": [wire.NAME], "model": providers.MODELS[provider][0].partition(":")[2]}
    for stream in (False, True):
        yield common | {
            "name": f"tool loop {stream}",
            "stream": stream,
            "responses": [{"tool_calls": [CALL, CALL]}, "It is sunny."],
            "expect": {"answer": "It is sunny.", "tool_messages": ["Seoul: sunny"] * 2, "sent": sent},
        }
    for status, kind in zip((429, 500), STATUS_ERRORS[provider], strict=True):
        yield common | {
            "name": f"status {status}",
            "responses": [{"error": {"status": status}}],
            "expect": {"error": {"type": kind}, "model_calls": 1},
        }
    yield common | {
        "name": "misfit arguments",
        "responses": [{"tool_calls": [{"name": wire.NAME, "args": {"city": "Seoul", "days": "many"}}]}, "Sunny."],
        "expect": {"answer": "Sunny."},
    }


@pytest.mark.parametrize("provider", providers.MODELS)
def test_structured_output_tools_and_errors(project, provider):
    tests = [*structured_tests(provider), *agent_tests(provider)]
    spec = project.write("spec.yaml", json.dumps({"agent": "AGENTS/providers.py:graph", "tests": tests}, indent=1))

    run = project.run(spec, "-j1", env={"PROVIDER": provider})

    wanted = {test["name"]: "failed" if test["name"].startswith(("misfit", "unasked")) else "passed" for test in tests}
    assert run.statuses == wanted, "\n".join(c.text for name, c in run.cases.items() if c.status != wanted[name])
    for name in (name for name, status in wanted.items() if status == "failed"):
        assert ("does not fit" if name.startswith("misfit") else "asks for text") in run.cases[name].text
