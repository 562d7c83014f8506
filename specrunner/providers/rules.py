"""Rules that several providers have. Each protocol says which of them it follows, and on whose word."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from specrunner.phrasing import quoted, shorten
from specrunner.providers.base import Call
from specrunner.result import Finding
from specrunner.transcript import Message, ToolCall

_TRIMMED = "Code that shortens or filters the history must keep a call and its result together."
_SKIPPED = "This happens when a tool fails or is skipped, when a new message comes at a pause, or when history is cut."
_NOT_STRICT = {"not", "dependentRequired", "dependentSchemas", "if", "then", "else"}


def at_message(call: Call, index: int, rule: str, hint: str = "") -> Finding:
    """The message at fault, and the one before it."""
    shown = [f"{each.role}: {quoted(each.text, 120)}" for each in call.messages[max(0, index - 1) : index + 1]]
    actual = f"{shown[1]}, after {shown[0]}" if index else f"{shown[0]}, at the start"
    return Finding(f"message {index + 1} {rule}", actual=actual, hint=hint)


def stray_result(call: Call, index: int) -> Finding:
    return at_message(call, index, "is a tool result, and the call that it answers does not come before it", _TRIMMED)


def missing_result(call: Call, index: int, asked: ToolCall) -> Finding:
    return at_message(call, index, f"calls {shorten(str(asked), 80)}, and no result follows it", _SKIPPED)


def unpaired(call: Call) -> Iterator[Finding]:
    """Each tool call has one result, and the results come straight after the message with the calls."""
    waiting: list[tuple[int, ToolCall]] = []
    for index, message in enumerate(call.messages):
        if index in call.result_ids:
            if answered := next((each for each in waiting if each[1].id == call.result_ids[index]), None):
                waiting.remove(answered)
            else:
                yield stray_result(call, index)
        else:
            yield from (missing_result(call, *each) for each in waiting)
            waiting = [(index, asked) for asked in message.tool_calls]
    yield from (missing_result(call, *each) for each in waiting)


def bad_names(names: Iterable[str], pattern: str, rule: str, what: str = "tool") -> Iterator[Finding]:
    for name in names:
        if not re.fullmatch(pattern, name):
            yield Finding(f"the {what} {quoted(name)} has a name that is not allowed", expected=rule, actual=name)


def bad_plain_names(names: Iterable[str], longest: int, what: str = "tool") -> Iterator[Finding]:
    rule = f"up to {longest} letters from A to Z, digits, underscores and dashes"
    return bad_names(names, f"[a-zA-Z0-9_-]{{1,{longest}}}", rule, what)


def bad_start(call: Call, is_allowed: Callable[[Message], bool], rule: str) -> Iterator[Finding]:
    """About the first message after the system prompt."""
    index = next((n for n, each in enumerate(call.messages) if each.role != "system"), None)
    if index is not None and not is_allowed(call.messages[index]):
        yield at_message(call, index, rule, "Code that shortens the history must start it at a message from the user.")


def no_conversation(call: Call) -> Iterator[Finding]:
    if all(message.role == "system" for message in call.messages):
        what = "only a system prompt" if call.messages else "no message"
        yield Finding(f"it has {what}", hint="The agent must send at least one message from the user.")


def not_strict(schema: Any, what: str) -> Iterator[Finding]:
    """By "Supported schemas" in https://developers.openai.com/api/docs/guides/structured-outputs."""
    hint = "Change the schema, or do not ask for strict mode."
    if schema and (schema.get("type", "object") != "object" or "anyOf" in schema):
        yield Finding(f"the strict schema of {what} is not one object at its top", hint=hint)
    for place, part in _parts(schema, ()):
        where = f"{'.'.join(place)} in " if place else ""
        kinds = kind if isinstance(kind := part.get("type"), list) else [kind]
        rule = ""
        if "object" in kinds and part.get("additionalProperties") is not False:
            rule = "allows keys that it does not name"
        elif optional := [key for key in part.get("properties", ()) if key not in part.get("required", ())]:
            rule = f"does not require {optional[0]}, and strict mode requires every key"
        elif unknown := sorted(part.keys() & _NOT_STRICT):
            rule = f"uses {unknown[0]}, which strict mode lacks"
        # The service says: "'oneOf' is not permitted". See https://github.com/livekit/agents/issues/5302.
        elif "oneOf" in part:
            rule = "uses oneOf, as a union with a discriminator does, and strict mode takes only a plain union"
        if rule:
            yield Finding(f"{where}the strict schema of {what} {rule}", hint=hint)


def _parts(schema: Any, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    if isinstance(schema, dict):
        yield place, schema
        for key in ("properties", "$defs", "definitions"):
            for name, inner in (schema.get(key) or {}).items():
                yield from _parts(inner, (*place, name))
        for inner in (schema.get("items"), *schema.get("anyOf", ())):
            yield from _parts(inner, place)
