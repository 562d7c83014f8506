"""Every provider's real class under a script, beside what that class makes of its service's real answer."""

import itertools
import json

import pytest

from tests.agents import providers
from tests.support import provider_wire as wire

# What agents are seen to read. The rest is ids, times and empty fields.
READ_METADATA = (
    "finish_reason", "normalized_finish_reason", "stop_reason", "stopReason", "done_reason", "status", "model_provider",
    "eval_count",
)  # fmt: skip
METHODS = {
    "openai": ["function_calling", "json_schema", "json_mode"],
    "openai_responses": ["function_calling", "json_schema", "json_mode"],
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
    "anthropic": ("RateLimitError", "InternalServerError"),
    "gemini": ("ChatGoogleGenerativeAIError", "ServerError"),
    "gemini_3": ("ChatGoogleGenerativeAIError", "ServerError"),
    "bedrock_converse": ("ClientError", "ClientError"),
    "bedrock": ("ClientError", "ClientError"),
    "ollama": ("ResponseError", "ResponseError"),
}
CALL = {"name": wire.NAME, "args": wire.ARGS}
FORECAST = {"city": "Seoul", "readings": [{"degrees": 23.5}]}


def shape_of(message):
    content = message.content
    if isinstance(content, list):
        content = [
            {"$includes": {key: block[key] for key in ("type", "text", "name") if key in block}} for block in content
        ]
    metadata = {key: value for key, value in message.response_metadata.items() if key in READ_METADATA}
    for key in message.response_metadata.keys() & {"usage", "token_usage"}:
        metadata[key] = {name: count for name, count in message.response_metadata[key].items() if count}
    return {
        "output.content": content,
        "output.tool_calls": [{"$includes": CALL} for _ in message.tool_calls],
        "output.response_metadata": {"$includes": metadata},
    }


def shape_tests(provider, server):
    for how, (offers, calls) in itertools.product(("invoke", "stream"), ((False, False), (True, False), (True, True))):
        server.calls_a_tool = calls
        response = {"text": wire.TEXT, "usage": {"input": wire.SENT, "output": wire.RECEIVED}}
        yield {
            "name": f"shape {how} {offers} {calls}",
            "input": {"provider": provider, "how": how, "offers": offers},
            "responses": [response | ({"tool_calls": [CALL]} if calls else {})],
            "expect": {"state": shape_of(providers.reply_of(provider, how, offers)), "tokens": 12},
        }


def structured_tests(provider):
    ways = ["default", *METHODS[provider], *providers.STRATEGIES]
    for how, schema, stream in itertools.product(ways, providers.SCHEMAS, (False, True)):
        is_refused_by_the_class = (provider, how, schema) == ("bedrock_converse", "json_schema", "typed_dict")
        if (schema == "pydantic" or not stream) and not is_refused_by_the_class:
            yield {
                "name": f"structured {how} {schema} {stream}",
                "stream": stream,
                "input": {"provider": provider, "how": how, "schema": schema},
                "responses": [{"structured": FORECAST}],
                "expect": {"state": {"output": {"$includes": FORECAST}}, "trajectory": []},
            }
    # ChatBedrock does not send the schema of a provider's strategy.
    for how in set(ways) - {"json_mode", *(("auto", "provider") if provider == "bedrock" else ())}:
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
def test_a_script_stands_in_for_the_service(project, monkeypatch, provider):
    with wire.serving() as server:
        monkeypatch.setenv("SERVICE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LANGSMITH_TRACING", "false")
        tests = [*shape_tests(provider, server), *structured_tests(provider), *agent_tests(provider)]
    spec = project.write("spec.yaml", json.dumps({"agent": "AGENTS/providers.py:graph", "tests": tests}, indent=1))

    run = project.run(spec, "-j1", env={"PROVIDER": provider})

    wanted = {test["name"]: "failed" if test["name"].startswith("misfit") else "passed" for test in tests}
    assert run.statuses == wanted, "\n".join(c.text for name, c in run.cases.items() if c.status != wanted[name])
    assert all("does not fit" in case.text for case in run.cases.values() if case.status == "failed")
