"""Fills in `{{ name }}`. Jinja is imported only when a text has one."""

import os
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from specrunner.load.expression_limits import PastLimit
from specrunner.load.yaml_reader import MAX_DEPTH
from specrunner.phrasing import suggestion
from specrunner.source import Fatal, Problem, Span
from specrunner.tree import Cell, Map, Seq


def has_placeholder(node: Any) -> bool:
    return any(True for _ in templated_texts(node))


def templated_texts(node: Any) -> Iterator[str]:
    if isinstance(node, str) and ("{{" in node or "{%" in node):
        yield node
    elif isinstance(node, dict | list):
        for each in (*node, *node.values()) if isinstance(node, dict) else node:
            yield from templated_texts(each)


def names_used(node: Any) -> set[str]:
    names: set[str] = set()
    for text in templated_texts(node):
        from specrunner.load.expressions import compile_text

        names |= compile_text(text).names
    return names


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    """`Expected Answer` as a variable: expected_answer."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return re.sub("_+", "_", "".join(each if f"_{each}".isidentifier() else "_" for each in folded)).strip("_")


class Scope:
    """A row's values, then `vars`, then `env`. What is wrong is added to `problems`."""

    def __init__(self, variables: Map, row: dict[str, Any], problems: list[Problem]) -> None:
        self._variables, self._row, self._problems = variables, row, problems
        self._filled: dict[str, Any] = {}
        self._filling: list[str] = []

    def fill(self, node: Any, span: Span) -> Any:
        """The node with its placeholders filled. What is put in is never looked at again."""
        if type(node) is str:
            return self._fill_text(node, span) if "{{" in node or "{%" in node else node
        if type(node) is Map:
            filled = Map.of()
            for key, value in node.items():
                key_span, value_span = node.spans.get(key, (span, span))
                name = str(self.fill(key, key_span))
                if name in filled:
                    self._problems.append(Problem(f"{name} is given twice, once the variables are filled in", key_span))
                filled[name], filled.spans[name] = self.fill(value, value_span), (key_span, value_span)
            return filled
        if type(node) is Seq:
            return Seq.of(map(self.fill, node, node.spans or [span] * len(node)), node.spans)
        return node

    def _fill_text(self, text: str, span: Span) -> Any:
        from specrunner.load.expressions import ExpressionError, compile_text

        compiled = compile_text(text)
        try:
            found = ((name, self._value(name, span)) for name in compiled.names)
            return compiled.evaluate({name: value for name, value in found if value is not None})
        except ExpressionError as error:
            known = [*self._variables, *map(column_name, self._row), "env"]
            hint = error.hint or (suggestion(error.name, known, "The variables here") if error.name else "")
            self._problems.append(Problem(error.cause, span, hint))
            return text
        except PastLimit as error:
            raise Fatal(str(error), span) from None

    def _value(self, name: str, span: Span) -> Any:
        if name in self._row:
            return self._row[name]
        for header, value in self._row.items():
            if column_name(header) == column_name(name):
                return value
        if name not in self._variables:
            return {key: Cell(value) for key, value in os.environ.items()} if name == "env" else None
        if name in self._filling:
            self._problems.append(Problem(f"the variable {name} is defined by itself", span))
            return ""
        if len(self._filling) > MAX_DEPTH:
            cause = f"variables are defined by others past the limit of {MAX_DEPTH} levels"
            self._problems.append(Problem(cause, span))
            return ""
        if name not in self._filled:
            self._filling.append(name)
            self._filled[name] = self.fill(self._variables[name], self._variables.spans.get(name, (span, span))[1])
            self._filling.pop()
        return self._filled[name]
