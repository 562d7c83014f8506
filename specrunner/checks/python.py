from collections.abc import Callable
from typing import Any

from specrunner.checks.check import Findings, check
from specrunner.matchers.model import OneOrMany, Reference
from specrunner.result import Finding
from specrunner.transcript import Transcript


@check(example="checks.py:answer_is_short")
def python(expected: OneOrMany[Reference], seen: Transcript) -> Findings:
    """A developer's function. It gets the transcript, and fails by returning false or by a failed assert."""
    # The runner has imported each reference, and hands over the functions in their place.
    functions: list[Callable[[Transcript], Any]] = expected  # type: ignore[assignment]
    for index, function in enumerate(functions):
        name = getattr(function, "__name__", "the function")
        try:
            verdict = function(seen)
        except BaseException as raised:
            how = (
                "failed" if type(raised).__name__ in ("AssertionError", "Failed") else f"raised {type(raised).__name__}"
            )
            yield Finding(f"{name} {how}: {raised}".removesuffix(": "), (index,))
        else:
            if verdict is not None and verdict is not True and not (verdict and type(verdict).__name__ in _TRUTHS):
                yield Finding(f"{name} returned {verdict!r}", (index,), hint="To pass, it returns True or nothing.")


# A message, a generator or a coroutine is truthy too, and must not pass for a verdict.
_TRUTHS = ("bool", "bool_", "Match", "int")
