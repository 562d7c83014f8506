"""Puts pydantic's errors into plain words, with the likely fix."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import ErrorDetails

from specrunner.checks import CHECKS
from specrunner.load.schema_lookup import keys_at, types_at
from specrunner.phrasing import listed, nearest, quoted, shorten, suggestion
from specrunner.source import Problem, Span
from specrunner.spec.test import AS_TYPED
from specrunner.tree import KEY, NULL, YES_OR_NO, Cell, KeyPath, locate, plain, scalar_value, typed_part

_TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_BOUNDS = {"greater_than": "more than", "greater_than_equal": "at least", "less_than_equal": "at most"}
_QUOTE_IT = "If it is text with a colon or brackets in it, put quotes around all of it."
# What people bring from other tools, or guess.
_OTHER_NAMES = {
    "any_order": ["unordered"],
    "exact": ["strict", "equals"],
    "ordered": ["in_order"],
    **{name: ["$min"] for name in ("$gt", "$gte")},
    **{name: ["$max"] for name in ("$lt", "$lte")},
    "$in": ["$one_of"],
    "$regex": ["$matches"],
    "regex": ["matches"],
    "includes": ["contains"],
    "arguments": ["args"],
    "assert": ["expect"],
    "assertions": ["expect"],
    "checks": ["expect"],
    "output": ["answer", "returns"],
    "result": ["returns"],
    "content": ["text"],
    "page_content": ["content"],
    "return": ["returns"],
    "prompt": ["input"],
    "dataset": ["cases"],
    "variables": ["vars"],
}


def meant(name: str, names: Iterable[str]) -> str | None:
    """Which of the valid names someone who typed `name` had in mind."""
    valid = list(names)
    if name in CHECKS and "expect" in valid:
        return "expect"
    return next((each for each in _OTHER_NAMES.get(name, ()) if each in valid), None) or nearest(name, valid)


def problems_from(errors: list[ErrorDetails], tree: Any, span: Span, level: str) -> Iterator[Problem]:
    unknown: dict[KeyPath, list[str]] = {}
    for error in errors:
        if error["type"] == "extra_forbidden":
            unknown.setdefault(error["loc"][:-1], []).append(str(error["loc"][-1]))
    for error in errors:
        holder, key = error["loc"][:-1], error["loc"][-1:]
        # A misspelt key is one mistake, though it also leaves the right key missing.
        if error["type"] != "missing" or not any(meant(each, map(str, key)) for each in unknown.get(holder, ())):
            yield _problem_from(error, tree, span, level)


def _problem_from(error: ErrorDetails, tree: Any, span: Span, level: str) -> Problem:
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    path: KeyPath = (*error["loc"], *context.get("at", ()))
    where = locate(tree, span, path)
    typed = typed_part(tree, path)[0]
    key = _name_of(typed)
    if kind == "refused":
        return Problem(context["cause"], where, context["hint"])
    if kind == "extra_forbidden":
        cause = f"{shorten(str(path[-1]))} is not allowed here"
        return Problem(cause, locate(tree, span, (*path, KEY)), _where_it_belongs(tree, typed, level))
    if kind == "missing":
        return Problem(f"{path[-1]} is missing", where)
    if value is NULL:
        has_parts = {"array", "object"} & types_at(level, typed)
        hint = "Lines that belong to it are indented further." if has_parts else 'For the text null, write "null".'
        return Problem(f"{key} has no value", where, f"Give it one, or remove it. {hint}")
    if kind == "literal_error":
        options = re.findall(r"'([^']*)'", context["expected"])
        close = meant(str(value), options)
        hint = f"Did you mean {close}? " if close else ""
        return Problem(f"{key} cannot be {quoted(plain(value))}", where, f"{hint}Choose from: {listed(options)}.")
    if kind == "too_short":
        return Problem(f"{key} is empty", where, "Put something in it, or remove it.")
    if kind in _BOUNDS:
        return Problem(f"{key} must be {_BOUNDS[kind]} {next(iter(context.values())):g}", where)
    if kind.endswith("_type"):
        types = types_at(level, typed)
        got = "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else quoted(plain(value))
        takes = " or ".join(words for name, words in _TYPE_NAMES.items() if name in types)
        takes = takes.replace("true or false or", "true, false or")
        cause = f"{key} takes {takes}, not {'the cell ' if isinstance(value, Cell) else ''}{got}"
        return Problem(cause, where, _how_to_write(value, types, typed, level))
    return Problem(f"{key}: {error['msg']}", where)


def _how_to_write(value: Any, types: set[str], typed: KeyPath, level: str) -> str:
    if "string" in types and not isinstance(value, Cell):
        return _QUOTE_IT
    if "array" in types and isinstance(value, Cell):
        return 'In a cell, write a list as ["a", "b"].'
    if "array" in types and (isinstance(value, dict) or "string" in types_at(level, (*typed, 0))):
        return "Put [ ] around it, or start each item with a dash."
    if isinstance(value, list) and types == {"object"}:
        return "Write key: value, with no dashes and no [ ]."
    if isinstance(value, str) and "boolean" in types and value.lower() in YES_OR_NO:
        return f"{value} is text in YAML 1.2."
    if type(value) is str and scalar_value(value) is not None and types != {"object"}:
        return "With quotes around it, it is text."
    keys = keys_at(level, (*typed, 0) if "array" in types else typed)
    return f"The keys of a mapping here: {listed(keys)}." if keys else ""


def _name_of(typed: KeyPath) -> str:
    name = "this"
    for step in typed:
        if isinstance(step, str):
            name = AS_TYPED.get(step) or shorten(step)
        elif name != "expect":
            name = f"an item of {name}"
    return name


def _where_it_belongs(tree: Any, path: KeyPath, level: str) -> str:
    key, keys, siblings = str(path[-1]), keys_at(level, path[:-1]), list(typed_part(tree, path[:-1])[1])
    if "$equals" in keys and not key.startswith("$"):
        return f"Only operators are allowed beside an operator. Write {{$includes: {{{key}: ...}}}}."
    if "$equals" in keys:
        return f"{suggestion(meant(key, keys) or key, keys)} For data with a key that starts with $, use $equals."
    if key in CHECKS and "expect" in keys:
        return f"{key} is a check: indent it under expect."
    if len(path) == 1 and level != "test" and key in keys_at("test", ()):
        return f"{key} belongs on a test."
    if len(path) == 1 and key in keys_at("project", ()):
        return f"{key} belongs in specrunner.yaml."
    if "trajectory" in keys and key in keys_at("test", ()):
        return f"{key} belongs on the test, beside expect: indent it less."
    position = siblings.index(key)
    if position and siblings[position - 1] in keys and key in keys_at(level, (*path[:-1], siblings[position - 1])):
        return f"{key} belongs under {siblings[position - 1]}: indent it further."
    if path[-3:-2] == ("expect",) and key in CHECKS and not nearest(key, keys):
        return f"{key} is a check of its own: indent it less."
    if "answer" in keys and key in keys_at("test", ("expect", "answer")):
        return f"Say what it is about, as in answer: {{{key}: ...}}."
    if close := meant(key, keys):
        return f"Did you mean {close}?"
    could_be_text = len(siblings) == 1 and "string" in types_at(level, path[:-1])
    return f"{_QUOTE_IT + ' ' if could_be_text else ''}The keys here: {listed(keys, 40)}."
