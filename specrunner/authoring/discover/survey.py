"""Learns about an agent by playing probes against it."""

import os
import tempfile
from dataclasses import dataclass, replace
from typing import Any

from specrunner.authoring.discover.conditions import Conditions, repairs, with_answer, with_context
from specrunner.authoring.literal import literal
from specrunner.authoring.trials import Prober
from specrunner.failures import LacksMemory
from specrunner.harness.probe import CHOICES, NOT_TEXT, Probe
from specrunner.load.references import absolute_reference
from specrunner.load.yaml_writer import spec_text
from specrunner.result import Finding
from specrunner.run.runner import Runner
from specrunner.transcript import Transcript

_MOST_REPAIRS = 40
_MOST_TOOLS = 12
# Asking for these is what makes a run keep its state, and lets it end in a pause.
_WATCH = {"state": {"-": {"$any": True}}, "interrupt": True}
_APPROVALS = ({"decisions": [{"type": "approve"}]}, [{"type": "accept"}], True, "yes")


@dataclass(frozen=True)
class TrialRun:
    """One probe as it went."""

    conditions: Conditions
    probe: Probe
    seen: Transcript
    fault: Finding | None
    resumes: tuple[Any, ...]
    """The answers that it gave to pauses."""

    @property
    def route(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.seen.nodes))


class Survey(Prober):
    """What probes find out about an agent. Its outline is None if it does not load."""

    def __init__(self, runner: Runner, reference: str, with_tools: bool) -> None:
        super().__init__(runner)
        here = os.getcwd()
        self._agent: dict[str, Any] = {"agent": absolute_reference(reference, here)}
        if not os.path.isabs(self._agent["agent"]):
            self._agent["pythonpath"] = list(filter(os.path.isdir, [here, os.path.join(here, "src")]))
        # An empty folder, so that no specrunner.yaml applies.
        with tempfile.TemporaryDirectory() as self._folder:
            first = self._first_run()
            if (answered := with_answer(first.conditions, first.seen)) != first.conditions:
                (first,) = self._try(answered, [answered.probe])
            self.conditions = first.conditions
            self.routes = self._routes(first)
            # Other agents, and their prompts, may stand behind the tools of a named one.
            self.tools = self._tools() if with_tools or any(call.agent for call in first.seen.model_calls) else []

    def _try(self, conditions: Conditions, probes: list[Probe], resumes: tuple[Any, ...] = ()) -> list[TrialRun]:
        turns = [{"input": conditions.input}, *({"resume": each} for each in resumes)]
        test = {"name": "Probe", "turns": [turn | {"expect": _WATCH} for turn in turns]}
        agent = self._agent | {"agent": conditions.agent(self._agent["agent"])}
        text = spec_text(literal({**agent, **conditions.settings(), "tests": [test]}))
        trials = []
        for probe, (result,) in zip(probes, self.play_text(text, self._folder, probes), strict=True):
            fault = next((each for each in result.findings if each.kind not in ("check", "aftermath")), None)
            trials.append(TrialRun(conditions, probe, result.transcript or Transcript(), fault, resumes))
        return trials

    def _first_run(self) -> TrialRun:
        """Follow each repair that changes how the agent fails. If none ends well, give the run that got furthest."""
        waiting = [Conditions()]
        tried: list[Conditions] = []
        by_cause: dict[str, TrialRun] = {}
        while waiting and len(tried) < _MOST_REPAIRS:
            if (conditions := waiting.pop(0)) in tried:
                continue
            (trial,) = self._try(conditions, [conditions.probe])
            if self.outline and not conditions.context and with_context(conditions, self.outline) != conditions:
                waiting.insert(0, with_context(conditions, self.outline))
                continue
            if trial.fault is None:
                return trial
            tried.append(conditions)
            if trial.fault.cause not in by_cause:
                by_cause[trial.fault.cause] = trial
                if trial.fault.at != ("timeout",):
                    waiting[:0] = repairs(conditions, trial.fault, trial.seen, self.outline)
        return max(reversed(by_cause.values()), key=lambda trial: len(trial.seen.nodes) + len(trial.seen.model_calls))

    def _routes(self, first: TrialRun) -> list[TrialRun]:
        """Runs that ask for no tool, each going another way. Those that went well come first."""
        has_choices = any(call.reply and call.reply.content != first.probe.text for call in first.seen.model_calls)
        others = [replace(first.probe, choice=number) for number in CHOICES if number != first.probe.choice]
        trials = [first, *(self._try(self.conditions, others) if has_choices else ())]
        distinct: dict[tuple[str, ...], TrialRun] = {}
        for trial in sorted(trials, key=lambda trial: trial.fault is not None):
            distinct.setdefault(trial.route, trial)
        return list(distinct.values())

    def _tools(self) -> list[TrialRun]:
        """A run of one tool may bring more to light, as a hand-off does."""
        probes: dict[str, Probe] = {}
        found, latest = [], self.routes
        while latest:
            tried = len(probes)
            for trial in latest:
                through = (*trial.probe.through, *filter(None, [trial.probe.tool]))
                for name in (name for call in trial.seen.model_calls for name in call.tools if name in self.tool_names):
                    probes.setdefault(name, replace(trial.probe, tool=name, through=through))
            trials = self._try(self.conditions, list(probes.values())[tried:_MOST_TOOLS])
            latest = [trial for trial in trials if any(call.name == trial.probe.tool for call in trial.seen.tool_calls)]
            found += latest
        return [self._approved(self._with_other_result(trial)) for trial in found]

    @property
    def tool_names(self) -> list[str]:
        return [tool.name for tool in self.outline.tools] if self.outline else []

    def _with_other_result(self, trial: TrialRun) -> TrialRun:
        """The agent's own code may read the result, and need data there."""
        others = [replace(trial.probe, returns=each) for each in NOT_TEXT]
        retried = self._try(self.conditions, others) if trial.fault and trial.seen.tool_runs else []
        return next((each for each in retried if each.fault is None), trial)

    def _approved(self, trial: TrialRun) -> TrialRun:
        """Only a pause that holds up a tool is answered: the tool is mocked, and whatever else waits is not."""

        def has_run(each: TrialRun) -> bool:
            return any(run.name == trial.probe.tool for run in each.seen.tool_runs)

        if trial.fault or not trial.seen.pauses or has_run(trial) or not trial.seen.tool_calls:
            return trial
        for answer in _APPROVALS if trial.seen.pauses[0].id else (None,):
            (resumed,) = self._try(self.conditions, [trial.probe], (answer,))
            if isinstance(resumed.fault, LacksMemory):
                (resumed,) = self._try(replace(self.conditions, memory="server"), [trial.probe], (answer,))
            if resumed.fault is None and has_run(resumed):
                return resumed
        return trial
