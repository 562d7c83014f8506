"""Learns about an agent by playing probes against it."""

import os
import tempfile
from dataclasses import dataclass, replace
from typing import Any

from specrunner.authoring.discover.conditions import Conditions, repairs, with_context
from specrunner.authoring.literal import literal
from specrunner.authoring.trials import Prober
from specrunner.harness.probe import CHOICES, NOT_TEXT, Probe
from specrunner.load.references import absolute_reference
from specrunner.load.yaml_writer import spec_text
from specrunner.result import Finding, Result
from specrunner.run.runner import Runner
from specrunner.transcript import Outline, Transcript

_MOST_REPAIRS = 40
_MOST_TOOLS = 12
# Asking for these is what makes a run keep its state, and lets it end in a pause.
_WATCH = {"state": {"-": {"$any": True}}, "interrupt": True}
_APPROVALS = ({"decisions": [{"type": "approve"}]}, [{"type": "accept"}], True, "yes")


@dataclass(frozen=True)
class TrialRun:
    """One probe as it went."""

    probe: Probe
    seen: Transcript
    fault: Finding | None
    resumes: tuple[Any, ...] = ()
    """The answers that it gave to pauses."""

    @classmethod
    def of(cls, probe: Probe, result: Result, resumes: tuple[Any, ...] = ()) -> "TrialRun":
        fault = next((each for each in result.findings if each.kind not in ("check", "aftermath")), None)
        # Its place is in a spec that the user never sees.
        return cls(probe, result.transcript or Transcript(), fault and replace(fault, place=None), resumes)

    @property
    def route(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.seen.nodes))


@dataclass
class Survey:
    """What the probes found out about an agent."""

    conditions: Conditions
    outline: Outline | None
    """None if the agent does not load."""
    routes: list[TrialRun]
    """Runs that ask for no tool, each going another way. Those that went well come first."""
    tools: list[TrialRun]


def survey(runner: Runner, reference: str, with_tools: bool) -> Survey:
    # An empty folder, so that no specrunner.yaml applies.
    with tempfile.TemporaryDirectory() as folder:
        surveyor = _Surveyor(Prober(runner), reference, folder)
        conditions, first = surveyor.find_conditions()
        routes = surveyor.routes(conditions, first)
        tools = surveyor.tools(conditions, routes) if with_tools else []
        return Survey(conditions, surveyor.prober.outline, routes, tools)


class _Surveyor:
    def __init__(self, prober: Prober, reference: str, folder: str) -> None:
        self.prober, self._folder, here = prober, folder, os.getcwd()
        self._agent: dict[str, Any] = {"agent": absolute_reference(reference, here)}
        if not os.path.isabs(self._agent["agent"]):
            self._agent["pythonpath"] = list(filter(os.path.isdir, [here, os.path.join(here, "src")]))

    def _play(self, conditions: Conditions, probes: list[Probe], resumes: tuple[Any, ...] = ()) -> list[TrialRun]:
        turns = [
            {"input": conditions.input, "expect": _WATCH},
            *({"resume": each, "expect": _WATCH} for each in resumes),
        ]
        spec = {**self._agent, **conditions.settings(), "tests": [{"name": "Probe", "turns": turns}]}
        results = self.prober.play_text(spec_text(literal(spec)), self._folder, probes)
        return [TrialRun.of(probe, result, resumes) for probe, (result,) in zip(probes, results, strict=True)]

    def find_conditions(self) -> tuple[Conditions, TrialRun]:
        """Follow each repair that changes how the agent fails. If none ends well, give the one that got furthest."""
        waiting, causes = [Conditions()], set()
        tried: list[tuple[Conditions, TrialRun]] = []
        while waiting and len(tried) < _MOST_REPAIRS:
            conditions = waiting.pop(0)
            if any(conditions == earlier for earlier, _ in tried):
                continue
            (trial,) = self._play(conditions, [conditions.probe])
            if (
                (outline := self.prober.outline)
                and not conditions.context
                and with_context(conditions, outline) != conditions
            ):
                waiting.insert(0, with_context(conditions, outline))
                continue
            if trial.fault is None:
                return conditions, trial
            tried.append((conditions, trial))
            if trial.fault.cause not in causes and trial.fault.at != ("timeout",):
                causes.add(trial.fault.cause)
                waiting[:0] = repairs(conditions, trial.fault, trial.seen, outline)
        firsts = {trial.fault and trial.fault.cause: (conditions, trial) for conditions, trial in reversed(tried)}
        in_order = [pair for pair in tried if pair in firsts.values()]
        return max(reversed(in_order), key=lambda pair: len(pair[1].seen.nodes) + len(pair[1].seen.model_calls))

    def routes(self, conditions: Conditions, first: TrialRun) -> list[TrialRun]:
        replies = [call.reply for call in first.seen.model_calls if call.reply]
        has_choices = any(reply.content != conditions.probe.text for reply in replies)
        others = [replace(conditions.probe, choice=number) for number in CHOICES if number != conditions.probe.choice]
        trials = [first, *(self._play(conditions, others) if has_choices else ())]
        distinct: dict[tuple[str, ...], TrialRun] = {}
        for trial in sorted(trials, key=lambda trial: trial.fault is not None):
            distinct.setdefault(trial.route, trial)
        return list(distinct.values())

    def tools(self, conditions: Conditions, routes: list[TrialRun]) -> list[TrialRun]:
        probes: dict[str, Probe] = {}
        known = {tool.name for tool in self.prober.outline.tools} if self.prober.outline else set()
        for trial in routes:
            for name in (name for call in trial.seen.model_calls for name in call.tools if name in known):
                probes.setdefault(name, replace(trial.probe, tool=name))
        trials = self._play(conditions, list(probes.values())[:_MOST_TOOLS])
        asked = [trial for trial in trials if any(call.name == trial.probe.tool for call in trial.seen.tool_calls)]
        return [self._approved(conditions, self._with_other_result(conditions, trial)) for trial in asked]

    def _with_other_result(self, conditions: Conditions, trial: TrialRun) -> TrialRun:
        """The agent's own code may read the result, and need data there."""
        others = [replace(trial.probe, returns=each) for each in NOT_TEXT]
        retried = self._play(conditions, others) if trial.fault and trial.seen.tool_runs else []
        return next((each for each in retried if each.fault is None), trial)

    def _approved(self, conditions: Conditions, trial: TrialRun) -> TrialRun:
        """Only a pause that holds up a tool is answered: the tool is mocked, and whatever else waits is not."""

        def has_run(each: TrialRun) -> bool:
            return any(run.name == trial.probe.tool for run in each.seen.tool_runs)

        if trial.fault or not trial.seen.pauses or has_run(trial) or not trial.seen.tool_calls:
            return trial
        for answer in _APPROVALS if trial.seen.pauses[0].id else (None,):
            (resumed,) = self._play(conditions, [trial.probe], (answer,))
            if resumed.fault is None and has_run(resumed):
                return resumed
        return trial
