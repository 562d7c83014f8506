"""A call's arguments as its tool receives them. A ban judges these too, or another spelling would get past it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from specrunner.matchers.data import Operators
from specrunner.matchers.json_schema import follow_ref
from specrunner.matchers.operators import plain_typography
from specrunner.matchers.values import identity
from specrunner.transcript import ParsedToolRun, ToolCall, ToolRun, Transcript
from specrunner.tree import scalar_value

C = TypeVar("C", ToolCall, ToolRun)
# As pydantic reads them.
_FLAGS = {word: n < 6 for n, word in enumerate("1 t y on yes true 0 f n off no false".split())}  # noqa: SIM905


def as_received(calls: Sequence[C], seen: Transcript) -> list[list[C]]:
    """The calls as each tool's schema reads them and, if that differs, as the tools' own validators did.

    Both count: a default that is made anew for each call, such as an id, would tell any two calls apart.
    """
    runs = (*seen.tool_runs, *seen.inner_runs)
    parsed = {(run.name, identity(run.args)): run.parsed for run in runs if isinstance(run, ParsedToolRun)}
    forms = [[call.args for call in calls]]
    if parsed:
        forms.append(
            [getattr(call, "parsed", parsed.get((call.name, identity(call.args)), call.args)) for call in calls]
        )
    return [
        [
            replace(call, args=converted(args, schema_of(call.name, seen)))
            for call, args in zip(calls, form, strict=True)
        ]
        for form in forms
    ]


def schema_of(tool: str, seen: Transcript) -> dict[str, Any]:
    return seen.tool_schemas.get(tool) or {}


def converted(args: Any, schema: dict[str, Any]) -> Any:
    """With defaults filled in, values of the declared types, and plain typography. It also takes a pattern."""
    return _converted(by_name(args, schema), schema, schema)


def by_name(args: Any, schema: dict[str, Any]) -> Any:
    """A bare text is the first argument. Conditions on a text can only be meant for a tool's only one."""
    names = list(schema.get("properties", ()))
    is_text = isinstance(args, str) or (isinstance(args, Operators) and args.needs_text and len(names) == 1)
    return {names[0]: args} if is_text and names else args


def _converted(value: Any, schema: Any, root: dict[str, Any]) -> Any:
    options = options_of(schema, root)
    if isinstance(value, Operators):
        # Under $includes, a key that is left out may have any value.
        changes = {
            name: _converted(getattr(value, name), schema if name == "equals" else None, root)
            for name in value.model_fields_set - {"matches", "not_matches", "json_schema"}
        }
        return value.model_copy(update=changes)
    if isinstance(value, list):
        items = next((each["items"] for each in options if "items" in each), None)
        return [_converted(each, items, root) for each in value]
    if isinstance(value, dict):
        models = (each for each in options if "properties" in each)
        described = max(models, key=lambda each: len(value.keys() & each["properties"].keys()), default={})
        known = described.get("properties", {})
        defaults = {key: each["default"] for key, each in known.items() if isinstance(each, dict) and "default" in each}
        kept = {
            key: value.get(key, defaults.get(key)) for key in (*value, *defaults) if key in known or is_open(described)
        }
        return {key: _converted(each, known.get(key), root) for key, each in kept.items()}
    types = {name for each in options for name in types_of(each) or ["string"]}
    if types and "string" not in types and value is not None:
        text = str(value).strip().lower()
        if types & {"integer", "number"} and isinstance(number := _number(value, text), int | float):
            return number
        if "boolean" in types:
            return _FLAGS.get(text, value)
    return type(value)(plain_typography(value)) if isinstance(value, str) else value


def _number(value: Any, text: str) -> Any:
    if isinstance(value, int | float):
        return int(value) if isinstance(value, bool) else value
    try:
        return int(text)
    except ValueError:
        return scalar_value(text.replace("_", "").removeprefix("+"))


def options_of(schema: Any, root: dict[str, Any]) -> list[dict[str, Any]]:
    """The schemas that a value may fit."""
    schema = follow_ref(schema, root) if isinstance(schema, dict) and "$ref" in schema else schema
    if not isinstance(schema, dict):
        return []
    alternatives = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ())]
    inner = (follow_ref(each, root) if isinstance(each, dict) and "$ref" in each else each for each in alternatives)
    return [each for each in inner if isinstance(each, dict)] or [schema]


def types_of(schema: dict[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]


def is_open(schema: dict[str, Any]) -> bool:
    """It takes keys that it does not list."""
    return "properties" not in schema or bool(schema.get("additionalProperties")) or "kwargs" in schema["properties"]
