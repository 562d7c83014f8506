"""Finds the part of a pattern that no value of a JSON Schema could match. A ban with one would hold for ever."""

from typing import Any, NamedTuple

from specrunner.checks.received import is_open, options_of, types_of
from specrunner.matchers.data import Operators, data_miss
from specrunner.phrasing import as_json, listed, suggestion
from specrunner.tree import KEY, KeyPath

_NUMBER = {"integer", "number"}
_TYPES = {str: {"string"}, int: _NUMBER, float: _NUMBER, bool: {"boolean"}, list: {"array"}, dict: {"object"}}
_HINTS = {
    "array": "To name an item of a list, write {$includes: [...]}.",
    "object": "To name some keys of a mapping, write {$includes: {...}}.",
    "string": "Text that looks like a number needs quotes. For a part of it, use $contains or $matches.",
}


class Obstacle(NamedTuple):
    """Why nothing could match, and the path to that part of the pattern."""

    why: str
    at: KeyPath
    hint: str = ""


class _Place(NamedTuple):
    """Where in a pattern a value stands."""

    root: dict[str, Any]
    at: KeyPath = ()
    is_partial: bool = False

    def under(self, *steps: str | int) -> "_Place":
        return self._replace(at=(*self.at, *steps))

    @property
    def name(self) -> str:
        keys = [step for step in self.at if isinstance(step, str) and not step.startswith("$")]
        return f"its {'.'.join(keys)}" if keys else "args"


def obstacle(pattern: Any, schema: dict[str, Any]) -> Obstacle | None:
    return _in_value(pattern, {"type": "object", **schema}, _Place(schema)) if "properties" in schema else None


def _in_value(pattern: Any, schema: Any, place: _Place) -> Obstacle | None:
    options = sorted(options_of(schema, place.root), key=lambda each: each.get("type") == "null")
    return _if_in_all([_in_option(pattern, each, place) for each in options])


def _if_in_all(found: list[Obstacle | None]) -> Obstacle | None:
    """Among alternatives, the one that got furthest is likely the one that was meant."""
    return max(filter(None, found), key=lambda each: len(each.at)) if found and all(found) else None


def _in_option(pattern: Any, schema: dict[str, Any], place: _Place) -> Obstacle | None:
    declared = types_of(schema)
    if declared and any(needed.isdisjoint(declared) for needed in _types_needed(pattern)):
        return Obstacle(f"{place.name} has the type {declared[0]}", place.at, _HINTS.get(declared[0], ""))
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    if choices and pattern is not None and all(data_miss(pattern, each, place.is_partial) for each in choices):
        return Obstacle(f"{place.name} can only be {listed(map(as_json, choices))}", place.at)
    if isinstance(pattern, Operators):
        options = enumerate(pattern.one_of or ())
        return (
            _in_option(pattern.equals, schema, place.under("$equals")._replace(is_partial=False))
            or _in_option(pattern.includes, schema, place.under("$includes")._replace(is_partial=True))
            or _if_in_all([_in_option(each, schema, place.under("$one_of", n)) for n, each in options])
        )
    if isinstance(pattern, list) and "prefixItems" not in schema:
        found = (_in_value(each, schema.get("items"), place.under(n)) for n, each in enumerate(pattern))
        return next(filter(None, found), None)
    return _in_mapping(pattern, schema, place) if isinstance(pattern, dict) else None


def _in_mapping(pattern: dict[str, Any], schema: dict[str, Any], place: _Place) -> Obstacle | None:
    known, required = schema.get("properties", {}), schema.get("required", ())
    is_top = place.name == "args"
    for key, value in pattern.items():
        if key not in known and not is_open(schema):
            why = f"{'it' if is_top else place.name} takes no {key}"
            return Obstacle(why, (*place.at, key, KEY), suggestion(key, known, "It takes"))
        if key in required and isinstance(value, Operators) and value.absent:
            return Obstacle(f"{place.under(key).name} is always there", (*place.at, key))
        if found := _in_value(value, known.get(key, schema.get("additionalProperties")), place.under(key)):
            return found
    if place.is_partial or not (missing := [key for key in required if key not in pattern]):
        return None
    if is_top:
        hint = "args means all the arguments. To name only some, write args: {$includes: {...}}."
        return Obstacle(f"each also has {listed(missing)}", place.at, hint)
    return Obstacle(f"{place.name} also has {listed(missing)}", place.at, _HINTS["object"])


def _types_needed(pattern: Any) -> list[set[str]]:
    """A value must have a type from each set. A cell needs none, as it takes the type of what it is held against."""
    if not isinstance(pattern, Operators):
        return [_TYPES[type(pattern)]] if type(pattern) in _TYPES else []
    needs = [
        (pattern.needs_text, {"string"}),
        (pattern.min is not None or pattern.max is not None, _NUMBER),
        (pattern.length is not None, {"string", "array", "object"}),
    ]
    return [types for is_needed, types in needs if is_needed]
