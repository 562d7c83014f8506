"""All that an adapter's patches may ask of the running test."""

from collections.abc import Callable
from typing import Any

from specrunner.harness import session
from specrunner.harness.gateways.embeddings import embed, made_up_vector
from specrunner.harness.gateways.functions import refuse_mock_without_effect, watch_code
from specrunner.harness.gateways.live import is_own_call
from specrunner.harness.gateways.model import call_model, call_model_async, stop_for_own_fault
from specrunner.harness.gateways.node import RunningNode
from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.parts import ToolPart

__all__ = [
    "RunningNode",
    "RunningTool",
    "call_model",
    "call_model_async",
    "embed",
    "is_own_call",
    "made_up_vector",
    "refuse_mock_without_effect",
    "stop_for_own_fault",
]


def is_test_running() -> bool:
    return session.running is not None


def is_live() -> bool:
    return session.current().is_live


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
