from typing import Self

from pydantic import model_validator

from specrunner.checks.check import Findings, check
from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import Flag, NonEmpty, Words, about, refuse
from specrunner.phrasing import listed
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Transcript


class PausePattern(NonEmpty):
    """true or false, or what the pause must look like."""

    scalar_means = ("paused",)
    paused: Flag = about("Whether the graph is paused. The same as a bare true or false.", True)
    value: Data = about("The value that the graph handed out when it paused.")
    before: Words | None = about("The node that will run next.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.paused and len(self.model_fields_set) > 1:
            refuse("a graph that is not paused has no value or node to check", "paused")
        return self


@check(example="{value: {$includes: {action_requests: [{name: pay}]}}}", needs=Signal.PAUSES)
def interrupt(expected: PausePattern, seen: Transcript) -> Findings:
    """The graph is paused, waiting for a person."""
    actual = f"paused {listed(map(str, seen.pauses))}" if seen.pauses else "not paused"
    if expected.paused != bool(seen.pauses):
        cause, wanted = ("did not pause", "paused") if expected.paused else ("is paused", "not paused")
        yield Finding(f"the graph {cause}", (), wanted, actual)
        return
    pauses = [pause for pause in seen.pauses if expected.before in (None, pause.before)]
    if expected.before and not pauses:
        wanted = f"paused before {expected.before}"
        yield Finding(f"the graph is not {wanted}", ("before",), wanted, actual)
    elif "value" in expected.model_fields_set:
        misses = [data_miss(expected.value, pause.value) for pause in pauses]
        if all(misses) and misses[0]:
            yield misses[0].finding("the pause's value", "value")
