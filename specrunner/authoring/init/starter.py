"""The first spec for an agent. It holds only what has been seen to pass."""

import os
from dataclasses import dataclass, field
from typing import Any

from specrunner.authoring.checks import loose_checks
from specrunner.authoring.discover.survey import Survey, TrialRun
from specrunner.authoring.literal import literal
from specrunner.authoring.responses import responses_of
from specrunner.authoring.trials import Prober
from specrunner.harness.probe import Probe
from specrunner.load.references import absolute_reference, shown_reference
from specrunner.load.yaml_writer import Keys, spec_text
from specrunner.result import Finding
from specrunner.run.runner import Runner
from specrunner.tree import KeyPath

SCHEMA_FILE = "spec.schema.json"
# An agent may choose its way at random, and a check that holds only by luck must not stay.
_RUNS = 10
_ROUNDS = 4
_HEADER = f"""\
# yaml-language-server: $schema=./{SCHEMA_FILE}
# A starter: it describes what the agent does today. Read it, and replace the samples with real cases.
# No real model is called, and no key is needed.
"""
_ONLY_A_COUNT = "Nothing else was the same in every run. The test also fails if the agent raises."
_NO_MEMORY = "The graph lacks a checkpointer or a store that it needs. Delete this line unless production gives it one."
_COMMENTS: dict[Keys, str] = {
    ("agent",): "The agent under test, unchanged. The path starts from this file.",
    ("env",): "The agent asked for these variables. The values are made up.",
    ("memory",): _NO_MEMORY,
    ("tests", "memory"): _NO_MEMORY,
    ("context",): "The run's context. The values are made up.",
    ("config",): "The agent reads these from its config. The values are made up.",
    ("http_mocks",): "The agent calls a service. This answers every request: replace it with real URLs and answers.",
    ("retriever_mocks",): "The agent searches an index. This is what every search finds: replace it with real text.",
    ("tool_mocks",): "These stand in for the tools. Delete a line, and that tool runs for real.",
    ("tests",): "Each test gives an input, scripts the model, and checks what the agent's own code did.",
    ("tests", "responses"): "What the model says, in order.",
    ("tests", "turns"): "The agent pauses for a person, and resume is that person's answer.",
    ("tests", "tool_mocks"): "The same as above, for this test alone.",
    ("tests", "expect", "sent"): "What the model was sent. Fails if these words are lost, or the tools change.",
    ("tests", "expect", "executed"): "The tools that ran, in order, and what they returned.",
    ("tests", "expect", "nodes"): "The route through the graph.",
    ("tests", "expect", "structured"): "The structured response.",
    ("tests", "expect", "state"): "Values in the graph's state at the end.",
    ("tests", "expect", "interrupt"): "The agent waits for a person. To go on, use turns and resume.",
    ("tests", "expect", "model_calls"): _ONLY_A_COUNT,
    ("tests", "expect", "answer"): "The last thing that the assistant said.",
}


@dataclass
class Starter:
    """A first spec."""

    settings: dict[str, Any]
    tests: list[dict[str, Any]] = field(default_factory=list)
    left_out: dict[str, Finding] = field(default_factory=dict)
    """By a test's name, why it could not be made to pass."""

    @property
    def text(self) -> str:
        return _HEADER + spec_text(literal({**self.settings, "tests": self.tests}), _COMMENTS)

    @property
    def tools_used(self) -> set[str]:
        said = [each for test in self.tests for each in test.get("responses", ()) if isinstance(each, dict)]
        ran = [run for test in self.tests for run in test["expect"].get("executed", ())]
        return {call["name"] for call in (*ran, *(call for each in said for call in each.get("tool_calls", ())))}


def make_starter(runner: Runner, reference: str, found: Survey, folder: str) -> Starter:
    """It is tried in `folder`, so under the settings that it will have there."""
    agent = shown_reference(absolute_reference(reference, os.getcwd()), folder)
    starter = Starter({"agent": found.conditions.agent(agent), **found.conditions.settings()})
    if mocks := found.conditions.probe.mocks_of(_always_known(found)):
        starter.settings["tool_mocks"] = mocks
    for title, trial in _titled(found).items():
        if trial.fault:
            starter.left_out[title] = trial.fault
        else:
            starter.tests.append(_test(title, trial, found, mocks))
    _keep_what_passes(starter, Prober(runner), folder)
    return starter


