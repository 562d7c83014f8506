"""What a check is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from specrunner.phrasing import suggestion
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Transcript
from specrunner.tree import KeyPath

Findings = Iterator[Finding]
Evaluate = Callable[[Any, Transcript], Findings]


@dataclass(frozen=True)
class Check:
    """A key under `expect`."""

    name: str
    takes: Any
    doc: str
    example: str
    evaluate: Evaluate
    needs: Signal | None
    reads_memory: bool
    looks_at_once: bool

    def needs_for(self, expected: Any) -> list[Signal]:
        """A matcher may need more than its check always does."""
        return list(filter(None, (self.needs, getattr(expected, "needs", None))))


def check(
    example: str, needs: Signal | None = None, reads_memory: bool = False, looks_at_once: bool = False
) -> Callable[[Evaluate], Check]:
    """Make a check of a function. Its name is the key, its docstring the help, and `expected` gives the format.

    It is an error on an agent that does not show what it `needs`. One that `reads_memory` gets the state and the
    store where there are any. One that `looks_at_once` reads the disk, and so runs as soon as its turn ends.
    """

    def make(evaluate: Evaluate) -> Check:
        doc, takes = " ".join((evaluate.__doc__ or "").split()), evaluate.__annotations__["expected"]
        has_memory = reads_memory or needs in (Signal.STATE, Signal.STORE)
        return Check(evaluate.__name__, takes, doc, example, evaluate, needs, has_memory, looks_at_once)

    return make


def unknown_names(names: Iterable[tuple[str, KeyPath]], known: tuple[str, ...], what: str = "tool") -> list[Finding]:
    """A misspelt name would make `never` and its like hold for ever, so it is an error."""
    valid = set(known)
    return [
        Finding(f"the agent has no {what} named {name}", at, hint=suggestion(name, known, f"Its {what}s"), kind="error")
        for name, at in names
        if name not in valid
    ]
