"""Drafts the responses that make a run happen again from a script."""

import json
from contextlib import suppress
from itertools import groupby
from typing import Any

from specrunner.harness.model.when import rarest_node
from specrunner.transcript import ModelCall, Transcript


def responses_of(seen: Transcript) -> list[Any]:
    calls = [call for call in seen.model_calls if call.reply and not call.is_shared]
    responses, has_several_agents = [], len({call.agent for call in calls}) > 1
    for call in calls:
        node, agent = rarest_node(call, calls), call.agent if has_several_agents else None
        responses.append((_said(call), {"node": node} if node else {"agent": agent} if agent else {}))
    runs = ((each, len(list(same))) for each, same in groupby(responses))
    return [shortest_form(said | {"times": times} if times > 1 else said, when) for (said, when), times in runs]


def shortest_form(said: dict[str, Any], when: dict[str, Any]) -> Any:
    if when:
        return {"when": when, **said}
    return said["text"] if said.keys() == {"text"} else said


def _said(call: ModelCall) -> dict[str, Any]:
    assert call.reply
    if call.structured:
        return {"structured": call.reply.tool_calls[0].args}
    if call.reply.tool_calls:
        return {"tool_calls": [{"name": each.name, "args": each.args} for each in call.reply.tool_calls]}
    if call.reply.content.startswith(("{", "[")):
        with suppress(ValueError):
            return {"structured": json.loads(call.reply.content)}
    return {"text": call.reply.content}
