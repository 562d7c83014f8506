"""Plays one trial run, and repairs its conditions until it ends well."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from specrunner.authoring.discover.conditions import Conditions, repairs, with_context
from specrunner.authoring.discover.subject import Subject, trial_path
from specrunner.authoring.literal import literal
from specrunner.authoring.phrases import phrase_of
from specrunner.authoring.trials import Prober
from specrunner.failures import Crash
from specrunner.harness.probe import decision_of
from specrunner.load.loader import Loader
from specrunner.load.yaml_writer import spec_text
from specrunner.result import Finding
from specrunner.run.runner import Runner
from specrunner.transcript import Transcript

# Asking for these is what makes a run keep its state, and lets it end in a pause.
_WATCH = {"state": {"-": {"$any": True}}, "interrupt": True}


@dataclass(frozen=True)
class TrialRun:
    """One probe as it went."""

    conditions: Conditions
    seen: Transcript
    fault: Finding | None
    snapshot: tuple[Finding, ...]
    """Its snapshot, as a test with none would report it."""

    @property
    def route(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.seen.nodes))

    @property
    def work(self) -> int:
        return len(self.seen.model_calls) + len(self.seen.tool_runs)

    @cached_property
    def reached(self) -> frozenset[object]:
        """The parts of the agent that it went through. A prompt is known by its first words."""
        seen = self.seen
        calls = (call for call in seen.whole_model_calls() if call.messages)
        prompts = ((decision_of(call), phrase_of(call.messages[0].content[:300])) for call in calls)
        tools = (*(("asked", each.name) for each in seen.tool_calls), *(("ran", each.name) for each in seen.tool_runs))
        pauses = (("pause", each.before) for each in seen.pauses)
        return frozenset(
            ("start", *self.route, *seen.edges, *prompts, *tools, *pauses, *(each.url for each in seen.requests))
        )


class TrialRuns(Prober):
    """Those of one agent. Its outline is None as long as it has not loaded."""

    def __init__(self, runner: Runner, subject: Subject, on_run: Callable[[], None]) -> None:
        super().__init__(runner, on_run)
        self.subject, self.count, self._loader = subject, 0, Loader()
        self.dead_ends = Counter[str]()
        """How many runs have ended with each fault that no repair got past."""

    def run(self, conditions: Conditions) -> TrialRun:
        turns = [{"input": conditions.input}, *({"resume": each} for each in conditions.resumes)]
        # With a snapshot it runs at the starter's time, so that one import of the agent serves both.
        test = {"name": "Trial", "turns": [turn | {"expect": _WATCH} for turn in turns], "expect": {"snapshot": True}}
        spec = {**self.subject.setting(conditions.app), **conditions.settings(), "tests": [test]}
        loaded = self._loader.load(trial_path(), spec_text(literal(spec)))
        result = loaded.invalid or self.play([(loaded.tests[0], conditions.probe)])[0]
        self.count += 1
        fault = next((each for each in result.findings if each.kind not in ("check", "aftermath", "stale")), None)
        return TrialRun(conditions, result.transcript or Transcript(), fault, self.last_snapshot)

    def repaired(self, starts: Iterable[Conditions], most_runs: int) -> TrialRun:
        """Follow each repair that changes how the agent fails. If none ends well, give the run that got furthest."""
        waiting, shared = list(starts), self.subject.shared
        tried: list[Conditions] = []
        by_cause: dict[object, TrialRun] = {}
        while waiting and len(tried) < most_runs:
            if (conditions := waiting.pop(0)) in tried or conditions.env.keys() & shared.env.keys():
                continue
            trial = self.run(conditions)
            if self.outline and (whole := with_context(conditions, self.outline, shared.context or ())) != conditions:
                waiting.insert(0, whole)
                continue
            if trial.fault is None:
                return trial
            tried.append(conditions)
            if (cause := (trial.fault.cause, trial.fault.frames)) in by_cause:
                continue
            # A made-up result that got the agent no further is likely wrong, so the other guesses come first.
            is_stuck = conditions.function_mocks and not trial.seen.model_calls
            by_cause[cause], at = trial, len(waiting) if is_stuck and isinstance(trial.fault, Crash) else 0
            if trial.fault.cause not in self.dead_ends:
                waiting[at:at] = repairs(conditions, trial.fault, trial.seen, self.outline)
        # Of those that got equally far, the last has had the most repairs, unless they only changed the model's words.
        best = max(reversed(by_cause.values()), key=lambda each: (len(each.reached), -len(each.conditions.probe.texts)))
        self.dead_ends.update([best.fault.cause] if best.fault else [])
        return best
