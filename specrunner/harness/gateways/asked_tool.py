"""Tools that a framework runs in two steps: it takes the model's call, and after its own checks runs the tool's code.

An adapter announces the first step, and puts a gate before the second. So validation, approval and error handling
stay real around a mock, and a call that the framework refuses is no run.
"""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from specrunner.failures import NotObserved
from specrunner.harness import session
from specrunner.harness.gateways.tool import RunningTool
from specrunner.matchers.values import settle
from specrunner.spec.world import ToolMock
from specrunner.tree import KEY

SetState = Callable[[dict[str, Any]], object]
# A list, so that a gate in another thread or task can take the call out of it.
_waiting: ContextVar[list[tuple[str, Any, SetState | None]] | None] = ContextVar("asked_tool", default=None)


class AskedRun(RunningTool):
    """One run of such a tool."""

    def __init__(self, name: str, args: Any, set_state: SetState | None = None) -> None:
        super().__init__(name, args)
        self._set_state = set_state

    def call(self, code: Callable[[], Any]) -> Any:
        with self:
            return self.returned(self.output_of(self.mock()) if self.is_replaced else code())

    async def call_async(self, code: Callable[[], Awaitable[Any]]) -> Any:
        with self:
            return self.returned(self.output_of(await self.mock_async()) if self.is_replaced else await code())

    def output_of(self, mock: ToolMock) -> Any:
        for key in mock.model_fields_set & ({"artifact"} if self._set_state else {"artifact", "state"}):
            self.refuse_mock(f"it has no {key} for the mock to give")
        if mock.state and self._set_state:
            self._set_state(settle(mock.state))
        return settle(mock.returns)

    def refuse_mock(self, why: str) -> NoReturn:
        cause = f"{self.name} cannot be mocked in this way: {why}"
        self._session.log.stop(NotObserved(cause, ("tool_mocks", str(self._mock_key), KEY)), "error")


@contextmanager
def asked(name: str, args: Any, set_state: SetState | None = None) -> Iterator[None]:
    """The first gate that is reached inside runs as this tool. `set_state` serves a mock's `state`."""
    token = _waiting.set([(name, args, set_state)] if session.running else None)
    try:
        yield
    finally:
        _waiting.reset(token)


def gated(function: Any, kind: type[AskedRun] = AskedRun, is_async: bool = False) -> Any:
    """The function, behind a gate. `is_async` is for one that gives something to await, however it is declared."""
    if getattr(function, "__dict__", {}).get("_gate") is function:
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        if not (waiting := _waiting.get()):
            return function(*args, **kwargs)
        return kind(*waiting.pop()).call(lambda: function(*args, **kwargs))

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        if not (waiting := _waiting.get()):
            return await function(*args, **kwargs)
        return await kind(*waiting.pop()).call_async(lambda: function(*args, **kwargs))

    gate = functools.wraps(function)(call_async if is_async or inspect.iscoroutinefunction(function) else call)
    vars(gate)["_gate"] = gate
    return gate


def gate_method(owner: type, name: str, kind: type[AskedRun] = AskedRun) -> None:
    method = inspect.getattr_static(owner, name)
    if isinstance(method, staticmethod | classmethod):
        if (gate := gated(method.__func__, kind)) is not method.__func__:
            setattr(owner, name, type(method)(gate))
    elif (gate := gated(method, kind)) is not method:
        setattr(owner, name, gate)
