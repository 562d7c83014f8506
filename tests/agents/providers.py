"""One real class for each provider, and a graph that uses the one named in its input."""

import os
from typing import Any, TypedDict

from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.chat_models import init_chat_model
from langchain_core.tools import tool
from langgraph.graph import StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict as SchemaDict

CLAUDE_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
AWS = {"region_name": "us-east-1", "aws_access_key_id": "test", "aws_secret_access_key": "test"}
MODELS = {
    "openai": ("openai:gpt-4o", {"api_key": "test", "stream_usage": True}),
    "openai_responses": ("openai:gpt-4o", {"api_key": "test", "use_responses_api": True}),
    "azure": ("azure_openai:gpt-4o", {"api_key": "test", "api_version": "2024-10-21", "stream_usage": True}),
    "anthropic": ("anthropic:claude-sonnet-4-5", {"api_key": "test"}),
    "gemini": ("google_genai:gemini-2.5-flash", {"api_key": "test"}),
    "gemini_3": ("google_genai:gemini-3-pro-preview", {"api_key": "test"}),
    "bedrock_converse": (f"bedrock_converse:{CLAUDE_ON_BEDROCK}", AWS),
    "bedrock": (f"bedrock:{CLAUDE_ON_BEDROCK}", AWS),
    "ollama": ("ollama:llama3.1", {}),
}


def build_model(provider, **more):
    name, options = MODELS[provider]
    key = "endpoint_url" if "bedrock" in provider else "azure_endpoint" if provider == "azure" else "base_url"
    address = {key: os.environ["SERVICE_URL"]}
    return init_chat_model(name, **options, **address, **more)


# For the many tests of structured output, as a client is slow to build. The other tests build their own.
built_at_import = build_model(os.environ["PROVIDER"]) if "PROVIDER" in os.environ else None


@tool
def get_weather(city: str, days: int | None = None) -> str:
    """The weather in a city."""
    return f"{city}: sunny"


class Reading(BaseModel):
    """One measurement."""

    degrees: float


class Forecast(BaseModel):
    """The weather to come."""

    city: str
    readings: list[Reading]
    warning: str | None = None


class ReadingDict(SchemaDict):
    degrees: float


class ForecastDict(SchemaDict):
    """The weather to come."""

    city: str
    readings: list[ReadingDict]


SCHEMAS = {"pydantic": Forecast, "typed_dict": ForecastDict, "json": Forecast.model_json_schema()}
STRATEGIES = {"auto": lambda schema: schema, "tool": ToolStrategy, "provider": ProviderStrategy}


def reply_of(provider, how, offers):
    model = build_model(provider)
    model = model.bind_tools([get_weather]) if offers else model
    if how == "invoke":
        return model.invoke("Weather?")
    first, *rest = model.stream("Weather?")
    return sum(rest, first)


class State(TypedDict, total=False):
    provider: str
    how: str
    schema: str
    offers: bool
    output: Any


def reply(state):
    return {"output": reply_of(state["provider"], state["how"], state["offers"]).model_dump(mode="json")}


def structure(state):
    model = built_at_import or build_model(state["provider"])
    how, schema = state["how"], SCHEMAS[state["schema"]]
    if how in STRATEGIES:
        inner = create_agent(model, [get_weather], response_format=STRATEGIES[how](schema))
        return {"output": inner.invoke({"messages": ["Weather?"]})["structured_response"]}
    options = {} if how == "default" else {"method": how}
    return {"output": model.with_structured_output(schema, **options).invoke("Weather, as JSON?")}


def work(state):
    return structure(state) if "schema" in state else reply(state)


graph = StateGraph(State).add_node(work).set_entry_point("work")


def agent(config):
    return create_agent(build_model(config["configurable"]["provider"]), [get_weather], system_prompt="Be brief.")
