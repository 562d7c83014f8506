"""What can be set in specrunner.yaml, at the top of a file, or on a test."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, WithJsonSchema

from specrunner.matchers.model import (
    READ_NUMBER,
    Model,
    Names,
    OneOrMany,
    Positive,
    Reference,
    Words,
    about,
    refuse,
    shaped,
)
from specrunner.matchers.regex import Regex
from specrunner.matchers.values import CLEAR_ANSWER, Value
from specrunner.spec.clock import Moment
from specrunner.spec.expect import Expect
from specrunner.spec.files import FileSeed
from specrunner.spec.real_models import Models, Persona
from specrunner.spec.redaction import Redaction
from specrunner.spec.web import WebAgent
from specrunner.spec.world import HttpMock, RetrieverMock, StoreItem, ToolMock
from specrunner.tree import NULL, Bare, Cell


class BuiltAgent(Model):
    """An agent that specrunner builds with LangChain's create_agent."""

    tools: list[Reference] = about("Its tools, each as file.py:name. A name may stand for a list of tools.", [])
    system_prompt: str | None = about("Its system prompt.")
    middleware: list[Reference] = about("Its middleware, each as file.py:name.", [])


class ObjectAgent(Model):
    """An agent that is an object, or a part of one. The object is made afresh for each test."""

    build: Reference = about("The class or function that makes the object, as file.py:name.", ...)
    args: Annotated[dict[str, Value], CLEAR_ANSWER] = about("Its keyword arguments.", {})
    call: Words | None = about("The method or attribute that is the agent. By default the object itself.")


class RunConfig(Model):
    """What LangChain calls the RunnableConfig."""

    run_name: Words | None = about("The run's name in traces. By default the test's name.")
    tags: list[Words] = about("Tags for traces.", [])
    metadata: dict[str, Value] = about("Metadata for traces.", {})
    configurable: Annotated[dict[str, Value], CLEAR_ANSWER] = about(
        "Values that the agent reads from config['configurable'].", {}
    )
    recursion_limit: Positive | None = about("The most steps that the graph may take in one turn.")


def _form_of_agent(value: Any) -> str:
    if not isinstance(value, dict):
        return "<name>"
    if value.keys() & {"build", "call"} and not value.keys() & {"app", "url"}:
        return "<object>"
    return "<web>" if value.keys() & WebAgent.model_fields else "<mapping>"


Agent = Annotated[
    Annotated[Reference, Tag("<name>")]
    | Annotated[BuiltAgent, Tag("<mapping>")]
    | Annotated[ObjectAgent, Tag("<object>")]
    | Annotated[WebAgent, Tag("<web>")],
    Discriminator(_form_of_agent),
]
Context = Annotated[dict[str, Value], CLEAR_ANSWER]
VariableName = Annotated[str, *shaped(r"^[^=\x00]+$", "this cannot be the name of a variable", "Leave out the =.")]
EnvValue = Annotated[
    str | None,
    BeforeValidator(lambda value: None if value is NULL else value),
    WithJsonSchema({"type": ["string", "number", "boolean", "null"]}),
]
Host = Annotated[
    str,
    BeforeValidator(
        lambda host: refuse("a number is no host", hint="Write host:port.") if type(host) is Bare else host
    ),
    *shaped(
        r"^(/.+|[^/\s]+)$", "this is not a host", "Write a name or address, with :port if you like, and no http://."
    ),
]


# What people and exports put in a cell that has nothing to say.
_NO_REASON = re.compile(r"false|[-\u2010-\u2015\u2212\uff0d_./☐]+|n/?a|none|null|nil|nan")


def _reason_to_skip(value: Any) -> Any:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in ("no", "off", "n", "f", "0", "0.0"):
        refuse(f"{value} would be the reason for skipping this test", hint="To run it, write false.")
    return None if _NO_REASON.fullmatch(word) or (not word and isinstance(value, Cell)) else value


class Settings(Model):
    agent: Agent | None = about(
        "The agent: file.py:name, package.module:name or langgraph.json:graph id, or a mapping that builds one or "
        "names an app."
    )
    pythonpath: Names = about("Extra folders to import from.", [])
    env: dict[VariableName, EnvValue] = about("Variables set before the agent is imported. null unsets one.", {})
    context: Context | None = about("LangGraph's runtime context.")
    config: RunConfig | None = about("LangChain's config for the run.")
    memory: Literal["server", "own"] | None = about(
        "server: whatever runs the graph in production gives it a checkpointer and a store. own: it has only what it "
        "was compiled with. By default own, but server for a graph of a langgraph.json, an uncompiled graph, a "
        "factory that takes checkpointer, and an agent built in YAML."
    )
    now: Moment | None = about("The time and zone at which the agent's clock starts, as in 2026-03-13T09:00:00+09:00.")
    timeout: Annotated[float, Field(gt=0, le=86_400), READ_NUMBER] | None = about(
        "Seconds for one test, the agent's import not counted. 30, or 120 with a real model."
    )
    max_model_calls: Positive | None = about(
        "Stops a runaway agent: the most calls to a real model in one test (100), or in a row to a response "
        "with times: always in one turn (200)."
    )
    tags: Names = about("Labels to select tests by.", [])
    skip: Annotated[Words | None, BeforeValidator(_reason_to_skip)] = about(
        "A reason to skip. false undoes a skip from above."
    )
    expect: Expect | None = about("What must happen. Set above a test, it adds to the test's own checks.")
    vars: dict[str, Any] = about("Values for {{ name }}.", {})
    tool_mocks: dict[str, OneOrMany[ToolMock]] = about(
        "Stand-ins for tools, by tool name, or for plain functions, as file.py:name.", {}
    )
    http_mocks: list[HttpMock] = about("Answers to HTTP requests. The first that fits and is not spent answers.", [])
    retriever_mocks: list[RetrieverMock] = about(
        "Answers to searches of vector stores and retrievers. The first that fits and is not used up answers.", []
    )
    allow_hosts: list[Host] = about("Hosts that the agent may really connect to. * is any text.", [])
    files: dict[Words, FileSeed] = about(
        "Files that the test starts with. A path starts from the agent's working folder, or from ~.", {}
    )
    store: list[StoreItem] = about("Items that are in the long-term store when the test starts.", [])
    models: Models | None = about("Real models for the agent, the simulated user and the judge.")
    personas: dict[str, Persona] = about("Your own kinds of simulated user, by name.", {})
    redact: list[Redaction] = about("More variables, fields and patterns whose values are masked.", [])
    replay_ignore: list[Regex] = about(
        "Regular expressions for text that may differ between a recording and its replay.", []
    )