def _always_known(found: Survey) -> list[str]:
    """A mock above the tests must name a tool that each of them knows of."""
    trials = [trial for trial in (*found.routes, *found.tools) if not trial.fault]
    return [name for name in found.tool_names if all(name in trial.seen.known_tools for trial in trials)]


def _titled(found: Survey) -> dict[str, TrialRun]:
    routes = found.routes
    titled: dict[str, TrialRun] = {}
    for trial in routes:
        own = [node for node in trial.route if not all(node in other.route for other in routes)]
        plain = "Pauses for a person" if trial.seen.pauses else "Runs from start to end"
        title = f"Goes through {own[0]}" if own else f"Ends after {trial.route[-1]}" if trial.route else plain
        title = title if len(routes) > 1 else plain
        titled[f"{title}, way {len(titled) + 1}" if title in titled else title] = trial
    for trial in found.tools:
        waits = trial.seen.pauses and not trial.seen.tool_runs
        verb = "Waits for approval, then runs" if trial.resumes else "Pauses before" if waits else "Uses"
        titled[f"{verb} {trial.probe.tool}"] = trial
    return titled


def _test(title: str, trial: TrialRun, found: Survey, shared_mocks: dict[str, Any]) -> dict[str, Any]:
    seen, given = trial.seen, found.conditions.input
    mocks = trial.probe.mocks_of(run.name for run in seen.tool_runs)
    turns = [{"input": given, "expect": {"interrupt": True}}, *({"resume": each} for each in trial.resumes)]
    test = {
        "name": title,
        "memory": None if found.conditions.memory else trial.conditions.memory,
        **({"turns": turns} if trial.resumes else {"input": given}),
        "tool_mocks": {name: mock for name, mock in mocks.items() if shared_mocks.get(name) != mock},
        "responses": responses_of(seen),
        "expect": loose_checks(seen, given, prompts=trial.probe.tool is None) or {"model_calls": len(seen.model_calls)},
    }
    return {key: value for key, value in test.items() if value or key == "input"}


def _keep_what_passes(starter: Starter, prober: Prober, folder: str) -> None:
    """Drop each check that does not hold, or the test if that is not enough, until all that is left has passed."""
    for rounds_left in reversed(range(_ROUNDS + len(starter.tests))):
        if not starter.tests:
            return
        runs = prober.play_text(starter.text, folder, [Probe(keeps_script=True)] * _RUNS)
        if all(result.outcome == "passed" for run in runs for result in run):
            return
        is_invalid = runs[0][0].outcome == "invalid"
        for index, test in enumerate(starter.tests[:]):
            findings = [finding for run in runs for finding in run[0 if is_invalid else index].findings]
            if findings and (is_invalid or not rounds_left or not _dropped_checks(test, findings)):
                starter.tests.remove(test)
                starter.left_out[test["name"]] = findings[0]
    starter.tests.clear()


def _dropped_checks(test: dict[str, Any], findings: list[Finding]) -> bool:
    if any(finding.kind != "check" or finding.at[:1] != ("expect",) for finding in findings):
        return False
    before, parts = test["expect"], {_part_at(finding.at[1:]) for finding in findings}
    test["expect"] = _without(before, parts, ()) or {"model_calls": len(test.get("responses", ()))}
    return bool(test["expect"] != before)


def _part_at(at: KeyPath) -> KeyPath:
    """The least that can go and leave a valid check: one phrase of a prompt, one key of the state, or all of it."""
    if at[0] == "sent":
        return at[:5] if at[3:4] == ("contains",) else at[:3]
    return at[:2] if at[0] == "state" else at[:1]


def _without(value: Any, parts: set[KeyPath], at: KeyPath) -> Any:
    if not any(part[: len(at)] == at for part in parts):
        return value
    if at in parts or not isinstance(value, dict | list):
        return None
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {key: rest for key, each in entries if (rest := _without(each, parts, (*at, key))) is not None}
    if kept.keys() <= {"call", "node"}:
        return None
    return kept if isinstance(value, dict) else list(kept.values())
