"""Holds trees to the models and the published schema, and puts what is wrong into plain words."""

import json
import re
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from specrunner.checks import CHECKS
from specrunner.load.variables import has_placeholder
from specrunner.phrasing import listed, nearest, quoted, shorten, suggestion
from specrunner.source import Problem, Span
from specrunner.spec.schema import published
from specrunner.spec.test import INHERITED, TestSpec
from specrunner.tree import KEY, NULL, Bare, Cell, KeyPath, Seq, as_typed, locate, plain

M = TypeVar("M", bound=BaseModel)

_TAKES = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}
_BOUNDS = {"greater_than": "more than", "greater_than_equal": "at least", "less_than_equal": "at most"}
# What people bring from other tools, or guess.
_OTHER_NAMES = {
    "any_order": "unordered",
    "exact": "strict",
    "ordered": "in_order",
    "regex": "matches",
    "arguments": "args",
    "assert": "expect",
    "assertions": "expect",
    "output": "answer",
    "content": "text",
    "return": "returns",
}


def validated(
    model: type[M], tree: Any, span: Span, problems: list[Problem], level: str = "test", filled: bool = True
) -> M | None:
    """The model for a `level` of a file: project, spec or test. Until it is `filled`, a placeholder fits anywhere."""
    while True:
        try:
            return model.model_validate(tree)
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        if not any([_convert_cell(tree, error) for error in errors]):  # noqa: C419
            break
    for error in errors:
        if filled or error["type"] == "extra_forbidden" or not has_placeholder(error["input"]):
            problems.append(_translate(error, tree, span, level))
    return None


def hold_to_schema(kind: str, tree: Any, span: Span, problems: list[Problem]) -> None:
    for error in _validator(kind).iter_errors(plain(tree)):
        cause = f"this does not fit the {kind} schema: {shorten(error.message, 200)}"
        problems.append(Problem(cause, locate(tree, span, tuple(error.instance_path))))


@cache
def _schema(kind: str) -> Any:
    return json.loads(published(kind).read_bytes())


@cache
def _validator(kind: str) -> Any:
    import jsonschema_rs

    return jsonschema_rs.validator_for(_schema(kind))


def _convert_cell(tree: Any, error: ErrorDetails) -> bool:
    """Where a list or mapping is needed and a cell stands, put what the cell spells."""
    cell = error["input"]
    if not isinstance(cell, Cell) or error["type"] not in ("list_type", "dict_type", "model_type"):
        return False
    if cell.lstrip().startswith(("[", "{")):
        try:
            value = as_typed(json.loads(cell, parse_int=Bare, parse_float=Bare))
        except (ValueError, RecursionError):
            if not (names := re.fullmatch(r"\s*\[([\w\s,.-]*)\]\s*", cell)):
                return False
            value = _split(names[1])
    elif error["type"] == "dict_type":
        return False
    else:
        value = _split(cell)
    node = tree
    for step in error["loc"]:
        if (isinstance(node, dict) and step in node) or (isinstance(node, list) and isinstance(step, int)):
            if node[step] is cell:  # type: ignore[index]
                node[step] = value  # type: ignore[index]
                return True
            node = node[step]  # type: ignore[index]
    return False


def _split(text: str) -> Seq:
    separator = next((each for each in "\n;|" if each in text), ",")
    return Seq.of(item.strip() for item in text.split(separator) if item.strip())


