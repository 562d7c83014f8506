"""Multiplies a test by its rows, its matrix and its repeats."""

import hashlib
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from specrunner.load.datasets import Row, read_rows, split_sheet
from specrunner.load.variables import column_name, has_placeholder
from specrunner.phrasing import as_json, listed, nearest, shorten
from specrunner.source import Problem, Span, place_of, shown_path
from specrunner.spec.test import Multiplication
from specrunner.tree import Map, locate, plain

MAX_TESTS = 100_000


class Variant(NamedTuple):
    values: dict[str, Any]
    label: str = ""
    row: Span | None = None

    @property
    def digest(self) -> str:
        """Of its values, for a row that goes by a number."""
        if not self.label.partition(",")[0].isdigit():
            return ""
        values = {name: value for name, value in self.values.items() if column_name(name) != "id"}
        return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def rows_of(how: Multiplication, tree: Map, span: Span, wanted: set[str], files: set[str]) -> list[Row]:
    """`files` gains the dataset, even when it cannot be read."""
    if isinstance(how.cases, str):
        named_at = locate(tree, span, ("cases",))
        path = os.path.normpath(os.path.join(os.path.dirname(named_at[0]), how.cases.replace("\\", "/")))
        files.add(split_sheet(path)[0])
        return read_rows(path, wanted, named_at)
    return [Row(values, locate(tree, span, ("cases", index))) for index, values in enumerate(how.cases or ())]


def refuse_misspelt_columns(rows: list[Row], wanted: set[str], defaulted: set[str]) -> None:
    """A variable with a value under `vars` would hide the slip: every row would test that value."""
    used = {"id", *map(column_name, wanted)}
    for columns, span in {frozenset(map(column_name, row.values)): row.span for row in reversed(rows)}.items():
        for column in sorted(columns - used):
            if meant := nearest(column, (name for name in defaulted if column_name(name) not in columns), 0.75):
                cause = f"nothing uses {column}, and {meant} would come from vars and not from this row"
                raise Problem(cause, span, f"If it is meant as {meant}, rename it.")


def variants(how: Multiplication, rows: list[Row], room: int, span: Span) -> Iterator[Variant]:
    """`room` is how many more tests the file may have."""
    matrix = how.matrix or {}
    total = max(len(rows), 1) * math.prod(map(len, matrix.values())) * how.repeat
    if total > room:
        raise Problem(f"this makes {total:,} tests, and the limit for one file is {MAX_TESTS:,}", span)
    for name, values in matrix.items():
        if twice := [label for label, times in Counter(map(_short, values)).items() if times > 1]:
            raise Problem(f"{name} has the value {twice[0]} twice in matrix", span, "To run a test again, use repeat.")
    if rows and (both := set(map(column_name, matrix)) & set(map(column_name, rows[0].values))):
        raise Problem(f"{min(both)} is both a column of cases and a variable of matrix", span, "Rename one of them.")
    for base in _labelled(rows) or [Variant({})]:
        for combination in itertools.product(*matrix.values()):
            chosen = dict(zip(matrix, combination, strict=True))
            labels = [base.label, *(f"{name}={_short(value)}" for name, value in chosen.items())]
            yield Variant(base.values | chosen, ", ".join(filter(None, labels)), base.row)


def _labelled(rows: list[Row]) -> list[Variant]:
    labelled: dict[str, Variant] = {}
    for number, (values, span) in enumerate(rows, 1):
        given = next((value for name, value in values.items() if column_name(name) == "id"), "")
        label = (plain(given) is not None and _short(given).strip()) or str(number)
        if (twin := labelled.get(label)) and twin.row:
            cause = f"the id {label} is also that of the row at {row_place(twin.row)}"
            raise Problem(cause, span, "Each row needs an id of its own, which names its test.")
        labelled[label] = Variant(values, label, span)
    return list(labelled.values())


def by_row(found: list[tuple[Problem, Span | None]], rows_tried: int) -> Iterator[Problem]:
    """Each problem once, with the rows that have it, unless it has nothing to do with them."""
    rows: dict[tuple[str, Span, str], dict[Span, None]] = {}
    for problem, row in found:
        rows.setdefault((problem.cause, problem.span, problem.hint), {}).update({row: None} if row else {})
    for (cause, span, hint), having in rows.items():
        if having and (len(having) < rows_tried or has_placeholder(place_of(span).text)):
            first, *others = having
            cause += f", in the row at {row_place(first)}"
            if others:
                lines = listed((str(row[1] + 1) for row in others), 10)
                cause += " and all others" if len(having) == rows_tried else f" and on line {lines}"
        yield Problem(cause, span, hint)


def row_place(span: Span) -> str:
    return f"{shown_path(span[0])}:{span[1] + 1}"


def _short(value: Any) -> str:
    return shorten(value if isinstance(value, str) else as_json(plain(value)), 200)
