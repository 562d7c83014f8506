"""Guesses, from an app's routes, the request that talks to its agent."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from specrunner.adapters.base import Mismatch
from specrunner.failures import NeedsRequest
from specrunner.harness.model.samples import sample
from specrunner.matchers.json_schema import follow_ref
from specrunner.phrasing import flow_yaml

_FIELDS = {
    "$input": r"(user_?)?(message|msg|input|question|query|prompt|text|content)",
    "$messages": r"messages",
    "$thread": r"(thread|session|conversation|chat)(_?id)?",
}
_TALKS = re.compile(r"chat|invoke|ask|message|query|agent|run|answer|complet")
_EXAMPLE = {"path": "/chat", "json": {"message": "$input"}}
_MOST = 3


def needs_request(app: Any) -> Mismatch:
    """For an app that a spec names as if it were the agent itself."""
    guesses: list[dict[str, Any]] = []
    # The app's own code describes its routes.
    with suppress(Exception):
        guesses += _of_openapi(app.openapi()) if hasattr(app, "openapi") else _of_flask(app)
    usable = [each for each in guesses if {"$input", "$messages"} & set(map(str, each["json"].values()))]
    usable.sort(key=lambda each: (not _TALKS.search(each["path"]), "stream" in each["path"]))
    request = flow_yaml(next(iter(usable), _EXAMPLE)).replace('"', "")
    hint = f"Name it under app, as in agent: {{app: FILE:NAME, request: {request}, answer: KEY OF THE ANSWER}}"
    mismatch = Mismatch("the agent is a web app, so the spec must say which request to send", ("agent",), hint)
    mismatch.finding = NeedsRequest(mismatch.finding.cause, ("agent",), hint=hint, kind="error", guesses=usable[:_MOST])
    return mismatch


def _name_for(field: str) -> str | None:
    return next((name for name, pattern in _FIELDS.items() if re.fullmatch(pattern, field, re.IGNORECASE)), None)


def _of_openapi(described: dict[str, Any]) -> Iterator[dict[str, Any]]:
    whole = {"$defs": described.get("components", {}).get("schemas")}
    for path, methods in described["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        if "{" not in path and (schema := content.get("application/json", {}).get("schema")):
            schema = follow_ref(schema, whole) if "$ref" in schema else schema
            body = {
                key: _name_for(key) or sample(part, key, whole=whole)
                for key, part in schema.get("properties", {}).items()
                if _name_for(key) or key in schema.get("required", ())
            }
            yield {"path": path, "json": body}


def _of_flask(app: Any) -> Iterator[dict[str, Any]]:
    """A view has no schema, but its code spells the keys that it reads."""
    for rule in app.url_map.iter_rules():
        if "POST" in rule.methods and not rule.arguments:
            words = (each for each in app.view_functions[rule.endpoint].__code__.co_consts if isinstance(each, str))
            yield {"path": rule.rule, "json": {word: name for word in words if (name := _name_for(word))}}
