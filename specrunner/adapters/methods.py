"""An object whose methods the turns of a test call."""

from collections.abc import Callable
from typing import Any

from specrunner.adapters.base import Agent, Driver, Memory, Mismatch, TurnResult
from specrunner.harness.user_imports import CannotLoad, attribute_of
from specrunner.spec.test import Plan
from specrunner.tree import KeyPath


class MethodsAgent(Agent):
    """A turn's `call` picks the method. Without one, it is the agent's own `call`, or the object itself."""

    def __init__(self, made: Any, plan: Plan, default: str, load: Callable[[Any], Agent]) -> None:
        turns = (each for each in enumerate(plan.turns or ()) if not each[1].is_resume)
        self._names: dict[KeyPath, str] = {("turns", index): turn.call or default for index, turn in turns}
        self._names |= {("user",): default} if plan.user else {}
        self._agents = {name: load(_method_of(made, name, at)) for at, name in self._names.items()}
        # Each method leads to the whole object.
        first = next(iter(self._agents.values()))
        super().__init__(made, first.parts)
        self.settings_taken = frozenset().union(*(each.settings_taken for each in self._agents.values()))
        self.observes, self.is_async = first.observes, any(each.is_async for each in self._agents.values())

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        drivers = {name: agent.start(plan, test_name, is_async) for name, agent in self._agents.items()}
        return _MethodsDriver({at: drivers[name] for at, name in self._names.items()})


def _method_of(made: Any, name: str, at: KeyPath) -> Any:
    try:
        method = attribute_of(made, name, f"the {type(made).__name__}") if name else made
    except CannotLoad as error:
        raise Mismatch(error.cause, (*at, "call"), error.hint) from None
    if not callable(method) or hasattr(method, "invoke"):
        hint = "When one turn has call, every turn must call a method, by its own call or by the one under agent."
        raise Mismatch(f"{name or f'the {type(made).__name__}'} is no method", (*at, "call"), hint)
    return method


class _MethodsDriver(Driver):
    """The object in one test."""

    def __init__(self, drivers: dict[KeyPath, Driver]) -> None:
        self._drivers, self._latest = drivers, next(iter(drivers.values()))

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        self._latest = self._drivers[at[:-1]]
        await self._latest.send(given, thread, at)

    def result(self, thread: str) -> TurnResult:
        return self._latest.result(thread)

    def memory(self, thread: str) -> Memory:
        return self._latest.memory(thread)
