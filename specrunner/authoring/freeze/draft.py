"""A scripted test, put together from a spec, its recording and a replay of it."""

import re
from typing import Any

from specrunner.authoring.checks import exact_checks, without_empty
from specrunner.authoring.freeze.original import Original, masked_literal
from specrunner.authoring.freeze.script import Stability, http_mocks_of, responses_of, retriever_mocks_of
from specrunner.harness.recording import masks
from specrunner.harness.recording.comparison import normalizers
from specrunner.load.test import Test
from specrunner.load.yaml_writer import spec_text
from specrunner.matchers.model import as_written
from specrunner.phrasing import as_json
from specrunner.result import Finding
from specrunner.spec.recording import RecordedClock, Recording
from specrunner.worker.protocol import ReplayDetails


class Draft:
    """A frozen test, which trial runs may still change."""

    def __init__(self, test: Test, recording: Recording, played: ReplayDetails, folder: str) -> None:
        self.test, plan, original = test, test.plan, Original(test, folder)
        self.left_out: list[str] = []
        """The checks that were filled in, and then did not hold."""
        self._settings = original.settings()
        self._own_checks, self._shared_checks = original.expect()
        self._responses, self._turns = original.get("responses"), [*original.turns(), *masked_literal(played.spoken)]
        self._is_one_turn = len(self._turns) == 1 and not plan.turns
        if recording.clock and not plan.now:
            self._start_at(recording.clock, has_a_zone="TZ" in plan.env)
        normalizer, _ = normalizers(recording, plan, played.made, float)
        stability = Stability(normalizer, as_json(as_written(plan)), _all_that_is_scripted(test, recording, played))
        if mocks := http_mocks_of(recording, stability) if plan.live else []:
            self._settings["http_mocks"] = [*self._settings.get("http_mocks", ()), *masked_literal(mocks)]
        searches = [each for seen in played.turns for each in seen.retrievals if not each.mocked]
        if plan.live and searches:
            self._settings["retriever_mocks"] = masked_literal(retriever_mocks_of(searches, stability))
        scripts = responses_of(recording, played, stability, keeps_usage=plan.checks("tokens"))
        typed = _typed_secrets(recording, self._turns)
        if self._is_one_turn:
            self._turns[0]["expect"] = self._turns[0].get("expect", {}) | self._own_checks
            self._own_checks = {}
        self._filled_in: list[set[str]] = []
        for turn, seen, script in zip(self._turns, played.turns, scripts, strict=True):
            own = turn.pop("expect", {})
            filled = {name: check for name, check in exact_checks(seen, stability.is_stable).items() if name not in own}
            self._filled_in.append(set(filled))
            turn |= without_empty(
                responses=masks.each_text(masked_literal(script), lambda text: masks.put_back(text, typed))
            )
            turn["expect"] = own | masked_literal(filled)

    def _start_at(self, clock: RecordedClock, has_a_zone: bool) -> None:
        """The responses were given on that day. From the start of a minute, the test ends within it."""
        now = clock.now.replace(second=0, microsecond=0)
        if not has_a_zone and (has_a_zone := bool(re.match(r"(?!Etc)\w+/", clock.zone or ""))):
            self._settings["env"] = self._settings.get("env", {}) | {"TZ": clock.zone}
        self._settings["now"] = (now.replace(tzinfo=None) if has_a_zone else now).isoformat()

    def as_yaml(self) -> str:
        script = without_empty(responses=self._responses)
        turns = [{key: part for key, part in turn.items() if key != "expect" or part} for turn in self._turns]
        first = {"input": None} if "input" in turns[0] else {}
        body = {**first, **script, **turns[0]} if self._is_one_turn else {**script, "turns": turns}
        own, shared = without_empty(expect=self._own_checks), without_empty(expect=self._shared_checks)
        test = {"name": masked_literal(self.test.case.name), **self._settings, **body, **own}
        return spec_text({**shared, "tests": [test]})

    def fix(self, finding: Finding) -> bool:
        """Put right what a trial run found, if it lies in what was filled in."""
        at = ("turns", 0, *finding.at) if self._is_one_turn else finding.at
        if len(at) < 4 or at[0] != "turns":
            return False
        index, key, step = int(at[1]), at[2], at[3]
        turn = self._turns[index]
        if key == "expect" and finding.kind == "check" and step in self._filled_in[index] and step in turn[key]:
            del turn[key][step]
            self.left_out.append(str(step))
            return True
        # The real model named a tool that it was not offered, or gave arguments that do not fit.
        if key == "responses" and at[4:5] in (("tool_calls",), ("structured",)) and "unchecked" not in turn[key][step]:
            turn[key][step]["unchecked"] = True
            return True
        return False


def _typed_secrets(recording: Recording, turns: list[dict[str, Any]]) -> dict[str, str]:
    """What the test's own inputs have in place of each numbered mask, such as {{env.PASSWORD}}."""
    inputs = [turn["input"] for turn in turns if isinstance(turn.get("input"), str)]
    typed = [re.sub(r"\{\{ *([\w.]+) *\}\}", r"{{\1}}", text) for text in inputs]
    sent = [message["user"] for each in recording.responses for message in each.sent.messages if "user" in message]
    pairs = ((then, now) for then in sent for now in typed if masks.filled_in(then, now) == now)
    return {mask: value for pair in pairs for mask, value in masks.values_of_numbered(*pair)}


def _all_that_is_scripted(test: Test, recording: Recording, played: ReplayDetails) -> str:
    parts: list[Any] = [as_written(test.plan), played.spoken, [mock.text for mock in recording.http_mocks]]
    return as_json([parts, [as_written(each) | {"sent": None} for each in recording.responses]])
