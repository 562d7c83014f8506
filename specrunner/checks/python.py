from collections.abc import Callable
from typing import Any

from specrunner.checks.check import Findings, check
from specrunner.matchers.model import OneOrMany, Reference
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Transcript

_SEEN_IN_PART = (Signal.MODEL_CALLS, Signal.TOOL_MESSAGES)


class _Unseen(BaseException):
    """A function read a part of the transcript that could not be seen."""


def guarded(seen: Transcript, observed: frozenset[Signal]) -> Transcript:
    """The transcript, in which reading a field raises if something may be missing from it."""
    hidden = {
        name: each
        for each in set(Signal) - observed
        for name in each.fields
        if each in _SEEN_IN_PART or not getattr(seen, name)
    }
    if not hidden:
        return seen

    class PartlySeen(Transcript):
        def __getattribute__(self, name: str) -> Any:
            if name in hidden:
                raise _Unseen(hidden[name])
            return getattr(seen, name) if name in (*Transcript.__slots__, "answer") else super().__getattribute__(name)

        def __repr__(self) -> str:
            return repr(seen)

    return PartlySeen()


@check(example="checks.py:answer_is_short", reads_memory=True)
def python(expected: OneOrMany[Reference], seen: Transcript) -> Findings:
    """A developer's function. It gets the transcript, and passes only by returning True or nothing."""
    # The runner has imported each reference, and hands over the functions in their place.
    functions: list[Callable[[Transcript], Any]] = expected  # type: ignore[assignment]
    for index, function in enumerate(functions):
        name = getattr(function, "__name__", "the function")
        try:
            verdict = function(seen)
        except _Unseen as unseen:
            yield unseen.args[0].not_observed().under(index)
        except BaseException as raised:
            how = (
                "failed" if type(raised).__name__ in ("AssertionError", "Failed") else f"raised {type(raised).__name__}"
            )
            yield Finding(f"{name} {how}: {raised}".removesuffix(": "), (index,))
        else:
            # A match must not pass: where there is none, re.search returns nothing, which does. NumPy has its own True.
            if verdict is not None and not (type(verdict).__name__ in ("bool", "bool_") and verdict):
                yield Finding(f"{name} returned {verdict!r}", (index,), hint="To pass, it returns True or nothing.")
