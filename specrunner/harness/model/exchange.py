"""A request to a model and its reply, in no provider's terms."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from specrunner.harness.keys import Key
from specrunner.spec.responses import Finish, ModelError
from specrunner.transcript import Message, ModelCall, ToolCall, ToolOutline
from specrunner.tree import KeyPath

CHARACTERS_PER_TOKEN = 4
_MOST_PIECES = 50
Role = Literal["agent", "user", "judge"]
SPEAKERS = {"agent": "the agent's model", "user": "the simulated user", "judge": "the judge"}


@dataclass(slots=True)
class Request:
    """What a model is asked."""

    call: ModelCall
    key: Key = ()
    tools: dict[str, ToolOutline] = field(default_factory=dict)
    json_schema: dict[str, Any] | None = None
    """It is set when JSON text is asked for, and empty when any JSON will do."""
    schema_tools: tuple[str, ...] = ()
    """The offered tools that no code stands behind. They may be ways to ask for structured output."""
    output_tools: Collection[str] = ()
    """The tools that are known to be such ways."""
    options: dict[str, Any] = field(default_factory=dict)
    """All else that it says, in its provider's words."""
    attachments: tuple[str, ...] = ()
    """Its images and files, each by its address or a digest."""
    can_force_a_tool: bool = True

    @property
    def forced(self) -> str | None:
        """The name of the tool that the model must call, or `any`."""
        choice = self.call.settings.get("tool_choice")
        return None if choice in (None, "auto", "none", "validated") else "any" if choice == "required" else str(choice)


@dataclass(slots=True)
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
    finish: Finish | None = None
    refusal: str | None = None
    reasoning: str | None = None
    original: dict[str, Any] | None = None
    """A real reply as its provider wrote it, by the name of the protocol."""

    @property
    def message(self) -> Message:
        return Message("assistant", self.refusal or self.text, tool_calls=self.tool_calls)

    def tokens(self, request: Request) -> tuple[int, int]:
        if self.usage:
            return self.usage
        sent = sum(len(message.content) + 40 * len(message.tool_calls) for message in request.call.messages)
        return estimate_tokens(sent), estimate_tokens(len(self.text) + 40 * len(self.tool_calls))


def pieces(text: str) -> list[str]:
    """A text as it is streamed: word by word, or in larger steps if it is long."""
    words = re.findall(r"\s*\S+|\s+", text)
    size = len(words) // _MOST_PIECES + 1
    return ["".join(words[start : start + size]) for start in range(0, len(words), size)]


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)
