"""A request to a model and its reply, in no provider's terms."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from specrunner.harness.ordering import Key
from specrunner.spec.responses import ModelError
from specrunner.transcript import Message, ModelCall, ToolCall, ToolOutline
from specrunner.tree import KeyPath

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Request:
    """`forced` is a tool's name, or `any`. `json_schema` is set when JSON text is asked for, and empty for any JSON.

    `schema_tools` are the offered tools that no code stands behind, which may be ways to ask for structured output.
    """

    call: ModelCall
    key: Key = ()
    tools: dict[str, ToolOutline] = field(default_factory=dict)
    forced: str | None = None
    json_schema: dict[str, Any] | None = None
    schema_tools: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reply:
    """When `structured`, the tool call is only the wrapping of the data. `at` is the response's place in the spec."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    structured: bool = False
    usage: tuple[int, int] | None = None
    error: ModelError | None = None
    at: KeyPath = ()

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, tool_calls=self.tool_calls)

    def tokens(self, request: Request) -> tuple[int, int]:
        if self.usage:
            return self.usage
        sent = sum(len(message.content) + 40 * len(message.tool_calls) for message in request.call.messages)
        return estimate_tokens(sent), estimate_tokens(len(self.text) + 40 * len(self.tool_calls))


class Answerer(Protocol):
    def answer(self, request: Request) -> Reply: ...


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)
