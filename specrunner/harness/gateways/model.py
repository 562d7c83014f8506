"""Every model call passes through here: the agent's, the simulated user's and the judge's."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn, Protocol, TypeVar

from specrunner.failures import OwnFault
from specrunner.harness import errors, session
from specrunner.harness.event_log import StopTest
from specrunner.harness.gateways import agent_scope, live
from specrunner.harness.gateways.functions import refuse_mock_without_effect, watch_offered
from specrunner.harness.model.exchange import Reply, Request, Role
from specrunner.harness.model.origin import FrameworkCall
from specrunner.harness.traffic import Redirected
from specrunner.result import Finding
from specrunner.spec.real_models import RealModel
from specrunner.transcript import NO_RESPONSE

T = TypeVar("T", covariant=True)


class PendingCall(FrameworkCall, Protocol[T]):
    """A call that the agent is making, as a provider's protocol or an adapter presents it."""

    def refusal(self) -> Finding | None:
        """Why the provider would not take it."""

    def timeout_within(self, delay: float) -> tuple[float, Exception] | None:
        """When the model's client gives up, and its error, if it does not wait so long."""

    def deliver(self, reply: Reply, request: Request) -> T:
        """The reply or its error, in the caller's own form."""


def call_model(pending: PendingCall[T]) -> T:
    with calling(pending) as (delay, answer):
        if delay:
            time.sleep(delay)
        return answer()


async def call_model_async(pending: PendingCall[T]) -> T:
    if session.current().is_live:
        return await asyncio.to_thread(call_model, pending)
    with calling(pending) as (delay, answer):
        if delay:
            await asyncio.sleep(delay)
        return answer()


@contextmanager
def calling(pending: PendingCall[T]) -> Iterator[tuple[float, Callable[[], T]]]:
    """It gives the seconds to wait, and a function that then returns the answer or raises."""
    running = session.current()
    log, models = running.log, running.plan.models
    if log.is_stopped:
        raise StopTest("the test has been stopped")
    named = models.agent if models and running.plan.live else None
    request = _request(pending, named, running)
    log.known_tools.update(dict.fromkeys(request.tools))
    log.offered.update(request.tools)
    watch_offered(request.tools, running)
    (seen := request.call).error = NO_RESPONSE
    was_redirected = False

    def answer() -> T:
        if timeout:
            raise timeout[1]
        if reply.error:
            seen.error = str(reply.error)
            return pending.deliver(reply, request)
        if (asked := session.current_branch().asked_in_tool) is not None:
            asked.update(call.name for call in reply.tool_calls)
        seen.error, seen.reply, seen.structured = None, reply.message, reply.structured
        seen.input_tokens, seen.output_tokens = reply.tokens(request)
        for call in () if reply.structured else reply.tool_calls:
            if call.name in request.schema_tools:
                refuse_mock_without_effect(call.name, running)
        return pending.deliver(reply, request)

    try:
        # A real provider decides for itself, and has taken the requests of a recording.
        if not running.plan.live and (refusal := pending.refusal()) and not running.script.expects_refusal(request):
            log.stop(replace(refusal, frames=errors.current_frames()))
        reply = get_reply(running, "agent", request, lambda: pending.connect(named, request))
        timeout = pending.timeout_within(reply.delay) if reply.delay else None
        yield timeout[0] if timeout else reply.delay, answer
    except Exception as error:
        seen.error = f"{type(error).__name__}: {error}"
        raise
    except Redirected:
        was_redirected = True
        raise
    finally:
        seen.end = log.now()
        if not was_redirected:
            log.events.append((request.key, seen))


def _request(pending: PendingCall[Any], named: RealModel | None, running: session.Session) -> Request:
    branch, parts, request = session.current_branch(), running.parts, pending.request
    call, tools = request.call, request.tools
    call.model = named.model.split(":", 1)[-1] if named else call.model
    call.tools, call.descriptions = tuple(tools), {name: tool.description for name, tool in tools.items()}
    call.nodes, call.agent, call.start = branch.nodes, branch.agent, running.log.now()
    request.key, request.output_tools = branch.tick(), parts.output_tools
    request.schema_tools = tuple(name for name in tools if name not in parts.tools)
    if scope := agent_scope.current():
        call.agent, request.output_tools = scope.name, scope.output_tools
        request.schema_tools = tuple(name for name in tools if name in scope.output_tools)
        for name in scope.unseen_tools:
            refuse_mock_without_effect(name, running)
        # Only a real model can ask for them.
        running.has_unseen_tools |= bool(scope.unseen_tools) and running.plan.live
    return running.options.mutation.on_request(request, running.plan) if running.options.mutation else request


def get_reply(
    running: session.Session, role: Role, request: Request, connect: Callable[[], Callable[[], Reply]]
) -> Reply:
    """From the recording, the script or the real model."""
    if role in running.replays:
        return running.replays[role].answer(request)
    if role == "agent" and not running.is_live:
        return running.script.answer(request)
    reply = live.ask(running, role, connect)
    reply = replace(reply, structured=_is_structured(reply, request))
    if running.recorder:
        running.recorder.add(role, request, reply)
    return reply


def _is_structured(reply: Reply, request: Request) -> bool:
    if len(reply.tool_calls) != 1 or (name := reply.tool_calls[0].name) not in request.schema_tools:
        return False
    is_forced = bool(request.forced) or not request.can_force_a_tool
    return name in request.output_tools or (len(request.tools) == 1 and is_forced)


def stop_for_own_fault(cause: str) -> NoReturn:
    """For a library that has changed in a way that only shows during a call."""
    session.current().log.stop(OwnFault(f"this is a fault in specrunner, not in the test: {cause}"), "error")
