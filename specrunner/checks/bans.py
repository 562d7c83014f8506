"""Finds a `never` whose arguments no call of the tool could have, and which would therefore hold for ever."""

from collections.abc import Iterator, Sequence
from typing import Any

from specrunner.matchers.data import Operators
from specrunner.matchers.path import Path
from specrunner.phrasing import listed, suggestion
from specrunner.result import Finding
from specrunner.tree import KEY, KeyPath

_TYPES = {str: {"string"}, int: {"integer", "number"}, float: {"integer", "number"}, bool: {"boolean"}}


def impossible_bans(path: Path, schemas: dict[str, dict[str, Any]], actual: Sequence[Any]) -> Iterator[Finding]:
    for index, call in enumerate(path.banned):
        args, at = getattr(call, "args", None), ("never", index, "args")
        is_partial = isinstance(args, Operators)
        given = args.includes if isinstance(args, Operators) else args
        schema = schemas.get(call.name, {})
        if isinstance(given, dict) and "properties" in schema and not any(map(call.fits, actual)):
            yield from _against(given, schema, call.name, (*at, "$includes") if is_partial else at, is_partial)


def _against(
    given: dict[str, Any], schema: dict[str, Any], tool: str, at: KeyPath, is_partial: bool
) -> Iterator[Finding]:
    def error(why: str, where: KeyPath, hint: str) -> Finding:
        return Finding(f"no call of {tool} could match this, as {why}", where, hint=hint, kind="error")

    known = schema["properties"]
    for key, value in given.items():
        if key not in known and not schema.get("additionalProperties"):
            yield error(f"it takes no {key}", (*at, key, KEY), suggestion(key, known, "It takes"))
            return
        declared = known.get(key, {}).get("type")
        if isinstance(declared, str) and declared not in _TYPES.get(type(value), {declared}):
            yield error(f"its {key} has the type {declared}", (*at, key), "Text that looks like a number needs quotes.")
    if not is_partial and (missing := [key for key in schema.get("required", ()) if key not in given]):
        hint = "args means all the arguments. To name only some, write args: {$includes: {...}}."
        yield error(f"each also has {listed(missing)}", at, hint)
