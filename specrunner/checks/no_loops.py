from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from specrunner.checks.check import Findings, check
from specrunner.checks.received import as_received
from specrunner.matchers.model import READ_WHOLE, Model, Yes, about
from specrunner.matchers.values import identity
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import ToolCall, Transcript


class LoopRule(Model):
    """true, or what counts as a loop."""

    scalar_means = ("enabled",)
    enabled: Yes = about("The same as a bare true.", True)
    repeats: Annotated[int, Field(ge=2), READ_WHOLE] | None = about(
        "How many times in a row make a loop. By default 3 for a run of one or two calls, and 2 for a longer one."
    )
    compare: Literal["calls", "names"] = about("Whether to compare whole calls or only the tools' names.", "calls")


class Loop(NamedTuple):
    """A run of calls that repeats back to back."""

    start: int
    length: int
    times: int


def find_loops(calls: Sequence[ToolCall], repeats: int | None = None, names_only: bool = False) -> Iterator[Loop]:
    """Runs of calls that repeat back to back, shortest first, none overlapping another."""
    codes: dict[object, int] = {}
    keys = [
        codes.setdefault(call.name if names_only else (call.name, identity(call.args)), len(codes)) for call in calls
    ]
    if len(codes) == len(keys):
        return
    for length in range(1, len(keys) // (repeats or 2) + 1):
        needed = repeats or (3 if length <= 2 else 2)
        # A one at i says that call i comes again `length` calls later.
        echoes = bytes(map(int.__eq__, keys, keys[length:])) + b"\0"
        end = 0
        while (start := echoes.find(b"\1" * (length * (needed - 1)), end)) >= 0:
            times = (echoes.index(0, start) - start) // length + 1
            end = start + length * times
            keys[start:end] = range(-start - 1, -end - 1, -1)
            yield Loop(start, length, times)


@check(example="true", needs=Signal.MODEL_CALLS)
def no_loops(expected: LoopRule, seen: Transcript) -> Findings:
    """No run of identical tool calls repeats back to back."""
    calls = seen.tool_calls
    forms = [calls] if expected.compare == "names" else as_received(calls, seen)
    loops = (list(find_loops(form, expected.repeats, expected.compare == "names")) for form in forms)
    for start, length, times in next(filter(None, loops), ()):
        run = listed((shorten(str(call)) for call in calls[start : start + length]), 6)
        yield Finding(f"{run} was called {times} times in a row, from call {start + 1} on")
