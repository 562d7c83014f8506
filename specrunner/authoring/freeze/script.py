"""A recording's responses and HTTP traffic, as a script that gives each to the right caller on every run."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from specrunner.authoring.responses import shortest_form
from specrunner.harness.model.when import when_for
from specrunner.harness.recording.masks import hide_keys
from specrunner.harness.recording.normalizer import Normalizer, any_of
from specrunner.harness.recording.requests import pattern_of
from specrunner.masking import MASK
from specrunner.matchers.model import as_written
from specrunner.phrasing import as_json
from specrunner.spec.recording import Recording
from specrunner.transcript import Retrieval
from specrunner.worker.protocol import ReplayDetails

_ANSWER = ("status", "text", "base64", "error")


@dataclass(frozen=True)
class Stability:
    """Tells what will be the same tomorrow."""

    normalizer: Normalizer
    typed: str
    """All the text of the spec."""
    scripted: str
    """That, and all that models and services said."""

    def is_stable(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            return all(map(self.is_stable, value.values() if isinstance(value, dict) else value))
        return not self._varying(text := str(value)) and MASK not in hide_keys(text)

    def _varying(self, text: str) -> list[str]:
        return self.normalizer.varying(text, self.typed, self.scripted)

    def steady(self, text: str) -> str:
        """With * for each part that varies, and for each secret."""
        return re.sub(r"\*+", "*", re.sub(any_of(self._varying(text)), "*", hide_keys(text)))

    def pieces(self, text: str) -> list[str]:
        """Words, then whole lines, that can be looked for in it."""
        lines = [
            part.strip()
            for line in reversed(text.splitlines())
            for part in ([line] if self.is_stable(line) else self.steady(line).split("*"))
        ]
        return [*(word for line in lines for word in re.findall(r"\w[\w.:/-]*\w", line)), *filter(None, lines)]


def responses_of(
    recording: Recording, played: ReplayDetails, stability: Stability, keeps_usage: bool
) -> Iterator[list[Any]]:
    """The responses of each turn."""
    answered, left_out = iter(played.answered), ("sent", "original", "" if keeps_usage else "usage")
    for turn in played.turns:
        calls = list(zip(turn.model_calls, answered, strict=False))
        responses: list[Any] = []
        for call, (order, index) in calls:
            said = as_written(recording.responses[index])
            said = {key: part for key, part in said.items() if key not in left_out}
            for asked in said.get("tool_calls", ()):
                asked.pop("id", None)
            rivals = [
                other
                for other, (other_order, _) in calls
                if played.timeline.are_parallel(*sorted((order, other_order)))
            ]
            responses.append(shortest_form(said, when_for(call, rivals, stability.pieces)))
        yield responses


def retriever_mocks_of(searches: list[Retrieval], stability: Stability) -> list[dict[str, Any]]:
    """A script has made-up vectors, with which the same searches would find other documents."""
    mocks = []
    for search in searches:
        when = {"when": {"query": search.query}} if search.query and stability.is_stable(search.query) else {}
        found = [{key: part for key, part in asdict(each).items() if part not in (None, {})} for each in search.found]
        outcome = {"returns": found} if search.error is None else {"error": search.error}
        mocks.append({**when, **outcome, "times": 1})
    return mocks


def http_mocks_of(recording: Recording, stability: Stability) -> list[dict[str, Any]]:
    mocks = []
    for recorded in recording.http_mocks:
        pattern, written = pattern_of(recorded), as_written(recorded)
        url, body = pattern["url"], pattern.get("body")
        query = {name: value for name, value in pattern.get("query", {}).items() if stability.is_stable(value)}
        request = {
            "method": pattern.get("method"),
            "url": url if stability.is_stable(url) else stability.steady(url),
            "query": query,
            "body": body if stability.is_stable(body) else None,
        }
        answer = {key: written[key] for key in _ANSWER if key in written}
        if headers := {
            name: each[0] if len(each) == 1 else each for name, each in recorded.headers.items() if name != "date"
        }:
            answer["headers"] = headers
        mocks.append(({key: part for key, part in request.items() if part}, answer))
    # A mock also fits a request that has more than it names, so the one that names most comes first.
    mocks.sort(key=lambda mock: (_has_a_wildcard(mock[0]), -_details_named(mock[0]), as_json(mock[0])))
    return [request | answer | {"times": len(list(same))} for (request, answer), same in itertools.groupby(mocks)]


def _has_a_wildcard(request: dict[str, Any]) -> bool:
    return "*" in request["url"].replace(":*", "", 1)


def _details_named(request: dict[str, Any]) -> int:
    return len(request.get("query", ())) + (1 if "body" in request else 0)
