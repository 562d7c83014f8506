"""The first spec for an agent. Each test in it has been seen to pass, or is a draft that is skipped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from specrunner.authoring.checks import loose_checks, snapshot_checks
from specrunner.authoring.discover.conditions import refused_keys
from specrunner.authoring.discover.survey import Survey
from specrunner.authoring.discover.trial_runs import TrialRun
from specrunner.authoring.init.titles import titled
from specrunner.authoring.literal import literal
from specrunner.authoring.responses import responses_of
from specrunner.failures import NetworkAttempt, SideEffect, StoreRefusal
from specrunner.load.yaml_writer import Keys, spec_text
from specrunner.masking import mask
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding

SCHEMA_FILE = "spec.schema.json"
_HEADER = f"""\
# yaml-language-server: $schema=./{SCHEMA_FILE}
# A starter for {{}}
# It describes what the agent does today. Read it, and replace the samples with real cases.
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
    ("http_mocks",): "The agent calls these services. The answers are made up: replace them with real ones.",
    ("store",): "The agent fails when it stores these items itself, as its values are not mappings. So they are given.",
    ("retriever_mocks",): "The agent searches an index. This is what every search finds: replace it with real text.",
    ("tool_mocks",): "These stand in for tools and functions. Delete one, and it runs for real.",
    ("tests",): "Each test gives an input, scripts the model, and checks what the agent's own code did.",
    ("tests", "skip"): "A draft. Fill in what this says, delete the line, and run with --update.",
    ("tests", "expect", "snapshot"): "Fails if a prompt, a setting, a tool or the route is not as in _snapshots/.",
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
class StarterTest:
    """One test of a starter, with the run that it was made from."""

    keys: dict[str, Any]
    trial: TrialRun
    fault: Finding | None = None
    """Why it is a draft."""
    unsteady: Finding | None = None
    """Why it has no snapshot."""

    def make_draft(self, fault: Finding) -> None:
        self.fault, cause = fault, shorten(mask(fault.cause).partition("\n")[0], 200).rstrip(".")
        self.keys = {"name": self.keys["name"], "skip": f"{self.to_fill_in} So far, {cause}.", **self.keys}

    def give_up_snapshot(self, reason: Finding) -> None:
        self.unsteady, seen = reason, self.trial.seen
        self.keys["expect"] = loose_checks(seen, self.trial.conditions.input) or {"model_calls": len(seen.model_calls)}

    @property
    def to_fill_in(self) -> str:
        """The agent has most likely failed over the last thing that was made up."""
        seen = self.trial.seen
        if isinstance(self.fault, NetworkAttempt | SideEffect):
            return "Mock the function that does this, under tool_mocks as file.py:name."
        if isinstance(self.fault, StoreRefusal):
            return "The agent stores a value that LangGraph refuses. Have it fixed, or mark the test with known_bug."
        if not self.trial.fault:
            return "Make the agent do the same in every run, or change the checks."
        if refused := refused_keys(self.trial.conditions.input, self.trial.fault):
            return f"Fill in a real {listed(refused)}, under input."
        if seen.requests and self.trial.conditions.http_mocks:
            return "Fill in what the services answer, under http_mocks."
        if seen.tool_runs and seen.tool_runs[-1].end >= max((call.end for call in seen.model_calls), default=0):
            return f"Fill in what {seen.tool_runs[-1].name} returns, under tool_mocks."
        if seen.model_calls:
            return "Fill in what the model would really say, under responses."
        return "Fill in a real input, and any env, context, config or files that the agent needs."


@dataclass
class Starter:
    """A first spec."""

    agent: str
    settings: dict[str, Any]
    tests: list[StarterTest] = field(default_factory=list)

    @property
    def text(self) -> str:
        spec = {**self.settings, "tests": [test.keys for test in self.tests]}
        return _HEADER.format(" ".join(self.agent.split())) + spec_text(literal(spec), _COMMENTS)

    @property
    def passing(self) -> list[StarterTest]:
        return [test for test in self.tests if not test.fault]

    @property
    def reached(self) -> set[object]:
        return {part for test in self.passing for part in test.trial.reached}


def draft_starter(found: Survey) -> Starter:
    first = next((trial for trial in found.found if not trial.fault), found.first).conditions
    starter = Starter(found.subject.name, {**found.subject.setting(first.app), **first.settings()})
    # A mock above the tests must name a tool that each of them knows of.
    known = [name for name in found.tool_names if all(name in each.seen.known_tools for each in found.found)]
    if mocks := first.probe.mocks_of(
        name for name in known if name not in _names_of(found.subject.shared.tool_mocks) | found.unmockable
    ):
        starter.settings["tool_mocks"] = first.function_mocks | mocks
    for title, trial in titled(found.found).items():
        starter.tests.append(test := StarterTest(_test(title, trial, found, starter.settings), trial))
        if trial.fault:
            test.make_draft(trial.fault)
    return starter


def _test(title: str, trial: TrialRun, found: Survey, above: dict[str, Any]) -> dict[str, Any]:
    seen, conditions = trial.seen, trial.conditions
    functions = _names_of([*found.subject.shared.tool_mocks, *conditions.function_mocks])
    mocks = conditions.function_mocks | conditions.probe.mocks_of(
        run.name for run in seen.tool_runs if run.name not in functions
    )
    turns: list[dict[str, Any]] = [{"input": conditions.input}, *({"resume": each} for each in conditions.resumes)]
    settings = {
        key: value for key, value in conditions.settings().items() if above.get(key) != value and key != "tool_mocks"
    }
    if "http_mocks" in settings:
        settings["http_mocks"] = [each for each in conditions.http_mocks if each not in above.get("http_mocks", ())]
    test = {
        "name": title,
        **settings,
        **(
            {"turns": [*(each | {"expect": {"interrupt": True}} for each in turns[:-1]), turns[-1]]}
            if turns[1:]
            else turns[0]
        ),
        "tool_mocks": {name: mock for name, mock in mocks.items() if above.get("tool_mocks", {}).get(name) != mock},
        "responses": responses_of(seen),
        "expect": {"snapshot": True} if trial.fault else snapshot_checks(seen, conditions.input),
    }
    return {key: value for key, value in test.items() if value or key == "input"}


def _names_of(mocks: Iterable[str]) -> set[str]:
    """A function's mock has the key file.py:name."""
    return {re.split("[:.]", key)[-1] if ":" in key else key for key in mocks}
