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
from specrunner.harness.gateways import live
from specrunner.harness.gateways.functions import watch_offered
from specrunner.harness.model.exchange import Reply, Request, Role
from specrunner.spec.real_models import RealModel
from specrunner.transcript import NO_RESPONSE, Message, ModelCall, ToolOutline

T = TypeVar("T", covariant=True)


class PendingCall(Protocol[T]):
    """A call that the agent is making, as an adapter presents it. `Request` explains the attributes."""

    model_name: str
    messages: tuple[Message, ...]
    tools: dict[str, ToolOutline]
    forced: str | None
    json_schema: dict[str, Any] | None

    def validate(self) -> None:
        """Raise what the provider's class would, before it sends anything."""

    def connect(self, model: RealModel | None, request: Request) -> Callable[[], Reply]:
        """A function that really asks this model, or else the agent's own. It may raise ModelUnusable."""

    def status_error(self, status: int, message: str) -> Exception: ...

    def timeout_within(self, delay: float) -> tuple[float, Exception] | None:
        """When the model's client gives up, and its error, if it does not wait so long."""

    def convert(self, reply: Reply, request: Request) -> T:
        """The reply in the framework's own form."""


def call_model(pending: PendingCall[T]) -> T:
    with _calling(pending) as (delay, answer):
        if delay:
            time.sleep(delay)
        return answer()


async def call_model_async(pending: PendingCall[T]) -> T:
    if session.current().is_live:
        return await asyncio.to_thread(call_model, pending)
    with _calling(pending) as (delay, answer):
        if delay:
            await asyncio.sleep(delay)
        return answer()


@contextmanager
def _calling(pending: PendingCall[T]) -> Iterator[tuple[float, Callable[[], T]]]:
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
    outcome: dict[str, Any] = {"error": NO_RESPONSE}

    def answer() -> T:
        if timeout:
            raise timeout[1]
        if reply.error and reply.error.status:
            raise _status_error(pending, reply.error.status, reply.error.message)
        if reply.error:
            raise errors.build(reply.error, reply.at, log)
        if (asked := session.current_branch().asked_in_tool) is not None:
            asked.update(call.name for call in reply.tool_calls)
        outcome.update(error=None, reply=reply.message, structured=reply.structured)
        outcome["input_tokens"], outcome["output_tokens"] = reply.tokens(request)
        return pending.convert(reply, request)

    try:
        pending.validate()
        reply = get_reply(running, "agent", request, lambda: pending.connect(named, request))
        timeout = pending.timeout_within(reply.delay) if reply.delay else None
        yield timeout[0] if timeout else reply.delay, answer
    except Exception as error:
        outcome["error"] = f"{type(error).__name__}: {error}"
        raise
    finally:
        log.events.append((request.key, replace(request.call, end=log.now(), **outcome)))


def _request(pending: PendingCall[Any], named: RealModel | None, running: session.Session) -> Request:
    branch, tools, parts = session.current_branch(), pending.tools, running.parts
    name = named.model.split(":", 1)[-1] if named else pending.model_name
    call = ModelCall(name, pending.messages, tuple(tools), branch.nodes, branch.agent, start=running.log.now())
    schemas = tuple(name for name in tools if name not in parts.tools)
    request = Request(call, branch.tick(), tools, pending.forced, pending.json_schema, schemas, parts.output_tools)
    return running.options.mutation.on_request(request) if running.options.mutation else request


def get_reply(
    running: session.Session, role: Role, request: Request, connect: Callable[[], Callable[[], Reply]]
) -> Reply:
    """From the recording, the script or the real model."""
    if role in running.replays:
        return running.replays[role].answer(request)
    if role == "agent" and not running.is_live:
        return running.script.answer(request)
    reply = live.ask(running, role, connect)
    if running.recorder:
        running.recorder.add(role, request, reply)
    return reply


def _status_error(pending: PendingCall[Any], status: int, message: str) -> Exception:
    try:
        return pending.status_error(status, message)
    except Exception as error:
        stop_for_own_fault(f"the provider's error for the status {status} cannot be made: {error!r}")


def stop_for_own_fault(cause: str) -> NoReturn:
    """For a library that has changed in a way that only shows during a call."""
    session.current().log.stop(OwnFault(f"this is a fault in specrunner, not in the test: {cause}"), "error")
