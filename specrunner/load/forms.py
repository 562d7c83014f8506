"""What the published schema allows at a place in a file."""

import json
import re
from functools import cache
from typing import Any

from specrunner.matchers.json_schema import follow_ref
from specrunner.spec.schema import published
from specrunner.spec.test import INHERITED
from specrunner.tree import KeyPath

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_UNION_TAG = re.compile(r"<\w+>")


@cache
def schema(kind: str) -> Any:
    return json.loads(published(kind).read_bytes())


def _forms_at(level: str, path: KeyPath) -> list[Any]:
    root = schema("project" if level == "project" else "spec")

    def forms(part: Any) -> list[Any]:
        if not isinstance(part, dict) or part.get("$ref") == "#/$defs/Placeholder":
            return []
        if "$ref" in part:
            return forms(follow_ref(part, root))
        return [form for option in part["anyOf"] for form in forms(option)] if "anyOf" in part else [part]

    found = [root["$defs"]["TestSpec"] if level == "test" else root]
    for step in ("expect" if step == INHERITED else step for step in path):
        if isinstance(step, int):
            inner = [form.get("items") for form in found]
        elif _UNION_TAG.fullmatch(step):
            continue
        else:
            inner = [form.get("properties", {}).get(step, form.get("additionalProperties")) for form in found]
        found = [form for part in inner for form in forms(part)] or found
    return found


def keys_at(level: str, path: KeyPath) -> list[str]:
    """`level` is where the path starts: project, spec or test."""
    return list(dict.fromkeys(key for form in _forms_at(level, path) for key in form.get("properties", ())))


def kinds_at(level: str, path: KeyPath) -> list[str]:
    """The kinds of value that can stand there, in words."""
    types = ["boolean" if form.get("const") is True else form.get("type", "string") for form in _forms_at(level, path)]
    named = {each if isinstance(each, str) else each[0] for each in types}
    return [words for name, words in _KINDS.items() if name in named]
