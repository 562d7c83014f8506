"""Deliberate breaks at the agent's seams, to see whether the tests notice."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from specrunner.harness.model.exchange import Request
from specrunner.matchers.model import as_written
from specrunner.spec.test import Plan
from specrunner.transcript import Message, ModelCall

GARBLED = "(garbled)"
FAULT = "a fault put in by specrunner mutate"
OTHER_MODEL = "another-model"
Kind = Literal[
    "none",
    "blank_prompt",
    "blank_instructions",
    "drop_history",
    "swap_model",
    "drop_setting",
    "withhold_tool",
    "blank_description",
    "garble_result",
    "raise_in_tool",
    "skip_branch",
    "skip_node",
    "skip_guard",
]


@dataclass(frozen=True, slots=True)
class Mutation:
    """One break."""

    kind: Kind
    target: str = ""
    """The name of a tool, a node or a guard, or who makes the model call."""
    detail: str = ""
    """The name of the setting, or the node that the branch leads to."""
    instead: str = ""
    """The node that the graph goes to in place of that one."""

    @property
    def opens_new_ways(self) -> bool:
        """Whether code may run that the test never meant to, and so has no mock for."""
        return self.kind in ("skip_branch", "skip_node", "skip_guard")

    def on_request(self, request: Request, plan: Plan) -> Request:
        call, tools = request.call, request.tools
        if self.kind == "withhold_tool":
            tools = {name: tool for name, tool in tools.items() if name != self.target}
        elif self.kind == "blank_description" and self.target in tools:
            tools = tools | {self.target: replace(tools[self.target], description="")}
        elif caller_of(call) == self.target:
            return replace(request, call=self._on_call(call, plan))
        call = replace(call, tools=tuple(tools), descriptions={name: tool.description for name, tool in tools.items()})
        return replace(request, call=call, tools=tools, schema_tools=tuple(filter(tools.get, request.schema_tools)))

    def _on_call(self, call: ModelCall, plan: Plan) -> ModelCall:
        if self.kind == "swap_model":
            return replace(call, model=OTHER_MODEL)
        if self.kind == "drop_setting":
            # Left out, it would still show in a snapshot, which also reads the request in its provider's words.
            return replace(call, settings=call.settings | {self.detail: [] if self.detail == "stop" else None})
        messages = call.messages
        if self.kind == "blank_prompt":
            messages = tuple(replace(each, content="") if each.role == "system" else each for each in messages)
        elif self.kind == "blank_instructions":
            messages = without_instructions(messages, texts_given(plan))
        elif self.kind == "drop_history":
            latest = latest_turn(call)
            messages = tuple(each for index, each in enumerate(messages) if index >= latest or each.role == "system")
        return replace(call, messages=messages)


UNBROKEN = Mutation("none")
ONLY_GUARDED = Mutation("skip_guard")
"""It breaks nothing, and side effects are refused as under a break that opens new ways."""


def caller_of(call: ModelCall) -> str:
    return call.agent or "/".join(call.nodes)


def latest_turn(call: ModelCall) -> int:
    """Where the last user message stands, if an assistant spoke before it, else 0."""
    roles = [message.role for message in call.messages]
    latest = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    return latest if "assistant" in roles[:latest] else 0


def without_instructions(messages: tuple[Message, ...], given: list[str]) -> tuple[Message, ...]:
    """Each user message with only what the test has typed, and none of the words that the agent put around it."""

    def bare(text: str) -> str:
        return text if text.strip() in given else "\n".join(each for each in given if each in text)

    return tuple(replace(each, content=bare(each.content)) if each.role == "user" else each for each in messages)


def texts_given(plan: Plan) -> list[str]:
    typed = as_written([[turn.input, turn.resume, turn.request] for turn in plan.fixed_turns()])
    return list(dict.fromkeys(filter(None, map(str.strip, texts_in(typed)))))


def texts_in(given: Any) -> list[str]:
    if isinstance(given, dict | list):
        parts = [each for key, each in given.items() if key != "role"] if isinstance(given, dict) else given
        return [text for part in parts for text in texts_in(part)]
    return [given] if isinstance(given, str) else []
