"""How `mutate` breaks a graph's route, and passes over a node or a middleware."""

import dataclasses
import functools
import inspect
import operator
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph.constants import END
from langgraph.types import Send

from specrunner.harness.gateways import code_swap
from specrunner.harness.mutation import Mutation

_HOOKS = ("before_agent", "before_model", "after_model", "after_agent", "wrap_model_call", "wrap_tool_call")


def without_its_code(task: Any) -> Any:
    """The node writes nothing, and its edges are followed as ever."""
    return dataclasses.replace(task, proc=functools.reduce(operator.or_, task.writers, RunnableLambda(lambda _: None)))


def redirect(task: Any, taken: list[str], mutation: Mutation) -> None:
    """For a task that has finished, and has sent the graph to the nodes `taken`."""
    avoided, instead = (name.rpartition("/")[2] for name in (mutation.detail, mutation.instead))
    if avoided not in taken:
        return
    kept = [each for each in task.writes if _target_of(*each) != avoided]
    task.writes.clear()
    task.writes.extend(kept)
    if instead not in (END, *taken):
        task.writes.append((f"branch:to:{instead}", None))


def _target_of(channel: str, value: Any) -> str | None:
    if isinstance(value, Send):
        return value.node
    return channel.rpartition(":")[2] if channel.startswith(("branch:", "join:", "start:")) else None


def hooks_of(middleware: Any) -> dict[str, Any]:
    """Those that its class has written."""
    classes = (each for each in reversed(type(middleware).__mro__) if each.__name__ != "AgentMiddleware")
    members = (member for each in classes for member in vars(each).items())
    return {name: each for name, each in members if inspect.isfunction(each) and {name, name[1:]} & set(_HOOKS)}


def passed_over(middleware: Any) -> Iterator[AbstractContextManager[None]]:
    """Another middleware may be of the same class, and stays as it is."""

    def is_meant(self: Any, *args: Any, **kwargs: Any) -> bool:
        return self is middleware

    for function, name in {each: name for name, each in hooks_of(middleware).items()}.items():
        yield code_swap.bypassed(function, is_meant, _hand_on if "wrap" in name else lambda *args, **kwargs: None)


def _hand_on(self: Any, request: Any, handler: Any) -> Any:
    return handler(request)
