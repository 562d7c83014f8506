"""Between exceptions and their descriptions."""

import builtins
import linecache
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any

from specrunner.failures import NetworkAttempt
from specrunner.harness.event_log import EventLog
from specrunner.harness.user_code import is_users_file
from specrunner.phrasing import as_json, suggestion
from specrunner.result import Finding
from specrunner.spec.responses import ScriptedError
from specrunner.transcript import Frame, Raised
from specrunner.tree import KeyPath

_MOST_FRAMES = 12
is_for_node: ContextVar[bool] = ContextVar("is_for_node", default=False)


class NodeError(Exception):
    """An error that was thrown in Node, or is to be."""

    def __init__(self, types: Iterable[str], message: str, frames: Iterable[Sequence[Any]] = ()) -> None:
        super().__init__(message)
        # A spec may say Exception for any error, whatever the language.
        self.raised = Raised((*types, "Exception"), message, as_frames(frames))


def describe(error: BaseException) -> Raised:
    if isinstance(error, NodeError):
        return error.raised
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    types = tuple(f"{each.__module__}.{each.__name__}" for each in type(error).__mro__[:-1])
    try:
        message = str(error)
    except Exception:
        message = ""
    frames = users_frames(traceback.walk_tb(error.__traceback__))
    if isinstance(error, SyntaxError) and error.filename:
        frames += (Frame(error.filename, error.lineno or 1, "<module>", (error.text or "").strip()),)
    if not frames and (cause := error.__cause__ or error.__context__):
        frames = users_frames(traceback.walk_tb(cause.__traceback__))
    return Raised(types, message, frames)


def users_frames(stack: Iterable[tuple[FrameType, int]]) -> tuple[Frame, ...]:
    steps = ((frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in stack)
    return as_frames(each for each in steps if is_users_file(each[0]))


def as_frames(steps: Iterable[Sequence[Any]]) -> tuple[Frame, ...]:
    """Each step is a file, a line and a function."""
    last = list(steps)[-_MOST_FRAMES:]
    return tuple(Frame(file, line, name, linecache.getline(file, line or 0).strip()) for file, line, name in last)


def current_frames() -> tuple[Frame, ...]:
    return users_frames(reversed(list(traceback.walk_stack(sys._getframe()))))


def refused_connection(address: str, who: str = "the agent") -> Finding:
    hint = f"Mock the tool that does it, or let it through: allow_hosts: {as_json([address])}"
    return NetworkAttempt(f"{who} tried to connect to {address}", hint=hint)


def build(error: ScriptedError, at: KeyPath, log: EventLog) -> Exception:
    """The exception that a response or a mock describes."""
    if is_for_node.get():
        return NodeError([error.type or "Error"], error.message)
    name = error.type or "RuntimeError"
    try:
        kind = pkgutil.resolve_name(name) if "." in name else getattr(builtins, name)
    except (ImportError, AttributeError, ValueError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        known = [each for each in dir(builtins) if each.endswith("Error")]
        hint = "Name a built-in one, or give the module too, as in httpx.ConnectError. "
        hint += suggestion(name, known, "Built in")
        log.stop(Finding(f"there is no exception class {name}", (*at, "error", "type"), hint=hint), "error")
    try:
        return kind(error.message)
    except Exception:
        # SDK errors want a whole request and response. What agents go by is the class and the message.
        bare = kind.__new__(kind)
        bare.args = (error.message,)
        vars(bare).update(message=error.message, request=None, response=None, body=None)
        return bare
