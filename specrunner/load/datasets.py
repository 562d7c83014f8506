"""Reads the rows of a `cases` file."""

import json
import os
import re
from typing import Any, NamedTuple

from specrunner.load.yaml_reader import MAX_DEPTH, TOO_DEEP, read_yaml
from specrunner.source import Problem, Span, line_span, read_text
from specrunner.tree import Bare, Map, Seq, as_typed

MAX_MEGABYTES = 50
_KINDS = ".csv, .tsv, .xlsx, .json, .jsonl or .yaml"
_BETWEEN_ROWS = re.compile(r"[\s,]*")
_FIRST_ROW = re.compile(r'\s*(\{\s*"[^"]*"\s*:\s*)?\[')


class Row(NamedTuple):
    values: dict[str, Any]
    span: Span


def split_sheet(path: str) -> tuple[str, str]:
    """`book.xlsx#Sheet` as its file and its sheet."""
    found = re.fullmatch(r"(.*\.xlsx)#(.+)", path, re.IGNORECASE)
    return (found[1], found[2]) if found else (path, "")


def read_rows(path: str, wanted: set[str], named_at: Span) -> list[Row]:
    """`wanted` are the variables that the test uses, by which a table's header is told from its title."""
    path, sheet = split_sheet(path)
    extension = os.path.splitext(path)[1].lower()
    if not os.path.isfile(path):
        cause = f"there is no file {os.path.basename(path)} there"
        raise Problem(cause, named_at, "Paths start from this file's folder.")
    if extension in (".csv", ".tsv", ".txt", ".xlsx"):
        from specrunner.load import tables

        rows = tables.read_table(path, sheet, wanted, MAX_MEGABYTES)
    elif extension in (".json", ".jsonl", ".ndjson"):
        rows = _json_rows(path)
    elif extension in (".yaml", ".yml"):
        rows = _yaml_rows(path)
    else:
        cause = f"rows cannot be read from a {extension or 'nameless kind of'} file"
        raise Problem(cause, named_at, f"Save it as {_KINDS}.")
    if not rows:
        raise Problem(f"{os.path.basename(path)} has no rows, so nothing would be tested", named_at)
    for values, span in rows:
        if not isinstance(values, dict):
            raise Problem("a row is a mapping of variables to values", span)
    return [Row(*row) for row in rows]


def _yaml_rows(path: str) -> list[tuple[Any, Span]]:
    problems: list[Problem] = []
    documents, _ = read_yaml(path, problems)
    if problems:
        raise problems[0]
    rows: list[tuple[Any, Span]] = []
    for node, span in documents:
        values = list(node.values()) if len(documents) == 1 and isinstance(node, Map) else []
        if len(values) == 1 and isinstance(values[0], Seq):
            node = values[0]
        rows += zip(node, node.spans, strict=True) if isinstance(node, Seq) else [(node, span)]
    return rows


def _json_rows(path: str) -> list[tuple[Any, Span]]:
    """Rows one after another, bare or in a list. They are decoded one by one, so that each has its line."""
    text = read_text(path, MAX_MEGABYTES)
    decoder = json.JSONDecoder(object_pairs_hook=_no_repeats, parse_int=Bare, parse_float=Bare, parse_constant=str)
    rows: list[tuple[Any, Span]] = []
    line = counted = position = 0
    try:
        if (opening := _FIRST_ROW.match(text)) and (path.lower().endswith(".json") or not opening[1]):
            whole = json.loads(text)
            position = opening.end() if isinstance(whole, list) or len(whole) == 1 else 0
        in_list = position > 0
        while (position := _BETWEEN_ROWS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if in_list and text[position] == "]":
                break
            line, counted = line + text.count("\n", counted, position), position
            value, position = decoder.raw_decode(text, position)
            if _depth(value) > MAX_DEPTH:
                raise RecursionError
            rows.append((as_typed(value), line_span(path, line)))
    except json.JSONDecodeError as error:
        span = (path, error.lineno - 1, error.colno - 1, error.lineno - 1, error.colno)
        hint = "JSON has double quotes, no comments, and no comma after the last item."
        raise Problem(f"this is not valid JSON: {error.msg}", span, hint) from None
    except ValueError as error:
        raise Problem(str(error), line_span(path, line)) from None
    except RecursionError:
        raise Problem(TOO_DEEP, line_span(path, line)) from None
    return rows


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key} is given twice in this row")
        mapping[key] = value
    return mapping


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
