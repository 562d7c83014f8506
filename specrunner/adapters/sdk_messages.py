"""Between a spec's messages and those that the providers' SDKs take and give."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from specrunner.matchers.values import settle
from specrunner.providers.base import Json, as_text
from specrunner.providers.wire import PROTOCOLS
from specrunner.spec.test import InputMessage
from specrunner.transcript import Message, ToolCall


@dataclass(frozen=True, slots=True)
class SdkMessage(Message):
    """A message, with what an SDK needs beyond its text."""

    blocks: list[Any] | None = None
    """Its content, if that is more than text."""
    call_id: str = ""
    own: list[Any] | None = field(default=None, compare=False)
    """The SDK's own objects, if the agent has returned them."""


def plain(message: Message) -> Message:
    return Message(message.role, message.content, message.name, message.tool_calls, message.status)


def from_input(given: str | list[InputMessage]) -> list[SdkMessage]:
    """A tool message with no id answers the oldest open call."""
    if isinstance(given, str):
        return [SdkMessage("user", str(given))]
    made: list[SdkMessage] = []
    unanswered: dict[str, str] = {}
    for place, each in enumerate(given):
        content, name, call_id = settle(each.content), each.name, ""
        calls = tuple(
            ToolCall(call.name, settle(call.args), call.id or f"earlier_{place}_{index}")
            for index, call in enumerate(each.tool_calls)
        )
        unanswered |= {call.id: call.name for call in calls}
        if each.role == "tool":
            call_id = each.tool_call_id or next(iter(unanswered), f"earlier_{place}")
            name = unanswered.pop(call_id, name)
        blocks = content if isinstance(content, list) else None
        text = str(content) if blocks is None else "".join(str(block.get("text", "")) for block in blocks)
        made.append(SdkMessage(each.role, text, name, calls, blocks=blocks, call_id=call_id))
    return made


def _chat(message: SdkMessage, arguments: Callable[[Any], Any] = as_text) -> Iterator[Json]:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments(call.args)}}
        for call in message.tool_calls
    ]
    more = {"tool_calls": calls, "tool_call_id": message.call_id, "name": not message.call_id and message.name}
    yield {"role": message.role, "content": message.blocks or message.content} | {k: v for k, v in more.items() if v}


def _responses(message: SdkMessage) -> Iterator[Json]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.content}
    elif message.content or not message.tool_calls:
        yield {"role": message.role, "content": message.blocks or message.content}
    for call in message.tool_calls:
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": as_text(call.args)}


def _anthropic(message: SdkMessage) -> Iterator[Json]:
    content: Any = message.blocks or message.content
    if message.role == "tool":
        content = [{"type": "tool_result", "tool_use_id": message.call_id, "content": content}]
    elif calls := [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.args} for c in message.tool_calls]:
        content = [*({"type": "text", **each} if "text" in each else each for each in _parts(message)), *calls]
    yield {"role": "user" if message.role == "tool" else message.role, "content": content}


def _gemini(message: SdkMessage) -> Iterator[Json]:
    parts = [*_parts(message), *({"function_call": {"name": c.name, "args": c.args}} for c in message.tool_calls)]
    if message.role == "tool":
        parts = [{"function_response": {"name": message.name, "response": {"result": message.content}}}]
    yield {"role": {"assistant": "model", "tool": "user"}.get(message.role, message.role), "parts": parts}


def _bedrock(message: SdkMessage) -> Iterator[Json]:
    calls = ({"toolUse": {"toolUseId": c.id, "name": c.name, "input": c.args}} for c in message.tool_calls)
    content = [*_parts(message), *calls]
    if message.role == "tool":
        content = [{"toolResult": {"toolUseId": message.call_id, "content": content}}]
    yield {"role": "user" if message.role == "tool" else message.role, "content": content}


def _parts(message: SdkMessage) -> list[Json]:
    blocks = message.blocks or ([{"text": message.content}] if message.content or not message.tool_calls else [])
    return [{"text": each["text"]} if "text" in each else each for each in blocks]


# By the name of the protocol.
_WRITERS: dict[str, Callable[[SdkMessage], Iterator[Json]]] = {
    "openai_chat": _chat,
    "openai_responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock_converse": _bedrock,
    "ollama": lambda message: _chat(message, dict),
}


def written(messages: list[Any], protocol: str) -> list[Any]:
    """As that protocol's SDK takes them."""
    made: list[Any] = []
    follows_a_result = False
    for each in messages:
        each = each if isinstance(each, SdkMessage) else SdkMessage(each.role, each.content)
        items, is_result = list(_WRITERS[protocol](each)) if each.own is None else each.own, bool(each.call_id)
        if follows_a_result and is_result and items[0].get("role") == "user":
            # The results of one reply go in one message.
            key = "parts" if "parts" in items[0] else "content"
            made[-1][key] += items[0][key]
        else:
            made += items
        follows_a_result = is_result
    return made


def read(items: list[Any], protocol: str) -> list[Message] | None:
    """None if they are no conversation of that protocol."""
    kind = next(each for each in PROTOCOLS if each.protocol == protocol)
    data = [_dumped(each) for each in items]
    if not any(isinstance(each, dict) and "role" in each for each in data):
        return None
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        call = kind(re.match("", ""), {kind.conversation[0]: data}, {})  # type: ignore[arg-type]
        return call.messages
    return None


def _dumped(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    if isinstance(value, dict):
        return {key: _dumped(each) for key, each in value.items()}
    return [_dumped(each) for each in value] if isinstance(value, list) else value