def _translate(error: ErrorDetails, tree: Any, span: Span, level: str) -> Problem:
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    path: KeyPath = (*error["loc"], *context.get("at", ()))
    where = locate(tree, span, path)
    key = _typed_key(tree, path)
    if kind == "refused":
        return Problem(context["cause"], where, context["hint"])
    if kind == "extra_forbidden":
        hint = _where_it_belongs(str(path[-1]), _keys_at(level, path[:-1]), level)
        return Problem(
            f"{shorten(str(path[-1]))} is not a key that can stand here", locate(tree, span, (*path, KEY)), hint
        )
    if kind == "missing":
        return Problem(f"{path[-1]} is missing", where)
    if value is NULL:
        return Problem(f"{key} has no value", where, 'Give it one, or remove it. For the text null, write "null".')
    if kind == "literal_error":
        options = re.findall(r"'([^']*)'", context["expected"])
        close = _OTHER_NAMES.get(str(value)) or nearest(str(value), options)
        hint = f"Did you mean {close}? " if close in options else ""
        return Problem(f"{key} cannot be {quoted(plain(value))}", where, f"{hint}Choose from: {listed(options)}.")
    if kind == "too_short":
        return Problem(f"{key} is empty", where, "Put something in it, or remove it.")
    if kind in _BOUNDS:
        return Problem(f"{key} must be {_BOUNDS[kind]} {next(iter(context.values())):g}", where)
    if kind in _TAKES:
        return _wrong_type(key, _TAKES[kind], value, where, _options_at(level, path))
    return Problem(f"{key}: {error['msg']}", where)


def _wrong_type(key: str, takes: str, value: Any, where: Span, options: list[Any]) -> Problem:
    if takes == "a mapping" and any(option.get("type") == "array" for option in options):
        takes = "a list or a mapping"
    elif takes == "a mapping" and any(isinstance(option.get("type"), list) for option in options):
        takes = "text or a mapping"
    got = "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else quoted(plain(value))
    hint = ""
    if takes.startswith("text"):
        hint = "If it is text with a colon or brackets in it, put quotes around it."
    elif takes.startswith("a list"):
        hint = "Put [ ] around it, or start each item with a dash."
    elif type(value) is str and value.lower() in ("yes", "no", "on", "off"):
        hint = f"{value} is text in YAML 1.2."
    return Problem(f"{key} takes {takes}, not {'the cell ' * isinstance(value, Cell)}{got}", where, hint)


def _typed_key(node: Any, path: KeyPath) -> str:
    """The last key on the path that the user really typed."""
    key = "this"
    for step in path:
        if isinstance(node, dict) and step in node:
            key, node = "expect" if step == INHERITED else str(step), node[step]
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            key, node = f"an item of {key}" if key != "expect" else key, node[step]
    return key


def _options_at(level: str, path: KeyPath) -> list[Any]:
    """The forms that the published schema allows at a path."""
    root = _schema("project" if level == "project" else "spec")

    def forms(schema: Any) -> list[Any]:
        if not isinstance(schema, dict):
            return []
        if "$ref" in schema:
            return forms(root["$defs"][schema["$ref"].rpartition("/")[2]])
        return [form for option in schema["anyOf"] for form in forms(option)] if "anyOf" in schema else [schema]

    options = [root["$defs"]["TestSpec"] if level == "test" else root]
    for step in ("expect" if step == INHERITED else step for step in path):
        if isinstance(step, int):
            inner = [option.get("items") for option in options]
        elif re.fullmatch(r"<\w+>", step):
            continue
        else:
            inner = [
                each["properties"].get(step) if "properties" in each else each.get("additionalProperties")
                for each in options
            ]
        options = [form for schema in inner for form in forms(schema)] or options
    return options


def _keys_at(level: str, path: KeyPath) -> list[str]:
    return list(dict.fromkeys(key for option in _options_at(level, path) for key in option.get("properties", ())))


def _where_it_belongs(key: str, keys: list[str], level: str) -> str:
    if key in CHECKS and "expect" in keys:
        return f"{key} is a check: indent it under expect."
    if key in TestSpec.model_fields and "tool_mocks" in keys and level != "test":
        return f"{key} belongs on a test."
    if key in TestSpec.model_fields and "trajectory" in keys:
        return f"{key} belongs on the test, beside expect: indent it less."
    if "$equals" in keys and not key.startswith("$"):
        return f"Beside an operator, only operators can stand. Write {{$includes: {{{key}: ...}}}}."
    if "$equals" in keys:
        return f"{suggestion(key, keys)} For data with a key that starts with $, use $equals."
    if _OTHER_NAMES.get(key) in keys:
        return f"Did you mean {_OTHER_NAMES[key]}?"
    if " " in key and not nearest(key, keys):
        return "If this is text with a colon in it, put quotes around all of it."
    return suggestion(key, keys, "The keys here")
