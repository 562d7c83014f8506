"""Holds a finished conversation to a test's checks, and to the rules against a silent pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from specrunner.checks import CHECKS, applies
from specrunner.checks.ended import GOOD_ENDINGS
from specrunner.checks.no_loops import find_loops
from specrunner.harness.event_log import StopTest
from specrunner.harness.roles import judge
from specrunner.harness.roles.user import Ask
from specrunner.harness.user_imports import CannotLoad, resolve
from specrunner.matchers.operators import TextOperators
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding, Metrics
from specrunner.spec.test import INHERITED
from specrunner.transcript import Transcript, Verdict
from specrunner.tree import KEY, KeyPath
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Report

Placed = tuple[KeyPath, str, Any, Transcript]


def report_on(conversation: Conversation, ask: Ask) -> Report:
    session, log = conversation.session, conversation.session.log
    known = tuple(log.known_tools)
    schemas = {name: tool.parameters for name, tool in log.offered.items()}
    whole = replace(conversation.whole(), known_tools=known, tool_schemas=schemas)
    findings: list[Finding] = []
    verdicts: list[Verdict] = []
    units = met = 0
    for at, name, expected, seen in () if conversation.crash else _checks(conversation, whole):
        if name == "judge":
            seen = replace(seen, verdicts=_judged(expected, seen, conversation, ask))
            verdicts += seen.verdicts
        missed = [each.under(*at, name, lead=f"{name}: ") for each in _evaluate(name, expected, seen)]
        weight = _weight(expected) if missed or session.options.keeps_transcript else 1
        is_partly_met = all("contains" in finding.at for finding in missed)
        units, met = units + weight, met + max(weight - len(missed), 0) * is_partly_met
        findings += missed
    if not conversation.is_cut_short:
        for finding in (*_left_paused(conversation), *session.tool_mocks.unused(), *session.http_mocks.unused()):
            log.note(finding)
        session.script.finish()
        for replay in session.replays.values():
            replay.finish()
    if log.is_stopped:
        findings = [replace(each, kind="aftermath") for each in findings]
    misnamed = [] if log.is_stopped and not known else session.tool_mocks.misnamed(session.plan.tool is not None)
    faults = [*misnamed, *filter(None, [conversation.crash]), *log.faults]
    report = Report(
        (*faults, *findings), met / (units + bool(faults)) if units else float(not faults), verdicts=tuple(verdicts)
    )
    attach_evidence(report, conversation, whole)
    return report


def attach_evidence(report: Report, conversation: Conversation, whole: Transcript) -> None:
    session = conversation.session
    if report.findings or session.options.keeps_transcript:
        report.transcript = whole.compacted()
    if report.transcript or session.plan.needs_real_model:
        calls = whole.tool_calls
        is_real = session.plan.needs_real_model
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


def _checks(conversation: Conversation, whole: Transcript) -> Iterator[Placed]:
    plan = conversation.session.plan
    for index, (turn, seen) in enumerate(zip(plan.turns or (), conversation.turns, strict=False)):
        for name, expected in (turn.expect or {}).items():
            knowing = replace(seen, known_tools=whole.known_tools, tool_schemas=whole.tool_schemas)
            yield ("turns", index, "expect"), name, expected, knowing
    for name, expected in (plan.expect or {}).items():
        yield ("expect",), name, expected, whole
    for index, expect in enumerate(plan.inherited):
        for name, expected in expect.items():
            if applies(name, plan.tool is not None, plan.user is not None):
                yield (INHERITED, index), name, expected, whole
    if plan.user and not plan.checks("ended") and not conversation.is_cut_short:
        yield ("user",), "ended", GOOD_ENDINGS, whole


def _evaluate(name: str, expected: Any, seen: Transcript) -> Iterator[Finding]:
    if name == "python":
        try:
            expected = list(map(resolve, expected))
        except BaseException as error:
            hint = error.hint if isinstance(error, CannotLoad) else ""
            return iter([Finding(f"the function does not load: {error}", hint=hint, kind="error")])
    return CHECKS[name].evaluate(expected, seen)


def _judged(expected: Any, seen: Transcript, conversation: Conversation, ask: Ask) -> tuple[Verdict, ...]:
    try:
        return () if conversation.is_cut_short else judge.verdicts(expected, seen, ask)
    except StopTest:
        return ()


def _weight(expected: Any) -> int:
    """One for a check, and one more for each further item of a `contains` list in it."""

    def further(value: Any) -> int:
        own = len(value.contains) - 1 if isinstance(value, TextOperators) and value.contains else 0
        parts = vars(value).values() if isinstance(value, BaseModel) else value if isinstance(value, list) else ()
        return own + sum(further(part) for part in parts if part)

    return 1 + further(expected)


def _left_paused(conversation: Conversation) -> Iterator[Finding]:
    plan, threads = conversation.session.plan, conversation.threads
    for index, seen in enumerate(conversation.turns):
        if not seen.pauses:
            continue
        fixed = plan.fixed_turns()
        following = next((later for later in range(index + 1, len(threads)) if threads[later] == threads[index]), None)
        is_resumed = following is not None and (following >= len(fixed) or fixed[following].input is None)
        expects = [turn.expect for turn in fixed[index : index + 1]]
        expects += [plan.expect, *plan.inherited] if index == len(threads) - 1 else []
        if not is_resumed and not any("interrupt" in (expect or ()) for expect in expects):
            yield Finding(
                "the graph was left paused, waiting for a person",
                ("user", KEY) if index >= len(fixed) else ("turns", index) if plan.turns else ("input", KEY),
                "a finished run",
                listed(shorten(f"paused {pause}", 400) for pause in seen.pauses),
                "Check the pause with interrupt, or answer it in a turn with resume.",
            )
