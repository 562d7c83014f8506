"""A recording's responses and HTTP traffic, as a script that gives each to the right caller on every run."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from specrunner.harness.ordering import are_parallel
from specrunner.harness.recording.http import pattern_of
from specrunner.harness.recording.normalizer import Normalizer, hide_keys
from specrunner.harness.session import ReplayDetails
from specrunner.masking import MASK
from specrunner.matchers.model import as_written
from specrunner.phrasing import as_json
from specrunner.spec.recording import Recording
from specrunner.transcript import ModelCall

_ANSWER = ("status", "headers", "text", "base64", "error")


@dataclass(frozen=True)
class Steadiness:
    """Tells what will be the same tomorrow. A date or an id will, if it comes from the `scripted` text."""

    normalizer: Normalizer
    scripted: str

    def holds(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            return all(map(self.holds, value.values() if isinstance(value, dict) else value))
        text = str(value)
        is_scripted = all(part in self.scripted for part in self.normalizer.parts(text))
        return is_scripted and MASK not in hide_keys(text) and not self.normalizer.tells_the_time(text)

    def pieces(self, text: str) -> list[str]:
        """Words, then whole lines, that can be looked for in it."""
        lines = [
            part.strip()
            for line in reversed(text.splitlines())
            for part in ([line] if self.holds(line) else self.normalizer.steady(line).split("*"))
        ]
        return [*(word for line in lines for word in re.findall(r"\w[\w.:/-]*\w", line)), *filter(None, lines)]


def responses_of(
    recording: Recording, played: ReplayDetails, steadiness: Steadiness, keeps_usage: bool
) -> Iterator[list[Any]]:
    """The responses of each turn."""
    answered = iter(played.answered)
    for turn in played.turns:
        calls = [_Call(call, *pair, steadiness) for call, pair in zip(turn.model_calls, answered, strict=False)]
        responses: list[Any] = []
        for call in calls:
            said = as_written(recording.responses[call.index])
            said = {key: part for key, part in said.items() if key != "sent" and (keeps_usage or key != "usage")}
            when = call.told_from([other for other in calls if are_parallel(call.key, other.key)])
            responses.append({"when": when, **said} if when else said["text"] if said.keys() == {"text"} else said)
        yield responses


class _Call:
    def __init__(self, call: ModelCall, key: tuple[Any, ...], index: int, steadiness: Steadiness) -> None:
        self.made, self.key, self.index, self.prompt, self._steadiness = call, key, index, call.prompt, steadiness

    def told_from(self, rivals: "list[_Call]") -> dict[str, Any]:
        """A `when` that holds for this call, and for none that ran beside it and sent something else."""
        when: dict[str, Any] = {}
        while rivals:
            rival, *rivals = rivals
            node = next((each for each in reversed(self.made.nodes) if each not in rival.made.nodes), None)
            if node and "node" not in when:
                when["node"], rivals = node, [each for each in rivals if node in each.made.nodes]
            elif self.made.agent and self.made.agent != rival.made.agent:
                when["agent"] = self.made.agent
            elif self.made.model != rival.made.model:
                when["model"] = self.made.model
            elif piece := self._piece_not_in(rival):
                when.setdefault("prompt", {}).setdefault("contains", []).append(piece)
                rivals = [each for each in rivals if piece in each.prompt]
            elif piece := rival._piece_not_in(self):
                when.setdefault("prompt", {}).setdefault("not_contains", []).append(piece)
                rivals = [each for each in rivals if piece not in each.prompt]
        return when

    def _piece_not_in(self, other: "_Call") -> str | None:
        pieces = self._steadiness.pieces(self.prompt) if self.prompt != other.prompt else ()
        return next((piece for piece in pieces if piece not in other.prompt), None)


def http_mocks_of(recording: Recording, steadiness: Steadiness) -> list[dict[str, Any]]:
    mocks = []
    for recorded in recording.http_mocks:
        pattern, written = pattern_of(recorded), as_written(recorded)
        url, body = pattern["url"], pattern.get("body")
        query = {name: value for name, value in pattern.get("query", {}).items() if steadiness.holds(value)}
        request = {
            "method": pattern.get("method"),
            "url": url if steadiness.holds(url) else steadiness.normalizer.steady(url),
            "query": query,
            "body": body if steadiness.holds(body) else None,
        }
        answer = {key: written[key] for key in _ANSWER if key in written}
        mocks.append(({key: part for key, part in request.items() if part}, answer))
    # A mock also fits a request that has more than it names, so the one that names most comes first.
    mocks.sort(key=lambda mock: (-len(mock[0].get("query", ())) - ("body" in mock[0]), as_json(mock[0])))
    return [request | answer | {"times": len(list(same))} for (request, answer), same in itertools.groupby(mocks)]
