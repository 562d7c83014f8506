"""Answers a graph's pauses, and finds those that a test leaves open."""

from collections.abc import Iterator
from typing import Any

from specrunner.harness.event_log import EventLog
from specrunner.matchers.data import data_miss
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.values import settle
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding
from specrunner.spec.test import Plan, Turn
from specrunner.transcript import Pause, Transcript
from specrunner.tree import KEY, KeyPath


def _shown(pauses: tuple[Pause, ...]) -> str:
    return listed(shorten(f"paused {pause}", 400) for pause in pauses)


def answers(turn: Turn, pauses: tuple[Pause, ...], at: KeyPath, log: EventLog) -> dict[str, Any]:
    """What a turn hands back, by the id of each pause."""
    at = (*at, "resume_each" if turn.resume_each else "resume")
    asking, actual = [pause for pause in pauses if pause.id], _shown(pauses)
    if not pauses:
        log.stop(Finding("there is nothing to resume: the graph is not paused", (*at, KEY)))
    if turn.resume_each:
        owner = pair_up(turn.resume_each, asking, lambda answer, pause: not data_miss(answer.value, pause.value))
        for index in set(range(len(turn.resume_each))).difference(owner.values()):
            log.stop(Finding("no pause has this value", (*at, index, "value"), actual=actual))
        return {str(asking[pause].id): settle(turn.resume_each[answer].with_) for pause, answer in owner.items()}
    if len(asking) > 1:
        hint = "Answer them with resume_each."
        log.stop(Finding("the graph has several pauses", (*at, KEY), actual=actual, hint=hint))
    if asking and turn.resume is None:
        log.stop(Finding("the graph takes a value, and null only goes on from a breakpoint", at, actual=actual))
    if not asking and turn.resume is not None:
        log.stop(Finding("the graph takes no value at a breakpoint: write null", at, actual=actual))
    return {str(pause.id): settle(turn.resume) for pause in asking}


def left_paused(plan: Plan, turns: list[Transcript], threads: list[str]) -> Iterator[Finding]:
    for index, seen in enumerate(turns):
        if not seen.pauses:
            continue
        fixed = plan.fixed_turns()
        following = next((later for later in range(index + 1, len(threads)) if threads[later] == threads[index]), None)
        is_resumed = following is not None and (following >= len(fixed) or fixed[following].is_resume)
        expects = [turn.expect for turn in fixed[index : index + 1]]
        expects += [plan.expect, *plan.inherited] if index == len(threads) - 1 else []
        if not is_resumed and not any("interrupt" in (expect or ()) for expect in expects):
            at: KeyPath = ("user", KEY) if index >= len(fixed) else ("turns", index) if plan.turns else ("input", KEY)
            cause = "the graph was left paused, waiting for a person"
            hint = "Check the pause with interrupt, or answer it in a turn with resume."
            yield Finding(cause, at, "a finished run", _shown(seen.pauses), hint)
