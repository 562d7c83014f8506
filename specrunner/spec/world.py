"""The agent's world: mocked tools and services, and the store."""

import math
from typing import Annotated, Literal, Self

from pydantic import Base64Bytes, Field, WithJsonSchema, model_validator

from specrunner.checks.retrievals import SearchPattern
from specrunner.matchers.data import Data
from specrunner.matchers.model import Flag, Model, Number, OneOrMany, Words, about, refuse
from specrunner.matchers.request import RequestPattern, Status
from specrunner.matchers.values import Value
from specrunner.spec.clock import DELAY, Delay
from specrunner.spec.responses import ScriptedError, Times

_TIMES = "How often it answers: a number, or always."
_OPTIONAL = "It may go unused. Mocks set above the test always may."


class MockWhen(Model):
    """Which calls a mock is for."""

    args: Data = about("The call's arguments. Use $includes to name only some.", ...)


class ToolMock(Model):
    """What a tool does in place of its real code."""

    returns: Value = about("What the tool returns.")
    error: ScriptedError | None = about("The tool raises this error.")
    artifact: Value = about("The artifact that goes with the result.")
    state: dict[str, Value] | None = about("An update to the graph's state, for tools that return a Command.")
    when: MockWhen | None = about("Answer only calls that fit this.")
    delay: Delay = about(DELAY, 0)
    times: Times = about(_TIMES, math.inf)
    optional: Flag = about(_OPTIONAL, False)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        results = self.model_fields_set & {"returns", "artifact", "state"}
        if not results and not self.error:
            refuse("this mock does nothing", hint="Give it returns or error.")
        if results and self.error:
            refuse(
                f"error is not allowed beside {min(results)}", "error", hint="Make a list of two entries, with times."
            )
        return self


class HttpMock(RequestPattern):
    """A service's answer to the requests that fit method, url, query and body."""

    status: Status = about("The answer's HTTP status.", 200)
    json_: Value = about("The answer's body, as JSON.", alias="json")
    text: str | None = about("The answer's body, as text.")
    base64: Annotated[Base64Bytes, Field(strict=False), WithJsonSchema({"type": "string"})] | None = about(
        "The answer's body, as bytes in Base64."
    )
    headers: dict[str, OneOrMany[str]] = about(
        "The answer's headers. A list repeats one, as for several cookies under set-cookie.", {}
    )
    error: Literal["timeout", "connection", "disconnect"] | None = about(
        "No answer comes: the client raises its own error."
    )
    delay: Delay = about(DELAY, 0)
    times: Times = about(_TIMES, math.inf)
    optional: Flag = about(_OPTIONAL, False)

    @property
    def header_pairs(self) -> list[tuple[str, str]]:
        return [(name.lower(), value) for name, values in self.headers.items() for value in values]

    @model_validator(mode="after")
    def _gives_one_answer(self) -> Self:
        if "url" not in self.model_fields_set:
            refuse("url is missing", hint='To answer every request, write url: "*".')
        given = [key.rstrip("_") for key in ("error", "json_", "text", "base64") if key in self.model_fields_set]
        if len(given) > 1:
            refuse(f"{given[0]} is not allowed beside {given[1]}", given[1])
        return self


class MockDocument(Model):
    """A document that a search finds. Text alone is its content."""

    scalar_means = ("content",)
    content: str = about("Its text.", ...)
    metadata: dict[str, Value] = about("Its metadata, such as source.", {})
    id: Words | None = about("Its id.")
    score: Number | None = about("For a search that gives scores. By default that of a perfect match.")


class RetrieverMock(Model):
    """What a search of a vector store or a retriever finds."""

    returns: list[MockDocument] | None = about("The documents, the best first. No more than the search's k are given.")
    error: ScriptedError | None = about("The search raises this error.")
    when: SearchPattern | None = about("Answer only searches that fit this.")
    delay: Delay = about(DELAY, 0)
    times: Times = about(_TIMES, math.inf)
    optional: Flag = about(_OPTIONAL, False)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.returns is None and not self.error:
            refuse("this mock does nothing", hint="Give it returns or error. For no document, write returns: [].")
        if self.returns is not None and self.error:
            refuse("error is not allowed beside returns", "error", hint="Make a list of two entries, with times.")
        return self


class StoreItem(Model):
    """An item that is in the long-term store when the test starts."""

    namespace: OneOrMany[Words] = about("The item's namespace.", ...)
    key: Words = about("The item's key.", ...)
    value: dict[str, Value] = about("The item's value.", ...)
