"""Builds the `when` that gives a response to one model call, and not to others."""

from collections.abc import Callable, Iterable
from typing import Any

from specrunner.transcript import ModelCall


def rarest_node(call: ModelCall, others: Iterable[ModelCall]) -> str | None:
    """The node of this call that the fewest of the others are in. None if all are made in the same place."""
    places = {other.nodes for other in others} - {call.nodes}
    if not places:
        return None
    return min(call.nodes, key=lambda node: len([place for place in places if node in place]), default=None)


def when_for(call: ModelCall, rivals: list[ModelCall], pieces_of: Callable[[str], list[str]]) -> dict[str, Any]:
    """It holds for the call, and for no rival that differs from it. `pieces_of` gives what to look for in a prompt."""
    when: dict[str, Any] = {}
    node = rarest_node(call, rivals)
    if any(node and node not in rival.nodes for rival in rivals):
        when["node"], rivals = node, [rival for rival in rivals if node in rival.nodes]
    if any(call.agent and call.agent != rival.agent for rival in rivals):
        when["agent"], rivals = call.agent, [rival for rival in rivals if rival.agent == call.agent]
    ours = call.prompt
    has: list[str] = []
    lacks: list[str] = []

    def piece_only_in(prompt: str, other: str) -> str | None:
        return None if prompt == other else next((each for each in pieces_of(prompt) if each not in other), None)

    for rival in rivals:
        theirs = rival.prompt
        if any(piece not in theirs for piece in has) or any(piece in theirs for piece in lacks):
            continue
        if piece := piece_only_in(ours, theirs):
            has.append(piece)
        elif call.model != rival.model:
            when["model"] = call.model
        elif piece := piece_only_in(theirs, ours):
            lacks.append(piece)
    for operator, pieces in (("contains", has), ("not_contains", lacks)):
        if pieces:
            when.setdefault("prompt", {})[operator] = pieces if len(pieces) > 1 else pieces[0]
    return when
