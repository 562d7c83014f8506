"""Deliberate breaks at the agent's seams, to see whether the tests notice."""

from dataclasses import dataclass, replace
from typing import Literal

from specrunner.harness.model.exchange import Request
from specrunner.transcript import ModelCall

GARBLED = "(garbled)"
FAULT = "a fault put in by specrunner mutate"


@dataclass(frozen=True, slots=True)
class Mutation:
    """One break."""

    kind: Literal["blank_prompt", "withhold_tool", "garble_result", "raise_in_tool", "drop_history"]
    target: str
    """A tool's name, or who makes the model call."""

    def on_request(self, request: Request) -> Request:
        call = request.call
        if self.kind == "withhold_tool":
            tools = {name: tool for name, tool in request.tools.items() if name != self.target}
            schemas = tuple(name for name in request.schema_tools if name in tools)
            return replace(request, call=replace(call, tools=tuple(tools)), tools=tools, schema_tools=schemas)
        if self.kind not in ("blank_prompt", "drop_history") or caller_of(call) != self.target:
            return request
        if self.kind == "blank_prompt":
            messages = [replace(each, content="") if each.role == "system" else each for each in call.messages]
        else:
            latest = latest_turn(call)
            messages = [each for index, each in enumerate(call.messages) if index >= latest or each.role == "system"]
        return replace(request, call=replace(call, messages=tuple(messages)))


def caller_of(call: ModelCall) -> str:
    return call.agent or "/".join(call.nodes)


def latest_turn(call: ModelCall) -> int:
    """Where the last user message stands, if an assistant spoke before it, else 0."""
    roles = [message.role for message in call.messages]
    latest = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    return latest if "assistant" in roles[:latest] else 0
