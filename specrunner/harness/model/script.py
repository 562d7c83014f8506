"""Answers each model call with the first unused response whose `when` fits."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from specrunner.failures import NotObserved, ScriptMisfit
from specrunner.harness.entries import Entries, Entry
from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.misplaced import meant_for_another
from specrunner.harness.model.responses import deliver
from specrunner.harness.model.when import when_for
from specrunner.masking import mask
from specrunner.phrasing import counted, flow_yaml, listed, quoted, shorten
from specrunner.result import Finding
from specrunner.spec.responses import Response
from specrunner.spec.test import SHARED_RESPONSES, Plan
from specrunner.transcript import ModelCall
from specrunner.tree import KEY, KeyPath

RUNAWAY_AFTER = 200


class Script:
    """The responses of one test, and how often each has been used."""

    def __init__(self, plan: Plan, log: EventLog) -> None:
        self._log = log
        self._limit = plan.max_model_calls or RUNAWAY_AFTER
        self._of_test = _entries(plan.responses, ("responses",))
        self._by_turn = [_entries(turn.responses, ("turns", i, "responses")) for i, turn in enumerate(plan.turns or ())]
        self._shared: list[Entry[Response]] = [
            Entry(each, (SHARED_RESPONSES, n), math.inf) for n, each in enumerate(plan.shared_responses)
        ]
        self._calls = itertools.count(1)
        self.is_empty = not (self._of_test or any(self._by_turn))
        self.requests: dict[int, Request] = {}
        """By the id() of its call. They are kept only for a snapshot."""
        self.misplaced: Finding | None = None
        """For the first structured response that went to a call for text. The agent may yet parse it."""
        self._keeps_requests = plan.has_snapshot
        self._number_calls([*itertools.chain(*self._by_turn), *self._of_test])
        self.begin_turn(-1)

    def _number_calls(self, entries: list[Entry[Response]]) -> None:
        """Ids follow the script and not the run, so that parallel branches get the same ones every time."""
        self._first_id: dict[Entry[Response], int] = {}
        self._typed_ids = {call.id for entry in entries for call in entry.value.tool_calls or ()}
        number = 1
        for entry in entries:
            if entry.times != math.inf:
                self._first_id[entry] = number
                number += _calls_in(entry.value) * int(entry.times)
        self._later_ids = itertools.count(number)

    def begin_turn(self, index: int) -> None:
        is_typed = 0 <= index < len(self._by_turn)
        self._own = self._by_turn[index] if is_typed else []
        self._at: KeyPath = ("turns", index, "responses", KEY) if is_typed and not self._of_test else ("responses", KEY)
        self.entries = Entries([*self._own, *self._of_test], self._log, _competition)
        self._endless: list[tuple[Key, Entry[Response]]] = []

    def answer(self, request: Request) -> Reply:
        number, call = next(self._calls), request.call
        if self._keeps_requests:
            self.requests[id(call)] = request
        shared, fits = self._choices(call)
        taken = self.entries.take(request.key, call, fits)
        if (entry := taken.entry or shared) is None:
            self._run_out(number, call)
        call.is_shared = entry is shared
        if misplaced := meant_for_another(entry.value, request):
            if entry.value.tool_calls:
                self._log.stop(misplaced.under(*entry.at))
            self.misplaced = self.misplaced or replace(misplaced.under(*entry.at), kind="fault")
        if entry.times == math.inf:
            self._count_endless(request.key, entry)

        def call_id(index: int) -> str:
            first = self._first_id.get(entry)
            serial = next(self._later_ids) if first is None else first + taken.use * _calls_in(entry.value) + index
            made = f"call_{serial}"
            return f"{made}_" if made in self._typed_ids else made

        return deliver(entry.value, request, entry.at, call_id, self._log)

    def _choices(self, call: ModelCall) -> tuple[Entry[Response] | None, Callable[[Response], bool]]:
        """The shared response that fits, and which of the test's own come before it."""
        shared = next((each for each in self._shared if each.value.when and each.value.when.holds(call)), None)
        return shared, lambda response: response.when.holds(call) if response.when else shared is None

    @property
    def is_used_up(self) -> bool:
        return all(entry.is_used_up for entry in self.entries.entries)

    def expects_refusal(self, request: Request) -> bool:
        """Whether the test is about what the agent does when its request is refused."""
        waiting = (entry.value for entry in self.entries.entries if not entry.is_used_up)
        shared, fits = self._choices(request.call)
        response = next(filter(fits, waiting), shared and shared.value)
        return bool(response and response.error and response.error.status == 400)

    def _count_endless(self, key: Key, entry: Entry[Response]) -> None:
        """A wide fan-out is no loop, so only calls that follow one another count."""
        self._endless.append((key, entry))
        if len(self._endless) % (self._limit + 1):
            return
        chain = [each for other, each in self._endless if not self._log.root.timeline.are_parallel(other, key)]
        if len(chain) > self._limit:
            said = dict.fromkeys(_summary(each.value) for each in chain[-10:])
            cause = f"the agent does not stop: it called the model {self._limit} times in one turn"
            hint = "If that many calls are right, give times a number, or raise max_model_calls."
            self._log.stop(Finding(cause, (*entry.at, "times"), "an end", f"{listed(said)}, again and again", hint))

    def _run_out(self, number: int, call: ModelCall) -> NoReturn:
        waiting = [entry for entry in self.entries.entries if not entry.is_used_up]
        where = f" in the node {'/'.join(call.nodes)}" if call.nodes else ""
        last = f"{call.messages[-1].role}: {quoted(call.messages[-1].text, 300)}" if call.messages else "no message"
        actual = f"a call to {call.model}{where}{f' by {call.agent}' if call.agent else ''}, ending with {last}"
        if not (call.agent or call.nodes) and (named := [e for e in waiting if e.value.when and e.value.when.agent]):
            cause = f"specrunner cannot see which agent makes model call {number}"
            hint = "Choose the call by its prompt, or by a tool that it offers."
            self._log.stop(NotObserved(cause, (*named[0].at, "when", "agent", KEY), hint=hint), "error")
        if waiting:
            cause = f"no response fits model call {number}: the when of each one left does not fit"
            self._log.stop(ScriptMisfit(cause, (*waiting[0].at, "when"), "a call that fits", actual))
        cause = f"the script ran out: model call {number} has no response"
        hint = "Add a response for it, or find out why the agent asks once more."
        self._log.stop(ScriptMisfit(cause, self._at, counted(number - 1, "model call"), actual, hint))

    def end_turn(self) -> None:
        self._note_unused(self._own, "the turn")

    def finish(self) -> None:
        self._note_unused(self._of_test, "the test")

    def _note_unused(self, entries: list[Entry[Response]], what: str) -> None:
        for entry in entries:
            if entry.used < (1 if entry.times == math.inf else entry.times):
                how = f"used {entry.used} of {int(entry.times)} times" if entry.used else "never used"
                hint = f"The agent finished {what} without it. Remove it, or find out why the agent did not ask."
                self._log.note(ScriptMisfit(f"this response was {how}: {_summary(entry.value)}", entry.at, hint=hint))


def _entries(responses: list[Response], at: KeyPath) -> list[Entry[Response]]:
    return [Entry(response, (*at, index), response.times) for index, response in enumerate(responses)]


def _calls_in(response: Response) -> int:
    return 1 if response.is_structured else len(response.tool_calls or ())


def _summary(response: Response) -> str:
    if response.tool_calls:
        return listed(shorten(str(call)) for call in response.tool_calls)
    said = response.structured if response.is_structured else response.text or response.refusal or ""
    return "an error" if response.error else quoted(said)


def _competition(entry: Entry[Response], other: ModelCall, call: ModelCall) -> Finding:
    first, second = sorted((other, call), key=lambda each: (each.nodes, each.prompt))
    conditions = (when_for(first, [second], _words), when_for(second, [first], _words))
    hint = "They send the same, so give them one response, with times."
    if examples := [f"when: {flow_yaml(each)}" for each in conditions if each]:
        hint = f"Give each response a when, such as {' and '.join(examples)}"
    cause = "parallel branches compete for this response, so a race would decide which gets it"
    return Finding(cause, entry.at, hint=hint)


def _words(prompt: str) -> list[str]:
    return re.findall(r"\w{1,80}", mask(prompt))
