"""A scripted test, put together from a spec, its recording and a replay of it."""

from typing import Any

from specrunner.authoring.freeze_checks import checks_of
from specrunner.authoring.freeze_script import Steadiness, http_mocks_of, responses_of
from specrunner.authoring.freeze_typed import Typed, literal
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.harness.session import ReplayDetails
from specrunner.load.test import Test
from specrunner.load.yaml_writer import dump_yaml
from specrunner.matchers.model import as_written
from specrunner.phrasing import as_json
from specrunner.result import Finding
from specrunner.spec.recording import Recording


class Draft:
    """`left_out` names the checks that were filled in, and then did not hold."""

    def __init__(self, test: Test, recording: Recording, played: ReplayDetails, folder: str) -> None:
        self.test, plan, typed = test, test.plan, Typed(test, folder)
        self.left_out: list[str] = []
        self._settings, self._expect = typed.settings(), typed.expect()
        self._responses, self._turns = typed.get("responses"), [*typed.turns(), *literal(played.spoken)]
        self._is_one_turn = len(self._turns) == 1 and not plan.turns
        steadiness = Steadiness(Normalizer(plan.replay_ignore), _all_that_is_scripted(test, recording, played))
        if mocks := http_mocks_of(recording, steadiness) if plan.live else []:
            self._settings["http_mocks"] = [*self._settings.get("http_mocks", ()), *literal(mocks)]
        scripts = responses_of(recording, played, steadiness, keeps_usage=plan.checks("tokens"))
        self._filled_in: list[set[str]] = []
        for turn, seen, script in zip(self._turns, played.turns, scripts, strict=True):
            own = turn.pop("expect", {}) | (self._expect.pop("own", {}) if self._is_one_turn else {})
            filled = {name: check for name, check in checks_of(seen, steadiness).items() if name not in own}
            self._filled_in.append(set(filled))
            turn |= {"responses": literal(script)} if script else {}
            turn["expect"] = own | literal(filled)

    def as_yaml(self) -> str:
        script = {"responses": self._responses} if self._responses else {}
        turns = [{key: part for key, part in turn.items() if key != "expect" or part} for turn in self._turns]
        body = {"input": None, **script, **turns[0]} if self._is_one_turn else {**script, "turns": turns}
        own, shared = ({"expect": checks} if (checks := self._expect.get(whose)) else {} for whose in ("own", "shared"))
        test = {"name": literal(self.test.case.name), **self._settings, **body, **own}
        return dump_yaml({**shared, "tests": [test]})

    def mend(self, finding: Finding) -> bool:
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


def _all_that_is_scripted(test: Test, recording: Recording, played: ReplayDetails) -> str:
    parts: list[Any] = [as_written(test.plan), played.spoken, [mock.text for mock in recording.http_mocks]]
    return as_json([parts, [as_written(each) | {"sent": None} for each in recording.responses]])
