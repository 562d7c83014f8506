"""A request to a model and its reply, in no provider's terms."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from specrunner.harness.keys import Key
from specrunner.spec.responses import ModelError
from specrunner.transcript import Message, ModelCall, ToolCall, ToolOutline
from specrunner.tree import KeyPath

CHARACTERS_PER_TOKEN = 4
Role = Literal["agent", "user", "judge"]
SPEAKERS = {"agent": "the agent's model", "user": "the simulated user", "judge": "the judge"}


@dataclass(frozen=True, slots=True)
class Request:
    """What a model is asked."""

    call: ModelCall
    key: Key = ()
    tools: dict[str, ToolOutline] = field(default_factory=dict)
    forced: str | None = None
    """The name of the tool that the model must call, or `any`."""
    json_schema: dict[str, Any] | None = None
    """It is set when JSON text is asked for, and empty when any JSON will do."""
    schema_tools: tuple[str, ...] = ()
    """The offered tools that no code stands behind. They may be ways to ask for structured output."""
    output_tools: Collection[str] = ()
    """The tools that are known to be such ways."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model answers."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    structured: bool = False
    """Whether the tool call only carries structured output."""
    usage: tuple[int, int] | None = None
    error: ModelError | None = None
    at: KeyPath = ()
    """The place of its response in the spec."""
    delay: float = 0

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, tool_calls=self.tool_calls)

    def tokens(self, request: Request) -> tuple[int, int]:
        if self.usage:
            return self.usage
        sent = sum(len(message.content) + 40 * len(message.tool_calls) for message in request.call.messages)
        return estimate_tokens(sent), estimate_tokens(len(self.text) + 40 * len(self.tool_calls))


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)
