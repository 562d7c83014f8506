"""Asks the judge or the simulated user for data. A change to what they are sent makes every recording stale."""

import json
from typing import Any

from specrunner.harness.gateways.model import get_reply
from specrunner.harness.model.exchange import SPEAKERS, Request, Role
from specrunner.harness.model.responses import schema_violation
from specrunner.harness.session import Session
from specrunner.phrasing import as_json
from specrunner.result import Finding
from specrunner.transcript import Message, ModelCall


def ask(running: Session, role: Role, instructions: str, material: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """Data that fits the schema."""
    model = getattr(running.plan.models, role)
    request = Request(ModelCall(model.model, (Message("system", instructions), Message("user", as_data(material)))))
    reply = get_reply(running, role, request, lambda: running.frameworks.connect(model, request, schema))
    running.tokens[role] += sum(reply.tokens(request))
    try:
        data = json.loads(reply.text.strip().removeprefix("```json").strip("`"))
    except ValueError:
        data = None
    if not isinstance(data, dict) or schema_violation(data, schema, ""):
        cause = f"the answer of {SPEAKERS[role]} is incomplete or unreadable"
        hint = f"{model.model} must be able to give structured output."
        running.log.stop(Finding(cause, ("models", role), None, as_json(reply.text), hint), "error")
    return data


def form(title: str, **properties: Any) -> dict[str, Any]:
    """A schema that every provider's strict mode accepts."""
    strict = {"required": [*properties], "additionalProperties": False}
    return {"title": title, "type": "object", "properties": properties, **strict}


def as_data(value: Any) -> str:
    """JSON in which no text can end its string, start a line, or spell a chat template's <|marker|>."""
    text = json.dumps(value, ensure_ascii=False, indent=1, default=str)
    return text.replace("<", "\\u003c").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
