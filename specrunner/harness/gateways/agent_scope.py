"""Ties model calls to the framework's agent that makes them, and whose tool runs an adapter sees."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Self

from specrunner.harness import session

_current: ContextVar["AgentScope | None"] = ContextVar("agent_scope", default=None)


class AgentScope:
    """The model calls inside `with AgentScope(name):` are that agent's, apart from those that its tools make."""

    def __init__(self, name: str | None, output_tools: Iterable[str] = (), unseen_tools: Iterable[str] = ()) -> None:
        self.name, self.output_tools, self.unseen_tools = name, set(output_tools), set(unseen_tools)
        branch, around = session.current_branch(), current()
        self._in_tool, self._nodes = branch.asked_in_tool, branch.nodes
        self.work: object = around.work if around and around.name == name else self
        """The same for all tries at one piece of work."""

    def __enter__(self) -> Self:
        self._outer = _current.get()
        _current.set(self)
        return self

    def __exit__(self, *raised: object) -> None:
        # Not by a token: an async generator may be closed in another context.
        _current.set(self._outer)


def current() -> AgentScope | None:
    scope, branch = _current.get(), session.current_branch()
    return scope if scope and scope._in_tool is branch.asked_in_tool and scope._nodes == branch.nodes else None
