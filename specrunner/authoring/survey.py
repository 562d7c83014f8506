"""Learns about an agent by playing probes against it."""

import os
import tempfile
from dataclasses import dataclass, field, replace
from typing import Any

from specrunner.authoring.scene import Scene, repairs, with_context
from specrunner.authoring.spec_text import spec_text
from specrunner.authoring.trials import Trials
from specrunner.harness.probe import CHOICES, NOT_TEXT, Probe
from specrunner.load.references import absolute_reference
from specrunner.result import Finding, Result
from specrunner.run.runner import Runner
from specrunner.transcript import Outline, Transcript

_MOST_REPAIRS = 40
_MOST_TOOLS = 12
# Asking for these is what makes a run keep its state, and lets it end in a pause.
_WATCH = {"state": {"-": {"$any": True}}, "interrupt": True}
_APPROVALS = ({"decisions": [{"type": "approve"}]}, [{"type": "accept"}], True, "yes")


@dataclass(frozen=True)
class Take:
    """One probe as it went. `resumes` are the answers that it gave to pauses."""

    probe: Probe
    seen: Transcript
    fault: Finding | None
    resumes: tuple[Any, ...] = ()

    @classmethod
    def of(cls, probe: Probe, result: Result, resumes: tuple[Any, ...] = ()) -> "Take":
        fault = next((each for each in result.findings if each.kind not in ("check", "aftermath")), None)
        # Its place is in a file that no longer exists.
        return cls(probe, result.transcript or Transcript(), fault and replace(fault, place=None), resumes)

    @property
    def route(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.seen.nodes))


@dataclass
class Survey:
    """`outline` is None if the agent does not load. `routes` ask for no tool, and each goes another way.

    Those that went well come first.
    """

    scene: Scene
    outline: Outline | None
    routes: list[Take]
    tools: list[Take] = field(default_factory=list)


def survey(runner: Runner, reference: str, with_tools: bool) -> Survey:
    with tempfile.TemporaryDirectory() as folder:
        surveyor = _Surveyor(Trials(runner, folder), reference)
        scene, first = surveyor.find_scene()
        routes = surveyor.routes(scene, first)
        tools = surveyor.tools(scene, routes) if with_tools else []
        return Survey(scene, surveyor.trials.outline, routes, tools)


class _Surveyor:
    def __init__(self, trials: Trials, reference: str) -> None:
        self.trials, here = trials, os.getcwd()
        self._agent: dict[str, Any] = {"agent": absolute_reference(reference, here)}
        if not os.path.isabs(self._agent["agent"]):
            self._agent["pythonpath"] = list(filter(os.path.isdir, [here, os.path.join(here, "src")]))

    def _play(self, scene: Scene, probes: list[Probe], resumes: tuple[Any, ...] = ()) -> list[Take]:
        turns = [{"input": scene.input, "expect": _WATCH}, *({"resume": each, "expect": _WATCH} for each in resumes)]
        text = spec_text({**self._agent, **scene.settings(), "tests": [{"name": "Probe", "turns": turns}]})
        results = self.trials.run(text, probes)
        return [Take.of(probe, result, resumes) for probe, (result,) in zip(probes, results, strict=True)]

    def find_scene(self) -> tuple[Scene, Take]:
        """Follow each repair that changes how the agent fails. If none ends well, give the one that got furthest."""
        waiting, causes = [Scene()], set()
        tried: list[tuple[Scene, Take]] = []
        while waiting and len(tried) < _MOST_REPAIRS:
            scene = waiting.pop(0)
            if any(scene == earlier for earlier, _ in tried):
                continue
            (take,) = self._play(scene, [scene.probe])
            if (outline := self.trials.outline) and not scene.context and with_context(scene, outline) != scene:
                waiting.insert(0, with_context(scene, outline))
                continue
            if take.fault is None:
                return scene, take
            tried.append((scene, take))
            if take.fault.cause not in causes and take.fault.at != ("timeout",):
                causes.add(take.fault.cause)
                waiting[:0] = repairs(scene, take.fault, take.seen, outline)
        firsts = {take.fault and take.fault.cause: (scene, take) for scene, take in reversed(tried)}
        in_order = [pair for pair in tried if pair in firsts.values()]
        return max(reversed(in_order), key=lambda pair: len(pair[1].seen.nodes) + len(pair[1].seen.model_calls))

    def routes(self, scene: Scene, first: Take) -> list[Take]:
        replies = [call.reply for call in first.seen.model_calls if call.reply]
        has_choices = any(reply.content != scene.probe.text for reply in replies)
        others = [replace(scene.probe, choice=number) for number in CHOICES if number != scene.probe.choice]
        takes = [first, *(self._play(scene, others) if has_choices else ())]
        distinct: dict[tuple[str, ...], Take] = {}
        for take in sorted(takes, key=lambda take: take.fault is not None):
            distinct.setdefault(take.route, take)
        return list(distinct.values())

    def tools(self, scene: Scene, routes: list[Take]) -> list[Take]:
        probes: dict[str, Probe] = {}
        known = {tool.name for tool in self.trials.outline.tools} if self.trials.outline else set()
        for take in routes:
            for name in (name for call in take.seen.model_calls for name in call.tools if name in known):
                probes.setdefault(name, replace(take.probe, tool=name))
        takes = self._play(scene, list(probes.values())[:_MOST_TOOLS])
        asked = [take for take in takes if any(call.name == take.probe.tool for call in take.seen.tool_calls)]
        return [self._approved(scene, self._with_other_result(scene, take)) for take in asked]

    def _with_other_result(self, scene: Scene, take: Take) -> Take:
        """The agent's own code may read the result, and need data there."""
        others = [replace(take.probe, returns=each) for each in NOT_TEXT]
        retried = self._play(scene, others) if take.fault and take.seen.tool_runs else []
        return next((each for each in retried if each.fault is None), take)

    def _approved(self, scene: Scene, take: Take) -> Take:
        """Only a pause that holds up a tool is answered: the tool is mocked, and whatever else waits is not."""

        def has_run(each: Take) -> bool:
            return any(run.name == take.probe.tool for run in each.seen.tool_runs)

        if take.fault or not take.seen.pauses or has_run(take) or not take.seen.tool_calls:
            return take
        for answer in _APPROVALS if take.seen.pauses[0].id else (None,):
            (resumed,) = self._play(scene, [take.probe], (answer,))
            if resumed.fault is None and has_run(resumed):
                return resumed
        return take
