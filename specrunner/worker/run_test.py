"""One test, from its start to its report, inside a worker."""

import math
import re
import sys
import traceback
from dataclasses import replace
from functools import partial
from typing import Any

from specrunner.adapters.base import Agent, Mismatch
from specrunner.adapters.loading import AgentLoader
from specrunner.adapters.parts import tool_name
from specrunner.failures import LoadFailure, ModelUnavailable
from specrunner.harness import errors
from specrunner.harness.gateways import code_swap
from specrunner.harness.gateways.breaks import pass_over_guard
from specrunner.harness.gateways.functions import mock_function, watch_code
from specrunner.harness.gateways.live import ModelUnusable
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad, resolve
from specrunner.intercept import agent_time, side_effects, waiting
from specrunner.load.references import split_reference
from specrunner.result import Finding
from specrunner.tree import KEY, KeyPath
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import ReplayDetails, Report, timeout_finding
from specrunner.worker.seal import Seal
from specrunner.worker.verdict import attach_evidence, report_on


def run_test(loader: AgentLoader, conversation: Conversation, seal: Seal) -> Report:
    session = conversation.session
    under_test = loader.agent and loader.agent.tool_under_test
    at: KeyPath = ()

    async def play(agent: Agent, is_async: bool) -> None:
        for tool in agent.parts.opened_tools:
            if not (under_test and tool.name == under_test.name):
                watch_code(tool, session)
        if session.options.mutation and session.options.mutation.opens_new_ways:
            pass_over_guard(agent.parts, session)
            session.cleanup.enter_context(side_effects.reported_to(side_effects.refuse))
        await conversation.play(agent, is_async)

    try:
        with session.cleanup, waiting.ending_if_hung(session.log):
            for key, reference in session.plan.mocked_functions.items():
                at = ("tool_mocks", key, KEY)
                _mock(key, reference, loader, session)
            at = ()
            # A mock that is shared with other tests must not answer for the tool under test.
            if under_test:
                session.tool_mocks.key_of_tool.pop(under_test.name, None)
            for name in session.tool_mocks.key_of_tool:
                for tool in loader.adapters.tools_named(name):
                    watch_code(tool, session)
            loader.open(session.plan, session.options.name, play)
    except Mismatch as mismatch:
        session.log.note_stop(mismatch.finding, mismatch.finding.kind)
    except BaseException as error:
        if not session.log.is_stopped:
            conversation.crash = conversation.crash or load_failure(error, session, at)
    seal.note_attempt(conversation)
    report = report_on(conversation)
    if session.options.is_being_frozen:
        spoken = conversation.user.typed_turns if conversation.user else ()
        answered = session.replays["agent"].answered if session.plan.live else ()
        report.played = ReplayDetails(
            tuple(conversation.turns), tuple(spoken), tuple(sorted(answered)), session.log.root.timeline, session.made
        )
    if session.recorder and all(finding.kind != "error" for finding in report.findings):
        report.recording = session.recorder.as_recording(session.options.name, not report.findings, session.log.now())
    return report


def _mock(key: str, reference: str, loader: AgentLoader, session: Session) -> None:
    if loader.agent and loader.agent.mocks_functions:
        return
    code_swap.under_every_name(reference)
    target, under_test = resolve(reference), loader.agent and loader.agent.tool_under_test
    if name := tool_name(target, loader.adapters.loaded.values()):
        session.tool_mocks.key_of_tool[name] = key
        return
    session.log.known_tools[split_reference(reference).name.rpartition(".")[2]] = None
    if not (under_test and code_swap.innermost(target) in map(code_swap.innermost, under_test.functions)):
        mock_function(key, target, session)


def load_failure(error: BaseException, session: Session, at: KeyPath = (), of_a_model: bool = False) -> Finding:
    kind = ModelUnavailable if of_a_model else LoadFailure
    what = "this mock" if at else "the tool" if session.plan.tool else "the agent"
    at = at or ("tool" if session.plan.tool else "agent",)
    if isinstance(error, CannotLoad):
        return kind(f"{what} does not load: {error.cause}", at, hint=error.hint, kind="error")
    raised, hint = errors.describe(error), ""
    if isinstance(error, ModuleNotFoundError):
        hint = "Install specrunner where the agent's own packages are installed, or add a folder to pythonpath."
    elif variable := re.search(r"\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b", raised.message):
        hint = f"If it needs the variable {variable[0]}, set it: env: {{{variable[0]}: ...}}"
    return kind(f"{what} does not load: {raised}", at, hint=hint, kind="error", frames=raised.frames, raised=raised)


def check_models(loader: AgentLoader, session: Session) -> Report:
    """What would keep this test's real models from being called."""
    plan, findings = session.plan, []
    needed = {"agent": plan.live, "user": plan.user, "judge": plan.checks("judge")}
    own = [require_key for _, require_key in loader.agent.parts.models] if loader.agent else []
    for role in filter(needed.get, needed):
        named = getattr(plan.models, role, None)
        try:
            for check in [partial(loader.adapters.default.check_model, named)] if named else own:
                check()
        except ModelUnusable as error:
            findings.append(ModelUnavailable(error.cause, ("models", role) if named else ("agent",), kind="error"))
    return Report(tuple(findings))


def report_timeout(conversation: Conversation, doing: str, interrupted: Any) -> Report:
    """What is known of a test that is still running. `interrupted` is where the main thread stands."""
    tops = filter(None, (*sys._current_frames().values(), interrupted))
    frames = max((errors.users_frames(reversed(list(traceback.walk_stack(top)))) for top in tops), key=len)
    conversation.end_turn()
    finding = timeout_finding(conversation.session.options.timeout, doing, frames)
    earliest = min((each.deadline for each in list(waiting.waits.values())), default=math.inf)
    if earliest < math.inf and (reason := waiting.why_real(earliest - agent_time.seconds())):
        finding = replace(finding, hint=f"Waiting takes real time here, because {reason}. {finding.hint}")
    # After a fault, that the agent hangs is only what follows from it.
    log = conversation.session.log
    report = Report(tuple(log.faults) if log.is_stopped else (*log.faults, finding))
    attach_evidence(report, conversation, conversation.whole())
    return report
