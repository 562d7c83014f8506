"""Turns a response into the reply to one request, and says where no real model could have given it."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

import jsonschema_rs

from specrunner.harness.event_log import EventLog
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.possible import why_impossible
from specrunner.matchers.json_schema import follow_ref
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, listed, nearest, shorten, suggestion
from specrunner.result import Finding
from specrunner.spec.responses import Response, ScriptedCall
from specrunner.transcript import ToolCall
from specrunner.tree import KEY, KeyPath

_ON_PURPOSE = "If the model should get it wrong on purpose, add unchecked: true to the response."


def deliver(response: Response, request: Request, at: KeyPath, call_id: Callable[[int], str], log: EventLog) -> Reply:
    reply = _said(response, request, at, call_id, log)
    reply.finish, reply.refusal, reply.reasoning = response.finish, response.refusal, response.reasoning
    reply.delay = response.delay
    if not response.unchecked and (finding := why_impossible(reply, request)):
        log.stop(finding.under(*at))
    return reply


def _said(response: Response, request: Request, at: KeyPath, call_id: Callable[[int], str], log: EventLog) -> Reply:
    usage = (response.usage.input, response.usage.output) if response.usage else None
    if response.error:
        return Reply(response.text or "", error=response.error, usage=usage or (0, 0), at=at)

    def stop_on(finding: Finding | None, *path: str | int) -> None:
        if finding and not response.unchecked:
            log.stop(finding.under(*at, *path))

    if response.is_structured:
        name, schema = _structured_target(response.structured, request)
        data = settle(response.structured, schema)
        what = f"the structured output that was asked for{f', {name}' if name else ''}"
        stop_on(schema_violation(data, schema, what), "structured")
        if name is None:
            return Reply(as_json(data), usage=usage, at=at)
        return Reply("", (ToolCall(name, data, call_id(0)),), True, usage, at=at)
    calls = []
    for index, scripted in enumerate(response.tool_calls or ()):
        tool = request.tools.get(scripted.name)
        args = settle(scripted.args, tool.parameters if tool else {"type": "object"})
        stop_on(schema_violation(args, tool.parameters, tool.name) if tool else None, "tool_calls", index, "args")
        stop_on(None if tool else _not_offered(scripted, request), "tool_calls", index)
        calls.append(ToolCall(scripted.name, args, scripted.id or call_id(index)))
    return Reply(response.text or "", tuple(calls), usage=usage, at=at)


def _not_offered(call: ScriptedCall, request: Request) -> Finding:
    close = nearest(call.name, request.tools)
    hint = f"Did you mean {close}?" if close else _ON_PURPOSE
    cause = f"the script calls {call.name}, which the agent did not offer to the model"
    return Finding(cause, ("name",), f"{call.name} among the tools offered", listed(request.tools), hint)


def _structured_target(data: Any, request: Request) -> tuple[str | None, dict[str, Any]]:
    """The tool that carries the data, or None for JSON text, and the schema that the data must fit."""
    if request.json_schema is not None:
        return None, request.json_schema
    names = [request.forced] if request.forced in request.tools else request.schema_tools
    names = names or (list(request.tools) if request.forced else [])
    if not names:
        # The agent asks in its prompt, and parses the text itself.
        return None, {}
    options = [request.tools[str(name)] for name in reversed(names)]
    fitting = (each for each in options if not schema_violation(settle(data, each.parameters), each.parameters, ""))
    tool = next(fitting, options[0])
    return tool.name, tool.parameters


def schema_violation(data: Any, schema: dict[str, Any], what: str) -> Finding | None:
    """How scripted data breaks a schema. An unknown key does too: it would be dropped in silence."""
    known = schema.get("properties")
    for path, keys in _unknown_keys(data, schema, schema):
        hint = f"{suggestion(str(path[-1]), keys, 'It takes')} {_ON_PURPOSE}"
        return Finding(f"{'.'.join(map(str, path))} is not something that {what} takes", (*path, KEY), hint=hint)
    validator = _validator(json.dumps(schema, default=str))
    if validator is None or validator.is_valid(data):
        return None
    error = next(validator.iter_errors(data))
    cause = f"the script does not fit {what}: {shorten(error.message, 200)}"
    return Finding(
        cause, tuple(error.instance_path), shorten(as_json(known or schema), 500), as_json(data), _ON_PURPOSE
    )


def _unknown_keys(
    data: Any, schema: Any, root: dict[str, Any], at: KeyPath = ()
) -> Iterator[tuple[KeyPath, list[str]]]:
    """The place of each key that the schema does not name, with the keys that it does. A union is left alone."""
    if not (isinstance(data, dict | list) and isinstance(schema, dict)):
        return
    options = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(options) == 1 or "$ref" in schema:
        inner = options[0] if options else follow_ref(schema, root)
        yield from _unknown_keys(data, inner, root, at)
    elif isinstance(data, list):
        for index, item in enumerate(data):
            yield from _unknown_keys(item, schema.get("items"), root, (*at, index))
    elif (known := schema.get("properties")) or (known is not None and not at):
        is_open = any(map(schema.get, ("additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf")))
        for key, value in data.items():
            if key in known:
                yield from _unknown_keys(value, known[key], root, (*at, key))
            elif not is_open:
                yield (*at, key), list(known)


def _no_fetching(uri: str) -> NoReturn:
    raise LookupError(uri)


@lru_cache(maxsize=1024)
def _validator(schema: str) -> Any:
    """jsonschema-rs, as this runs for every scripted call. A tool whose own schema is broken cannot be held to it."""
    try:
        return jsonschema_rs.validator_for(json.loads(schema), retriever=_no_fetching)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
