"""The script: what the model will say."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from specrunner.matchers.call import is_in_node
from specrunner.matchers.model import (
    READ_WHOLE,
    Flag,
    Model,
    NonEmpty,
    Some,
    Whole,
    Words,
    about,
    counting_number,
    refuse,
)
from specrunner.matchers.text import Text
from specrunner.matchers.values import Value
from specrunner.phrasing import call_text
from specrunner.spec.clock import DELAY, Delay
from specrunner.transcript import ModelCall
from specrunner.tree import Cell


def _read_times(value: Any) -> float:
    if value == "always":
        return math.inf
    return counting_number(value) or refuse("times takes a whole number from 1, or always")


Times = Annotated[
    float,
    PlainValidator(_read_times),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 1}, {"const": "always"}]}),
]
Finish = Literal["length", "content_filter"]


class ScriptedError(NonEmpty):
    """An error to raise: its message, or its type and message."""

    scalar_means = ("message",)
    type: Words | None = about("A built-in exception, such as TimeoutError, or a dotted class name.")
    message: str = about("The error's message.", "")


class ModelError(ScriptedError):
    """An error from the model: its message, its type and message, or an HTTP status."""

    status: Annotated[int, Field(ge=400, le=599), READ_WHOLE] | None = about(
        "Raise what the provider's own client raises for this HTTP status, such as 429."
    )
    code: Words | None = about("Beside status: the provider's code for the error, such as context_length_exceeded.")

    def __str__(self) -> str:
        kind = f"status {self.status}" if self.status else self.type or "RuntimeError"
        return ": ".join(filter(None, (kind, self.code, self.message)))

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if self.type and self.status:
            refuse("status chooses the type, so only one of the two is allowed", "status")
        if self.code and not self.status:
            refuse("status is missing", "code", hint="Most codes come with status: 400.")
        return self


class ScriptedCall(Model):
    """A tool that the model asks for."""

    scalar_means = ("name",)
    name: Words = about("The tool's name.", ...)
    args: Value = about("The arguments. With unchecked: true, this may be broken JSON text.", {})
    id: Words | None = about("The call's id. By default call_1, call_2 and so on, through the test.")

    def __str__(self) -> str:
        return call_text(self.name, self.args)


class When(NonEmpty):
    """Which model calls a response is for. All the conditions must be met."""

    prompt: Text | None = about("All the text sent.")
    node: Words | None = about("The call is made in this node, or in a subgraph under it.")
    agent: Words | None = about("The call is made by the agent of this name.")
    model: Text | None = about("The model's name.")
    offers: Words | None = about("The call offers this tool.")

    def holds(self, call: ModelCall) -> bool:
        return (
            (self.node is None or is_in_node(call, self.node))
            and (self.agent is None or self.agent in ([call.agent] if call.agent else call.nodes))
            and (self.offers is None or self.offers in call.tools)
            and (self.model is None or self.model.holds(call.model))
            and (self.prompt is None or self.prompt.holds(call.prompt))
        )


class Usage(Model):
    """The tokens that a call used."""

    input: Whole = about("Tokens sent.", 0)
    output: Whole = about("Tokens received.", 0)


class Response(Model):
    """What the model says: bare text, or a mapping."""

    scalar_means = ("text",)
    text: str | None = about("What the model says.")
    tool_calls: Some[ScriptedCall] | None = about("Tools that the model asks for, beside text or alone.")
    structured: Value = about("Data, delivered the way the request asked for structured output.")
    error: ModelError | None = about("The call fails with this error. Beside text, a stream breaks after that text.")
    refusal: Words | None = about("The model declines, with this text.")
    reasoning: str | None = about("What the model thinks before it answers.")
    finish: Finish | None = about("The reply is cut off: by the limit on its length, or by the provider's filter.")
    when: When | None = about("Answer only calls that fit this.")
    delay: Delay = about(DELAY, 0)
    times: Times = about("How often it answers: a number, or always.", 1)
    usage: Usage | None = about("Token counts. By default one for every four characters.")
    unchecked: Flag = about("The model gets it wrong on purpose, as with an unknown tool or bad arguments.", False)

    @property
    def is_structured(self) -> bool:
        return "structured" in self.model_fields_set

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        given = [
            key for key in ("refusal", "error", "structured", "tool_calls", "text") if key in self.model_fields_set
        ]
        if not (given or self.finish):
            refuse("this response says nothing", hint="Give it text, tool_calls, structured, refusal or error.")
        if len(given) > 1 and given not in (["tool_calls", "text"], ["error", "text"]):
            refuse(f"{given[0]} is not allowed beside {given[1]}", given[0], hint="Make two responses of them.")
        if self.error and self.finish:
            refuse("finish is not allowed beside error", "finish")
        for index, call in enumerate(self.tool_calls or ()):
            if not isinstance(call.args, dict | Cell) and not (self.unchecked and isinstance(call.args, str)):
                hint = "To send broken JSON on purpose, give it as text and add unchecked: true to the response."
                refuse("args takes a mapping", "tool_calls", index, "args", hint=hint)
        return self
