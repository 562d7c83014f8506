"""Learns about an agent by playing probes against it, until they reach nothing new."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from specrunner.authoring.discover.agents import is_for_node
from specrunner.authoring.discover.conditions import QUESTION, Conditions, saying, values_in, with_answer
from specrunner.authoring.discover.prompts import examples_in, options_in
from specrunner.authoring.discover.subject import Subject
from specrunner.authoring.discover.trial_runs import TrialRun, TrialRuns
from specrunner.failures import LacksMemory, SideEffect
from specrunner.harness.probe import Probe, decision_of
from specrunner.phrasing import as_json
from specrunner.run.runner import Runner
from specrunner.transcript import ModelCall

_MOST_REPAIRS, _MOST_LATER_REPAIRS, _MOST_RUNS = 40, 8, 120
_MOST_OPTIONS, _MOST_PAUSES, _MOST_DEAD_ENDS = 12, 3, 4
# Of more tools than this, several are asked for in one test.
_FEW_TOOLS, _TOOLS_IN_A_TEST = 8, 5
# What a person may answer, by a word that shows the form of the pause.
_FORMS_OF_ANSWER: dict[str, tuple[Any, ...]] = {
    '"action_requests"': ({"decisions": [{"type": "approve"}]}, {"decisions": [{"type": "reject"}]}),
    '"action_request"': ([{"type": "accept"}], [{"type": "ignore"}], [{"type": "response", "args": "Change it."}]),
}
_PLAIN_ANSWERS: list[tuple[Any, ...]] = [
    (True, False),
    ("approve", "reject"),
    ({"approved": True}, {"approved": False}),
    ({"action": "approve"}, {"action": "reject"}),
    ("yes", "no"),
]


class Survey(TrialRuns):
    """`found` has the first run, and then each that reached something which none before it had."""

    def __init__(
        self, runner: Runner, subject: Subject, samples: Sequence[list[Any]], on_run: Callable[[], None]
    ) -> None:
        """Each sample is the readings of an input."""
        super().__init__(runner, subject, on_run)
        self._can_guard = not (subject.shared.allow_hosts or is_for_node(subject.name))
        start, (readings, *others) = Conditions(probe=Probe(can_guard=self._can_guard)), samples or [[QUESTION]]
        first = self.repaired((replace(start, input=each) for each in readings), _MOST_REPAIRS)
        if (answered := with_answer(first.conditions, first.seen)) != first.conditions:
            first = self.run(answered)
        self.first, self.found = first, [first]
        for readings in others if self.outline else ():
            self.found.append(
                self.repaired((replace(first.conditions, input=each) for each in readings), _MOST_REPAIRS)
            )
        self._reached = {part for trial in self.found if not trial.fault for part in trial.reached}
        self._varied: set[object] = set()
        self.unsafe: dict[str, SideEffect] = {}
        """By what it was asked or answered, each trial run that had to be stopped."""
        for trial in self.found:
            for call in trial.seen.whole_model_calls():
                # Another reply may lead round a fault.
                if not trial.fault or self.dead_ends[trial.fault.cause] < _MOST_DEAD_ENDS:
                    self._vary_reply(trial, call)
                if not trial.fault:
                    self._ask_for_tools(trial, call)
            self._answer_pause(trial)

    @property
    def tool_names(self) -> list[str]:
        return [tool.name for tool in self.outline.tools] if self.outline else []

    @property
    def has_given_up(self) -> bool:
        return self.count >= _MOST_RUNS

    def _is_first_time(self, *what: object) -> bool:
        is_new = what not in self._varied and not self.has_given_up
        self._varied.add(what)
        return is_new

    def _keep(self, trial: TrialRun) -> None:
        known = self._reached.union(*(each.reached for each in self.found)) if trial.fault else self._reached
        if isinstance(trial.fault, SideEffect):
            conditions = trial.conditions
            self.unsafe["the answer to a pause" if conditions.resumes else _last_tool(trial)] = trial.fault
        elif trial.fault and any(each.fault and each.fault.cause == trial.fault.cause for each in self.found):
            return
        elif trial.reached - known:
            self.found.append(trial)
            self._reached |= set() if trial.fault else trial.reached

    def _vary_reply(self, base: TrialRun, call: ModelCall) -> None:
        decision, probe = decision_of(call), base.conditions.probe
        if not call.reply or call.is_shared or not self._is_first_time("reply", decision):
            return
        if (values := _values_of(call)) and decision not in probe.texts:
            for step in range(1, _MOST_OPTIONS if any('"sample ' not in value for _, value in values) else 0):
                choices = probe.choices | {decision: probe.choices.get(decision, probe.choice) + step}
                trial = self.repaired([base.conditions.playing(choices=choices)], _MOST_LATER_REPAIRS)
                self._keep(trial)
                given = next(
                    (_values_of(each) for each in trial.seen.model_calls if decision_of(each) == decision), set()
                )
                if given <= values:
                    break
                values |= given
        elif not call.tools:
            self._try_words(base, call)

    def _try_words(self, base: TrialRun, call: ModelCall) -> None:
        """The agent may choose its way by the model's words, or parse them and carry on when that fails."""
        node, edges = "/".join(call.nodes), self.outline.edges if self.outline else ()
        ends = [end.rpartition("/")[2] for start, end in edges if start == node and (start, end) not in self._reached]
        words = [*options_in(call), *(end for end in ends if end != "__end__")] if ends or not edges else []
        for conditions in saying(base.conditions, call, [*examples_in(call), *words]):
            if not (trial := self.run(conditions)).fault:
                self._keep(trial)

    def _ask_for_tools(self, base: TrialRun, call: ModelCall) -> None:
        """A run of one tool may bring more to light, as a hand-off does."""
        names = [name for name in call.tools if name in self.tool_names and ("asked", name) not in self._reached]
        waiting = [name for name in names if self._is_first_time("tool", name)]
        size, before = 1 if len(waiting) <= _FEW_TOOLS else _TOOLS_IN_A_TEST, base.conditions.probe.tools
        while waiting and not self.has_given_up:
            conditions = base.conditions.playing(tools=(*before, *waiting[:size]))
            trial = self.repaired([conditions], _MOST_LATER_REPAIRS if size == 1 else 1)
            if trial.fault and size > 1:
                size //= 2
                continue
            asked = {each.name for each in trial.seen.tool_calls}
            if waiting[0] in asked:
                self._keep(trial)
            waiting = [name for name in waiting[1:] if name not in asked]

    def _answer_pause(self, base: TrialRun) -> None:
        pauses, earlier = base.seen.pauses, base.conditions.resumes
        tool = _last_tool(base)
        holds_up_a_mock = tool in {*base.conditions.probe.tools} - self.unmockable and ("ran", tool) not in base.reached
        if base.fault or not pauses or len(earlier) >= _MOST_PAUSES or not (self._can_guard or holds_up_a_mock):
            return
        if not self._is_first_time("pause", pauses[0].before, tool):
            return
        shown = as_json(pauses[0].value)
        forms = [answers for sign, answers in _FORMS_OF_ANSWER.items() if sign in shown] or _PLAIN_ANSWERS
        for answers in (forms := forms if pauses[0].id else [(None,)]):
            trials = list(self._resumed(base, answers, is_guarded=not holds_up_a_mock))
            # An agent that took the answers has done something else for each.
            if len({each.reached for each in trials}) > 1 or answers is forms[-1]:
                for trial in trials:
                    # A fault that is no further on than the pause means that the guess was wrong.
                    if not trial.fault or isinstance(trial.fault, SideEffect) or trial.work > base.work:
                        self._keep(trial)
                return

    def _resumed(self, base: TrialRun, answers: tuple[Any, ...], is_guarded: bool) -> Iterator[TrialRun]:
        for answer in answers:
            conditions = replace(base.conditions, resumes=(*base.conditions.resumes, answer))
            conditions = conditions.playing(is_guarded=is_guarded or conditions.probe.is_guarded)
            trial = self.run(conditions)
            yield self.run(replace(conditions, memory="server")) if isinstance(trial.fault, LacksMemory) else trial


def _last_tool(trial: TrialRun) -> str:
    return next((each.name for each in reversed(trial.seen.tool_calls)), "")


def _values_of(call: ModelCall) -> set[tuple[str, str]]:
    """Each place in a structured reply, with its value as JSON."""
    data = call.reply.tool_calls[0].args if call.reply and call.structured else None
    if call.reply and call.reply.content.startswith(("{", "[")):
        with suppress(ValueError):
            data = json.loads(call.reply.content)
    leaves = (each for each in values_in(data) if each[1] is not None and not isinstance(each[1], dict | list))
    return {(path, json.dumps(value)) for path, value in leaves}
