"""Checks trees against the models and the published schema."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from specrunner.load.error_messages import problems_from
from specrunner.load.schema_lookup import schema
from specrunner.load.variables import has_placeholder
from specrunner.load.yaml_reader import MAX_PROBLEMS, read_inline
from specrunner.phrasing import shorten
from specrunner.source import Problem, Span
from specrunner.tree import KEY, Bare, Cell, KeyPath, Seq, as_typed, locate, plain, typed_part

M = TypeVar("M", bound=BaseModel)


def validated(
    model: type[M], tree: Any, span: Span, problems: list[Problem], level: str = "test", filled: bool = True
) -> M | None:
    """The model for a `level` of a file: project, spec or test. Until it is `filled`, a placeholder fits anywhere."""
    while True:
        try:
            return model.model_validate(tree)
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        converted = [_convert_cell(tree, error) for error in errors]
        if not any(converted):
            break
    errors = [error for error in errors if filled or not _may_be_filled(error)]
    problems += problems_from(errors[:MAX_PROBLEMS], tree, span, level)
    return None


def _may_be_filled(error: ErrorDetails) -> bool:
    return error["type"] not in ("extra_forbidden", "missing") and has_placeholder(error["input"])


def check_against_schema(kind: str, tree: Any, span: Span, problems: list[Problem]) -> None:
    for error in _validator(kind).iter_errors(plain(tree)):
        if path := next(_templated_keys(error), None):
            hint = (
                'Write the key itself. To vary it, put the whole mapping in a variable, as in expect: "{{ checks }}".'
            )
            problems.append(Problem("this key cannot come from a variable", locate(tree, span, (*path, KEY)), hint))
        else:
            cause = f"this does not fit the {kind} schema: {shorten(error.message, 200)}"
            problems.append(Problem(cause, locate(tree, span, tuple(error.instance_path))))


def _templated_keys(error: Any) -> Iterator[KeyPath]:
    """Those that stand where the format has keys of its own. The error may be deep among alternatives."""
    yield from ((*error.instance_path, key) for key in getattr(error.kind, "unexpected", ()) if has_placeholder(key))
    for alternative in getattr(error.kind, "context", ()):
        for inner in alternative:
            yield from _templated_keys(inner)


@cache
def _validator(kind: str) -> Any:
    import jsonschema_rs

    return jsonschema_rs.validator_for(schema(kind))


def _convert_cell(tree: Any, error: ErrorDetails) -> bool:
    """Where a list or mapping is needed and a cell stands, put what the cell spells."""
    cell = error["input"]
    if not isinstance(cell, Cell) or error["type"] not in ("list_type", "dict_type", "model_type"):
        return False
    if cell.lstrip().startswith(("[", "{")):
        value = _bracketed(cell)
    else:
        value = None if error["type"] == "dict_type" else _split(cell)
    path, found = typed_part(tree, error["loc"])
    if value is None or found is not cell or not path:
        return False
    _, holder = typed_part(tree, path[:-1])
    holder[path[-1]] = value
    return True


def _bracketed(text: str) -> Any:
    # JSON first, as YAML lacks its way of escaping an emoji.
    try:
        return as_typed(json.loads(text, parse_int=Bare, parse_float=Bare))
    except (ValueError, RecursionError):
        return read_inline(text)


def _split(text: str) -> Seq:
    separator = next((each for each in "\n;|" if each in text), ",")
    return Seq.of(item.strip() for item in text.split(separator) if item.strip())
