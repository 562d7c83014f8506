"""Holds a finished conversation to a test's checks, and to the rules against a silent pass."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from specrunner.checks import CHECKS, applies
from specrunner.checks.ended import GOOD_ENDINGS
from specrunner.checks.no_loops import find_loops
from specrunner.checks.python import guarded
from specrunner.harness.event_log import StopTest
from specrunner.harness.roles import judge
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad, resolve
from specrunner.matchers.operators import TextOperators
from specrunner.result import Finding, Metrics
from specrunner.signals import Signal
from specrunner.snapshots.take import snapshot_if_new
from specrunner.spec.test import INHERITED
from specrunner.transcript import Transcript, Verdict
from specrunner.tree import KeyPath
from specrunner.worker.causes import cause_first, misplaced_response
from specrunner.worker.conversation import Conversation
from specrunner.worker.pauses import left_paused
from specrunner.worker.protocol import Report


class _Placed(NamedTuple):
    """A check, with its place in the spec and what it looks at."""

    at: KeyPath
    name: str
    expected: Any
    seen: Transcript
    observed: frozenset[Signal]


class _Schemas(dict[str, dict[str, Any]]):
    """The schemas of the offered tools. `get` prefers a tool's own, as a provider's form may lack the defaults."""

    def __init__(self, session: Session) -> None:
        super().__init__({name: tool.parameters for name, tool in session.log.offered.items()})
        self._tools = session.parts.tools

    def get(self, name: str, default: Any = None) -> Any:
        with suppress(Exception):
            return self._tools[name].describe().parameters
        return super().get(name, default)


def report_on(conversation: Conversation) -> Report:
    session, log = conversation.session, conversation.session.log
    whole = replace(conversation.whole(), known_tools=tuple(log.known_tools), tool_schemas=_Schemas(session))
    verdicts: list[Verdict] = []
    outcomes: list[tuple[Any, list[Finding]]] = []
    for at, name, expected, seen, observed in () if conversation.crash else _checks(conversation, whole):
        if name == "judge":
            if session.options.mode == "replay" and not session.options.recording:
                continue
            seen = replace(seen, verdicts=_judged(expected, seen, conversation))
            verdicts += seen.verdicts
        if name == "snapshot":
            seen = replace(seen, new_snapshot=_new_snapshot(conversation))
        early = conversation.checked_at_once.get((*at, name))
        found = _evaluate(name, expected, seen, observed) if early is None else early
        outcomes.append((expected, [each.under(*at, name, lead=f"{name}: ") for each in found]))
    if not conversation.is_cut_short:
        for finding in left_paused(session.plan, conversation.as_answered, conversation.threads):
            log.note(finding)
        session.note_unused()
    findings = [each for _, found in outcomes for each in found]
    is_tool_test = session.plan.tool is not None
    misnamed = [] if log.is_stopped and not log.known_tools else session.tool_mocks.misnamed(is_tool_test)
    faults = [*misnamed, *filter(None, [conversation.crash]), *log.faults]
    faults[:0] = misplaced_response(session, has_failed=bool(faults or findings))
    score = _score(outcomes, bool(faults)) if faults or findings else 1.0
    report = Report(cause_first(faults, findings, whole, log.is_stopped), score, verdicts=tuple(verdicts))
    attach_evidence(report, conversation, whole)
    report.ran_to_its_end = not conversation.is_cut_short
    return report


def _new_snapshot(conversation: Conversation) -> tuple[tuple[str, str], ...] | None:
    session = conversation.session
    if session.options.snapshot is None:
        return None
    entries = snapshot_if_new(conversation.turns, session, conversation.clock_readings)
    return entries and tuple((label, text) for label, text in entries)


def _score(outcomes: list[tuple[Any, list[Finding]]], has_faults: bool) -> float:
    """The share of checks met. All faults together count as one more check that is not."""
    total, met = 1 if has_faults else 0, 0
    for expected, found in outcomes:
        total += (weight := _weight(expected))
        if all("contains" in finding.at for finding in found):
            met += max(weight - len(found), 0)
    return met / total


def attach_evidence(report: Report, conversation: Conversation, whole: Transcript) -> None:
    session, is_real = conversation.session, conversation.session.plan.needs_real_model
    report.traces = tuple(session.traces)
    if report.findings or session.options.keeps_transcript:
        report.transcript = conversation.with_memory(whole).compacted(session.options.mutation is not None)
    if report.transcript or is_real:
        calls = whole.tool_calls
        report.metrics = Metrics(
            whole.turns,
            len(whole.model_calls),
            len(calls),
            dict(Counter(call.name for call in calls)),
            len(whole.tool_errors),
            sum(1 for _ in find_loops(calls)),
            {"agent": whole.tokens, **session.tokens},
            "script" if not is_real else "recording" if session.options.mode == "replay" else "live",
        )


def _checks(conversation: Conversation, whole: Transcript) -> Iterator[_Placed]:
    plan = conversation.session.plan
    for index, (turn, seen) in enumerate(zip(plan.turns or (), conversation.turns, strict=False)):
        for name, expected in (turn.expect or {}).items():
            knowing = replace(seen, known_tools=whole.known_tools, tool_schemas=whole.tool_schemas)
            yield _Placed(("turns", index, "expect"), name, expected, knowing, conversation.observed[index])
    of_whole: list[tuple[KeyPath, str, Any]] = [(("expect",), *each) for each in (plan.expect or {}).items()]
    for index, expect in enumerate(plan.inherited):
        names = (name for name in expect if applies(name, plan.tool is not None, plan.user is not None, plan.live))
        of_whole += [((INHERITED, index), name, expect[name]) for name in names]
    # One snapshot is enough, however many levels ask for it.
    for each in [each for each in of_whole if each[1] == "snapshot"][1:]:
        of_whole.remove(each)
    if plan.user and not plan.checks("ended") and not conversation.is_cut_short:
        of_whole.append((("user",), "ended", GOOD_ENDINGS))
    if any(CHECKS[name].reads_memory for _, name, _ in of_whole):
        whole = conversation.with_memory(whole)
    observed = conversation.observed_of_whole()
    yield from (_Placed(*each, whole, observed) for each in of_whole)


def _evaluate(name: str, expected: Any, seen: Transcript, observed: frozenset[Signal]) -> Iterable[Finding]:
    if unseen := [each for each in CHECKS[name].needs_for(expected) if each not in observed]:
        return [unseen[0].not_observed()]
    if name == "python":
        try:
            expected, seen = list(map(resolve, expected)), guarded(seen, observed)
        except BaseException as error:
            hint = error.hint if isinstance(error, CannotLoad) else ""
            return [Finding(f"the function does not load: {error}", hint=hint, kind="error")]
    return CHECKS[name].evaluate(expected, seen)


def _judged(expected: Any, seen: Transcript, conversation: Conversation) -> tuple[Verdict, ...]:
    try:
        return () if conversation.is_cut_short else judge.verdicts(expected, seen, conversation.session)
    except StopTest:
        return ()


def _weight(expected: Any) -> int:
    """One for a check, and one more for each further item of a `contains` list in it."""

    def further(value: Any) -> int:
        own = len(value.contains) - 1 if isinstance(value, TextOperators) and value.contains else 0
        parts = vars(value).values() if isinstance(value, BaseModel) else value if isinstance(value, list) else ()
        return own + sum(further(part) for part in parts if part)

    return 1 + further(expected)
