"""JSON Schemas that users write, and those of their tools."""

from typing import Any

from specrunner.matchers.model import refuse
from specrunner.phrasing import nearest, shorten, suggestion
from specrunner.tree import KEY, KeyPath

_OTHER_KEYWORDS = {"minContains", "maxContains", "dependencies", "definitions", "description", "then", "else", "$defs"}


def follow_ref(schema: dict[str, Any], root: dict[str, Any]) -> Any:
    """The definition in `root` that the schema's $ref names, or an empty schema."""
    definitions = root.get("$defs") or root.get("definitions") or {}
    return definitions.get(schema.get("$ref", "").rpartition("/")[2], {})


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    if not isinstance(schema.get("$schema", ""), str):
        refuse("$schema takes text", "$schema")
    try:
        kind = validator_for(schema)
        kind.check_schema(schema)
    except ValueError:
        refuse("$schema is not an address", "$schema")
    except SchemaError as error:
        refuse(f"this is not a JSON Schema: {shorten(error.message, 200)}", *error.absolute_path)
    if not schema.keys() & kind.VALIDATORS.keys():
        hint = suggestion(next(iter(schema)), kind.VALIDATORS)
        refuse("this JSON Schema has no rule in it, so it accepts anything", hint=hint)
    _refuse_misspelt_keywords(schema, kind.VALIDATORS.keys() | _OTHER_KEYWORDS, ())
    return schema


def _refuse_misspelt_keywords(schema: Any, keywords: set[str], at: KeyPath) -> None:
    """JSON Schema passes over a keyword that it does not know."""
    if not isinstance(schema, dict):
        return
    for key, value in schema.items():
        if key not in keywords and (meant := nearest(key, keywords, 0.8)):
            refuse(f"{key} means nothing in a JSON Schema", *at, key, KEY, hint=f"Did you mean {meant}?")
        if key in ("properties", "$defs", "anyOf", "allOf", "oneOf", "prefixItems") and isinstance(value, dict | list):
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                _refuse_misspelt_keywords(inner, keywords, (*at, key, step))
        elif key in ("items", "additionalProperties", "contains", "not"):
            _refuse_misspelt_keywords(value, keywords, (*at, key))


def schema_error(schema: dict[str, Any], actual: Any) -> str | None:
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = validator_for(schema)
    try:
        # An empty registry, so that a $ref never fetches anything.
        error = best_match(kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER).iter_errors(actual))
    except Unresolvable as unresolved:
        return f"its $ref {unresolved.ref} is not inside it"
    return None if error is None else shorten(error.message, 200)
