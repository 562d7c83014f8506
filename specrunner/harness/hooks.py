"""All that an adapter's patches may ask of the running test."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from specrunner.failures import NotObserved
from specrunner.harness import errors, session
from specrunner.harness.gateways import live
from specrunner.harness.gateways.embeddings import embed, made_up_vector
from specrunner.harness.gateways.functions import watch_code
from specrunner.harness.gateways.live import is_own_call
from specrunner.harness.gateways.model import call_model, call_model_async, stop_for_own_fault
from specrunner.harness.gateways.node import RunningNode
from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.model.exchange import Reply
from specrunner.harness.parts import ToolPart

__all__ = [
    "RunningNode",
    "RunningTool",
    "call_model",
    "call_model_async",
    "embed",
    "is_own_call",
    "made_up_vector",
    "stop_for_own_fault",
]


def is_test_running() -> bool:
    return session.running is not None


def is_live() -> bool:
    return session.current().is_live


def is_in_a_step() -> bool:
    """Whether the caller runs inside a node or a tool."""
    branch = session.current_branch()
    return bool(branch.nodes or branch.tool)


def asks_own_model() -> bool:
    """Whether the agent's model is really called, and no other in its place."""
    return is_live() and not getattr(session.current().plan.models, "agent", None)


def require_model(check: Callable[[], None]) -> None:
    live.prepared(session.current(), ("live",), check)


def exception_for(reply: Reply) -> Exception:
    assert reply.error
    return errors.build(reply.error, reply.at, session.current().log)


def stop_for_unseen_model(name: str) -> NoReturn:
    cause = f"{name} got its reply with no HTTP request that specrunner could see, so the script was passed over"
    hint = "Its client may have a transport of its own. Build the model without that in tests."
    session.current().log.stop(NotObserved(cause, ("agent",), hint=hint), "error")


@contextmanager
def waiting_for(service: str) -> Iterator[None]:
    """Around a request of specrunner's own, which is none of the agent's traffic."""
    session.current().log.announce(f"while waiting for {service}")
    with live.own_call():
        yield
    session.current().log.announce("")


def follow(task: object) -> None:
    """The turn lasts until it ends, as for background work that the agent's own code starts."""
    assert session.running
    session.running.started.add(task, task)


def note_background_error(error: BaseException) -> None:
    if session.running:
        session.running.started.note_error(error)


def cache() -> dict[Any, Any]:
    """It lasts as long as the test."""
    return session.running.adapter_cache if session.running else {}


def at_end(undo: Callable[..., Any], *args: Any) -> None:
    """It is called when the test's last turn is over."""
    assert session.running
    session.running.cleanup.callback(undo, *args)


def tool_built(tool: ToolPart) -> None:
    if session.running and session.running.tool_mocks.key_of_tool.get(tool.name):
        watch_code(tool, session.running)
