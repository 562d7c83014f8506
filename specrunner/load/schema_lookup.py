"""What the published schema allows at a place in a file."""

import json
import re
from functools import cache
from typing import Any

from specrunner.matchers.json_schema import follow_ref
from specrunner.spec.schema import published
from specrunner.spec.test import AS_TYPED
from specrunner.tree import KeyPath

_UNION_TAG = re.compile(r"<\w+>")


@cache
def schema(kind: str) -> Any:
    return json.loads(published(kind).read_bytes())


def _options_at(level: str, path: KeyPath) -> list[Any]:
    root = schema("project" if level == "project" else "spec")

    def options_of(part: Any) -> list[Any]:
        if not isinstance(part, dict) or part.get("$ref") == "#/$defs/Placeholder":
            return []
        if "$ref" in part:
            return options_of(follow_ref(part, root))
        return [each for option in part["anyOf"] for each in options_of(option)] if "anyOf" in part else [part]

    found = [root["$defs"]["TestSpec"] if level == "test" else root]
    for step in (AS_TYPED.get(step, step) for step in path):
        if isinstance(step, int):
            inner = [each.get("items") for each in found]
        elif _UNION_TAG.fullmatch(step):
            continue
        else:
            inner = [each.get("properties", {}).get(step, each.get("additionalProperties")) for each in found]
        found = [each for part in inner for each in options_of(part)] or found
    return found


def keys_at(level: str, path: KeyPath) -> list[str]:
    """`level` is where the path starts: project, spec or test."""
    return list(dict.fromkeys(key for each in _options_at(level, path) for key in each.get("properties", ())))


def types_at(level: str, path: KeyPath) -> set[str]:
    """The JSON types of the values that are allowed there."""
    types = [
        "boolean" if each.get("const") is True else each.get("type", "string") for each in _options_at(level, path)
    ]
    return {each if isinstance(each, str) else each[0] for each in types}
