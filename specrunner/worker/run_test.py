"""One test, from its start to its report, inside a worker."""

import functools
import re
import sys
import traceback
from contextlib import ExitStack
from typing import Any

from specrunner.adapters.langchain.agent import Agent
from specrunner.adapters.langchain.tools import mock_function
from specrunner.failures import LoadFailure
from specrunner.harness import errors
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad
from specrunner.result import Finding
from specrunner.tree import KEY, KeyPath
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Report, timeout_finding
from specrunner.worker.verdict import attach_evidence, report_on


def play(agent: Agent, conversation: Conversation) -> Report:
    session = conversation.session
    ask = functools.partial(_ask, session)
    at: KeyPath = ()
    try:
        with ExitStack() as stack:
            for key, reference in session.plan.mocked_functions.items():
                at = ("tool_mocks", key, KEY)
                mock_function(key, reference, session, stack)
            at = ()
            agent.open(session, lambda driver: conversation.play(driver, ask))
    except BaseException as error:
        if not session.log.is_stopped:
            conversation.crash = conversation.crash or load_failure(error, session, at)
    report = report_on(conversation, ask)
    report.played = session.played(conversation.turns)
    if session.recorder and all(finding.kind != "error" for finding in report.findings):
        report.recording = session.recorder.as_recording(session.options.name, passed=not report.findings)
    return report


def _ask(session: Session, *question: Any) -> dict[str, Any]:
    from specrunner.adapters.langchain.real_models import ask

    return ask(session, *question)


def load_failure(error: BaseException, session: Session, at: KeyPath = ()) -> Finding:
    what = "this mock" if at else "the tool" if session.plan.tool else "the agent"
    at = at or ("tool" if session.plan.tool else "agent",)
    if isinstance(error, CannotLoad):
        return LoadFailure(f"{what} does not load: {error.cause}", at, hint=error.hint, kind="error")
    raised, hint = errors.describe(error), ""
    if isinstance(error, ModuleNotFoundError):
        hint = "Install specrunner where the agent's own packages are installed, or add a folder to pythonpath."
    elif variable := re.search(r"\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b", raised.message):
        hint = f"If it needs the variable {variable[0]}, set it: env: {{{variable[0]}: ...}}"
    return LoadFailure(
        f"{what} does not load: {raised}", at, hint=hint, kind="error", frames=raised.frames, raised=raised
    )


def unusable_models(agent: Agent, session: Session) -> Report:
    """What would keep this test's real models from being called."""
    from specrunner.adapters.langchain.real_models import missing_key, with_real_keys

    plan, findings = session.plan, []
    needed = {"agent": plan.live, "user": plan.user, "judge": plan.checks("judge")}
    for role in filter(needed.get, needed):
        named = getattr(plan.models, role, None)
        at = ("models", role) if named else ("agent",)
        try:
            own = agent.built.anatomy.models if agent.built else []
            if variable := next(filter(None, map(missing_key, [with_real_keys(named)] if named else own)), None):
                findings.append(Finding(f"the {role}'s model needs a key: set {variable}", at, kind="error"))
        except CannotLoad as error:
            findings.append(Finding(error.cause, at, kind="error"))
    return Report(tuple(findings))


def out_of_time(conversation: Conversation, doing: str, interrupted: Any) -> Report:
    """What is known of a test that is still running. `interrupted` is where the main thread stands."""
    stacks = [
        reversed(list(traceback.walk_stack(top))) for top in (*sys._current_frames().values(), interrupted) if top
    ]
    frames = max(map(errors.users_frames, stacks), key=len)
    conversation.end_turn()
    report = Report((timeout_finding(conversation.session.options.timeout, doing, frames),))
    attach_evidence(report, conversation, conversation.whole())
    return report
