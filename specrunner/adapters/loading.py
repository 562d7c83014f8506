"""Loads what a spec names as its agent or tool, and opens it for one test at a time."""

import asyncio
import inspect
import json
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack
from typing import Any

from specrunner.adapters.base import Agent
from specrunner.adapters.registry import Adapters
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad, resolve
from specrunner.load.test import Setup
from specrunner.phrasing import listed
from specrunner.spec.test import Plan

_FACTORY_PARAMETERS = {"model", "llm", "config", "checkpointer", "store"}
_TEXT_PARAMETERS = {"text", "question", "query", "message", "messages", "prompt", "user_input"}
Play = Callable[[Agent, bool], Coroutine[Any, Any, None]]
"""It is given the agent, and whether an event loop is running."""


class AgentLoader:
    """The agent of one setup. It is built once, unless its factory is served, takes the config or is entered."""

    def __init__(self, setup: Setup, project: Project, adapters: Adapters) -> None:
        self._setup, self._project, self.adapters = setup, project, adapters
        self._factory: Any = None
        self._is_given_memory = bool(setup.built)
        self.agent: Agent | None = None
        """The one that was built last."""
        if setup.built:
            self._load(adapters.default.build_agent(setup.model, **json.loads(setup.built)))
            return
        found = resolve(project.target, is_agent=True)
        if setup.is_tool:
            self.agent = adapters.default.load_tool(found, project)
        elif project.graph_id and _is_function(found) and not _takes_text(found):
            self._factory = found
        elif not _is_factory(found):
            self._load(found)
        elif _takes_config(found) or inspect.iscoroutinefunction(found) or _needs_opening(made := self._call(found)):
            self._factory = found
        else:
            self._load(made)

    def _load(self, found: Any) -> Agent:
        self.agent = self.adapters.agent_for(found, self._project)
        self.agent.is_given_memory |= self._is_given_memory
        return self.agent

    def _call(self, factory: Any, plan: Plan | None = None, test_name: str = "") -> Any:
        wanted, parameters = set(_required(factory)), inspect.signature(factory).parameters
        self._is_given_memory = "checkpointer" in parameters
        if self._setup.model and "model" in parameters:
            wanted.add("model")
        given = {name: self.adapters.default.factory_argument(name, self._setup.model) for name in wanted - {"config"}}
        if plan and _takes_config(factory):
            given["config"] = self.adapters.default.run_config(plan, test_name, "main")
        return factory(**given)

    def open(self, plan: Plan, test_name: str, play: Play) -> None:
        if self._factory and self._project.graph_id:
            return asyncio.run(self._open_served(plan, test_name, play))
        with ExitStack() as stack:
            if self._factory:
                made = self._call(self._factory, plan, test_name)
                if inspect.isawaitable(made) or isinstance(made, AbstractAsyncContextManager):
                    return asyncio.run(self._open_async(made, play))
                self._load(stack.enter_context(made) if _needs_opening(made) else made)
            assert self.agent
            run = asyncio.run if self.agent.is_async else _run_without_a_loop
            return run(play(self.agent, self.agent.is_async))

    async def _open_served(self, plan: Plan, test_name: str, play: Play) -> None:
        async with self.adapters.default.serve(self._factory, self._project, plan, test_name) as self.agent:
            await play(self.agent, True)

    async def _open_async(self, made: Any, play: Play) -> None:
        async with AsyncExitStack() as stack:
            made = await made if inspect.isawaitable(made) else made
            await play(self._load(await stack.enter_async_context(made) if _needs_opening(made) else made), True)


def _run_without_a_loop(coroutine: Coroutine[Any, Any, None]) -> None:
    """A sync agent's conversation never waits, so it needs no event loop, and the agent may start its own."""
    try:
        coroutine.send(None)
    except StopIteration:
        return
    coroutine.close()
    raise CannotLoad("it returned something to await, but is not declared with async def")


def _required(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    named = (each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return [each.name for each in named if each.default is each.empty]


def _is_function(found: Any) -> bool:
    return callable(found) and (isinstance(found, type) or not hasattr(found, "invoke"))


def _is_factory(found: Any) -> bool:
    if not _is_function(found):
        return False
    required = _required(found)
    if len(required) > 1 and not _FACTORY_PARAMETERS.issuperset(required):
        hint = "A factory may take model, config, checkpointer and store. A plain function takes the user's text."
        raise CannotLoad(f"it needs arguments that specrunner cannot give: {listed(required)}", hint)
    return _FACTORY_PARAMETERS.issuperset(required)


def _takes_text(function: Any) -> bool:
    """The server gives a factory's one parameter the config, whatever its name. These are plainly no factories."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first is None or first.default is not first.empty:
        return False
    return first.annotation in (str, "str") or first.name in _TEXT_PARAMETERS


def _takes_config(factory: Any) -> bool:
    """An optional `config` of the team's own type is not the run's."""
    config = inspect.signature(factory).parameters.get("config")
    return config is not None and (
        config.default is config.empty
        or config.annotation is config.empty
        or "RunnableConfig" in str(config.annotation)
        or "dict" in str(config.annotation).lower()
    )


def _needs_opening(made: Any) -> bool:
    return isinstance(made, AbstractContextManager | AbstractAsyncContextManager) and not hasattr(made, "invoke")
