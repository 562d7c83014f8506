"""Ties a provider's HTTP request to the call of the framework's model object that led to it."""

from collections.abc import Callable
from contextvars import ContextVar, Token
from typing import Protocol

from specrunner.harness.model.exchange import Reply, Request
from specrunner.spec.real_models import RealModel

_current: ContextVar["Origin | None"] = ContextVar("origin", default=None)


class FrameworkCall(Protocol):
    """The call as the framework has it."""

    @property
    def request(self) -> Request: ...

    def connect(self, model: RealModel | None, request: Request) -> Callable[[], Reply]:
        """A function that really asks this model, or else the agent's own. It may raise ModelUnusable."""


class ScriptedException(BaseException):
    """Carries the exception that a response names past the SDK, which would wrap it in one of its own."""


class UnknownProtocol(BaseException):
    """Stops a model object that asks for something that no provider's file can answer."""


class Origin:
    """One call of a model object. The object's own code runs inside `with origin:`."""

    _token: Token["Origin | None"]

    def __init__(self, call: FrameworkCall, can_be_replaced: bool) -> None:
        """One that `can_be_replaced` is left at its first request of an unknown kind. Its adapter then answers."""
        self.call, self.can_be_replaced, self.outer = call, can_be_replaced, _current.get()
        self.was_heard = self.has_failed = self.was_left = False

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        _current.reset(self._token)
        if self.outer:
            self.outer.was_heard |= self.was_heard or kind is UnknownProtocol
        if isinstance(error, ScriptedException):
            raise error.args[0] from None
        self.was_left = kind is UnknownProtocol
        return self.was_left


def current() -> Origin | None:
    return _current.get()
