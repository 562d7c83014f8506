"""Between LangChain's messages and the transcript's."""

from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    message_chunk_to_message,
)

from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data, to_text
from specrunner.matchers.values import settle
from specrunner.spec.test import InputMessage
from specrunner.transcript import Message, ToolCall

_ROLES = {"human": "user", "ai": "assistant", "developer": "system", "function": "tool"}
_NOT_SAID = (
    "tool_use",
    "function_call",
    "tool_call",
    "thinking",
    "reasoning",
    "reasoning_content",
    "redacted_thinking",
)


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return to_text(content)
    blocks = (block for block in content if not (isinstance(block, dict) and block.get("type") in _NOT_SAID))
    return "".join(_block_text(block) for block in blocks)


def _block_text(block: Any) -> str:
    if isinstance(block, dict) and "type" in block:
        return text if isinstance(text := block.get("text"), str) else ""
    return to_text(block)


def to_messages(messages: list[BaseMessage]) -> tuple[Message, ...]:
    """A long conversation sends the same objects again on every call, so each is converted once."""
    converted, made = hooks.cache(), []
    for message in messages:
        content, calls = message.__dict__["content"], message.__dict__.get("tool_calls")
        known = converted.get(id(message))
        if not (known and known[1] is content and known[2] == calls and isinstance(content, str)):
            calls = calls and [dict(call, args=to_data(call["args"])) for call in calls]
            known = converted[id(message)] = message, content, calls, to_message(message)
        made.append(known[3])
    return tuple(made)


def to_message(message: BaseMessage) -> Message:
    fields = message.__dict__
    content, calls = fields["content"], fields.get("tool_calls")
    asked = [*(calls or ()), *(fields.get("invalid_tool_calls") or ())]
    kind = fields.get("role") or message.type.removesuffix("MessageChunk").lower()
    return Message(
        _ROLES.get(kind, kind),
        text_of(content),
        message.name,
        tuple(ToolCall(call.get("name") or "", to_data(call.get("args")), call.get("id") or "") for call in asked),
        fields.get("status") if kind == "tool" else None,
    )


def as_messages(value: Any) -> list[BaseMessage]:
    """What a state holds under its key for messages, in any of the forms that LangChain takes."""
    found = []
    for item in value if isinstance(value, list | tuple) else [] if value is None else [value]:
        try:
            item = (item.role, item.content) if isinstance(item, Message) else item
            found += [message_chunk_to_message(item)] if isinstance(item, BaseMessage) else convert_to_messages([item])
        except (ValueError, NotImplementedError, KeyError):
            found.append(AIMessage(to_text(item)))
    return found


def messages_key(graph: Any) -> str:
    """Where a graph's state has its conversation."""
    reducers = {name: getattr(getattr(each, "operator", None), "__name__", "") for name, each in graph.channels.items()}
    conversations = [name for name, reducer in reducers.items() if "add_messages" in reducer]
    return conversations[0] if conversations and "messages" not in graph.channels else "messages"


def from_transcript(messages: tuple[Message, ...]) -> list[BaseMessage]:
    """Tool results answer the calls before them in order."""
    return from_input(
        [InputMessage.model_construct(role=m.role, content=m.content, tool_calls=m.tool_calls) for m in messages]
    )


def from_input(given: str | list[InputMessage]) -> list[BaseMessage]:
    if isinstance(given, str):
        return [HumanMessage(str(given))]
    made: list[BaseMessage] = []
    unanswered: dict[str, str] = {}
    for each in given:
        content = settle(each.content)
        if each.role == "assistant":
            calls = [
                {"name": call.name, "args": settle(call.args), "id": call.id or f"earlier_{len(made)}_{index}"}
                for index, call in enumerate(each.tool_calls)
            ]
            unanswered |= {call["id"]: call["name"] for call in calls}
            made.append(AIMessage(content, name=each.name, tool_calls=calls))
        elif each.role == "tool":
            call_id = each.tool_call_id or next(iter(unanswered), f"earlier_{len(made)}")
            asked_for = unanswered.pop(call_id, None)
            made.append(ToolMessage(content, name=each.name or asked_for, tool_call_id=call_id))
        else:
            made.append((SystemMessage if each.role == "system" else HumanMessage)(content, name=each.name))
    return made
