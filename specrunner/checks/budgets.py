"""The checks that hold one number to a COUNT."""

from dataclasses import replace

from specrunner.checks.check import Findings, check
from specrunner.matchers.count import Count, Duration
from specrunner.phrasing import listed, shorten
from specrunner.signals import Signal
from specrunner.transcript import Transcript


def _held_to(expected: Count, number: float, subject: str) -> Findings:
    if miss := expected.miss(number):
        yield miss.finding(subject)


@check(example="2", needs=Signal.MODEL_CALLS)
def model_calls(expected: Count, seen: Transcript) -> Findings:
    """How often a model was called, failed calls included. Calls that a shared response answered are not."""
    return _held_to(expected, sum(not call.is_shared for call in seen.model_calls), "the number of model calls")


@check(example="{max: 5}")
def turn_count(expected: Count, seen: Transcript) -> Findings:
    """How many turns were played. A resume is a turn."""
    return _held_to(expected, seen.turns, "the number of turns")


@check(example="0", needs=Signal.TOOL_RUNS)
def tool_errors(expected: Count, seen: Transcript) -> Findings:
    """How many tool calls raised, or were answered with an error."""
    errors = seen.tool_errors
    for finding in _held_to(expected, len(errors), "the number of tool errors"):
        yield replace(finding, actual=listed(shorten(error, 200) for error in errors))


@check(example="{max: 2000}", needs=Signal.MODEL_CALLS)
def tokens(expected: Count, seen: Transcript) -> Findings:
    """The agent's input and output tokens. A response without usage counts one for every four characters."""
    return _held_to(expected, seen.tokens, "the number of tokens")


@check(example="{max: 10}")
def seconds(expected: Duration, seen: Transcript) -> Findings:
    """How long the agent took. A bare number is the most allowed."""
    return _held_to(expected, round(seen.seconds, 6), "the time in seconds")
