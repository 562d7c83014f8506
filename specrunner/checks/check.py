"""What a check is."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from specrunner.phrasing import suggestion
from specrunner.result import Finding
from specrunner.transcript import Transcript
from specrunner.tree import KeyPath

Findings = Iterator[Finding]
Evaluate = Callable[[Any, Transcript], Findings]


@dataclass(frozen=True)
class Check:
    name: str
    takes: Any
    doc: str
    example: str
    evaluate: Evaluate


def check(example: str) -> Callable[[Evaluate], Check]:
    """Make a check of a function. Its name is the key, its docstring the help, and `expected` gives the format."""

    def make(evaluate: Evaluate) -> Check:
        doc = " ".join(inspect.cleandoc(evaluate.__doc__ or "").split())
        return Check(evaluate.__name__, evaluate.__annotations__["expected"], doc, example, evaluate)

    return make


def unknown_names(names: Iterable[tuple[str, KeyPath]], known: tuple[str, ...], what: str = "tool") -> list[Finding]:
    """A misspelt name would make `never` and its like hold for ever, so it is an error."""
    valid = set(known)
    return [
        Finding(f"the agent has no {what} named {name}", at, hint=suggestion(name, known, f"Its {what}s"), kind="error")
        for name, at in names
        if name not in valid
    ]
