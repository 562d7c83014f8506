"""Loads what a spec names as its agent or tool, and opens it for one test at a time."""

import asyncio
import inspect
import json
import re
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack
from functools import partial
from typing import Any

from specrunner.adapters.arguments import call_with, keyword_arguments, parameters_of, required_of
from specrunner.adapters.base import Agent, Mismatch, without_a_loop
from specrunner.adapters.methods import MethodsAgent
from specrunner.adapters.parts import names_in
from specrunner.adapters.registry import Adapters
from specrunner.adapters.run_config import takes_config, wants_config
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad, attribute_of, resolve
from specrunner.load.references import split_reference
from specrunner.load.test import Setup
from specrunner.spec.settings import ObjectAgent
from specrunner.spec.test import Plan
from specrunner.tree import KEY

_FACTORY_PARAMETERS = {"model", "llm", "config", "checkpointer", "store"}
_TEXT_PARAMETERS = {"text", "question", "query", "message", "messages", "prompt", "user_input"}
_BUILDS = re.compile(r"compile|(build|create|get|load|make)_\w*(agent|chain|graph)")
_RUNS = {"invoke", "ainvoke", "stream", "astream"}
Play = Callable[[Agent, bool], Coroutine[Any, Any, None]]
"""It is given the agent, and whether an event loop is running."""


class AgentLoader:
    """The agent of one setup. It is built once, unless it must be made or entered for each test."""

    def __init__(self, setup: Setup, project: Project, adapters: Adapters) -> None:
        self._setup, self._project, self.adapters = setup, project, adapters
        self._factory: Any = None
        self._is_given_memory = bool(setup.built)
        self.agent: Agent | None = None
        """The one that was built last."""
        if split_reference(project.target).is_for_node:
            self.agent = adapters.load_in_node(setup, project)
            return
        if setup.built:
            self._load(adapters.default.build_agent(setup.model, **json.loads(setup.built)))
            return
        found = None if setup.url else resolve(project.target, is_agent=True)
        if setup.is_tool:
            self.agent = adapters.default.load_tool(found, project)
        elif setup.url or setup.app_args:
            self.agent = adapters.web_agent(found, setup.app_args)
        elif setup.call is not None or (project.graph_id and _is_function(found) and not _takes_text(found)):
            self._factory = found
        elif not _is_factory(found):
            self._load(found)
        elif (
            _takes_config(found)
            or inspect.iscoroutinefunction(found)
            or _may_be_the_agent(found)
            or _needs_opening(made := self._call(found))
        ):
            self._factory = found
        else:
            self._load(made)

    def _load(self, found: Any) -> Agent:
        self.agent = found if isinstance(found, MethodsAgent) else self.adapters.agent_for(found, self._project)
        self.agent.is_given_memory |= self._is_given_memory
        return self.agent

    def _call(self, factory: Any, plan: Plan | None = None, test_name: str = "") -> Any:
        wanted, parameters = set(required_of(factory)), inspect.signature(factory).parameters
        self._is_given_memory = "checkpointer" in parameters
        if self._setup.model and "model" in parameters:
            wanted.add("model")
        given = {name: self.adapters.default.factory_argument(name, self._setup.model) for name in wanted - {"config"}}
        if plan and _takes_config(factory):
            plan = _with_config_of_first_turn(plan)
            if plan.config or "config" in wanted or wants_config(factory):
                given["config"] = self.adapters.default.run_config(plan, test_name, "main")
        return factory(**given)

    def open(self, plan: Plan, test_name: str, play: Play) -> None:
        if self._factory and self._project.graph_id and self._setup.call is None:
            return asyncio.run(self._open_served(plan, test_name, play))
        with ExitStack() as stack:
            if self._factory:
                made = self._make(plan, test_name)
                if _is_async(made):
                    return asyncio.run(self._open_async(made, plan, test_name, play))
                made = self._part_of(stack.enter_context(made) if _needs_opening(made) else made, plan, test_name)
                if self._setup.call and _is_async(made):
                    return asyncio.run(self._open_async(made, None, test_name, play))
                self._load(made)
            assert self.agent
            run = asyncio.run if self.agent.is_async else without_a_loop
            return run(_while_running(self.agent, play))

    async def _open_served(self, plan: Plan, test_name: str, play: Play) -> None:
        async with self.adapters.default.serve(self._factory, self._project, plan, test_name) as self.agent:
            await play(self.agent, True)

    async def _open_async(self, made: Any, plan: Plan | None, test_name: str, play: Play) -> None:
        """With no plan, `made` is the object's part already."""
        async with AsyncExitStack() as stack:
            made = await _opened(made, stack)
            if plan and self._setup.call is not None:
                made = await _opened(self._part_of(made, plan, test_name), stack)
            await play(self._load(made), True)

    def _make(self, plan: Plan, test_name: str) -> Any:
        if not isinstance(plan.agent, ObjectAgent):
            is_the_agent = _may_be_the_agent(self._factory) and _is_given_input(self._factory, plan)
            return self._factory if is_the_agent else self._call(self._factory, plan, test_name)
        if not callable(self._factory):
            raise CannotLoad(f"build takes a class or a function, and this is a {type(self._factory).__name__}")
        wanted = _FACTORY_PARAMETERS.intersection(required_of(self._factory)) - {"config", *plan.agent.args}
        supplied = {name: self.adapters.default.factory_argument(name, self._setup.model) for name in wanted}
        return call_with(self._factory, keyword_arguments(self._factory, plan.agent.args, ("agent", "args"), supplied))

    def _part_of(self, made: Any, plan: Plan, test_name: str) -> Any:
        """What `call` names. A method that needs no input, and is given none, builds the agent."""
        if any(turn.call for turn in plan.turns or ()):
            load = partial(self.adapters.agent_for, project=self._project)
            return MethodsAgent(made, plan, self._setup.call or "", load)
        if not self._setup.call:
            return made
        part = attribute_of(made, self._setup.call, f"the {type(made).__name__}")
        return self._call(part, plan, test_name) if _is_factory(part) and not _is_given_input(part, plan) else part


async def _while_running(agent: Agent, play: Play) -> None:
    async with agent.running():
        await play(agent, agent.is_async)


def _is_async(made: Any) -> bool:
    return inspect.isawaitable(made) or isinstance(made, AbstractAsyncContextManager)


async def _opened(made: Any, stack: AsyncExitStack) -> Any:
    made = await made if inspect.isawaitable(made) else made
    if not _needs_opening(made):
        return made
    return await stack.enter_async_context(made) if _is_async(made) else stack.enter_context(made)


def _is_function(found: Any) -> bool:
    return callable(found) and (isinstance(found, type) or not hasattr(found, "invoke"))


def _is_factory(found: Any) -> bool:
    if not _is_function(found) or not _FACTORY_PARAMETERS.issuperset(required_of(found)):
        return False
    return next(iter(parameters_of(found)), None) not in _TEXT_PARAMETERS - {"prompt"} or isinstance(found, type)


def _takes_text(function: Any) -> bool:
    """The server gives a factory's one parameter the config, whatever its name. These are plainly no factories."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first is None or first.default is not first.empty:
        return False
    return first.annotation in (str, "str") or first.name in _TEXT_PARAMETERS


def _takes_config(factory: Any) -> bool:
    return "config" in required_of(factory) or takes_config(factory)


def _may_be_the_agent(function: Any) -> bool:
    """Only a test's input tells `def rate(ticker="ACME")` from a factory, and it must not run before then."""
    if not (inspect.isfunction(function) and (parameters := parameters_of(function))):
        return False
    # One that builds a graph and runs it is no factory.
    names = names_in(function.__code__)
    builds = _RUNS.isdisjoint(function.__code__.co_names) and any(map(_BUILDS.fullmatch, (function.__name__, *names)))
    return _FACTORY_PARAMETERS.isdisjoint(parameters) and not builds


def _is_given_input(function: Any, plan: Plan) -> bool:
    inputs = (turn.input for turn in plan.fixed_turns())
    return any(isinstance(each, dict) and each.keys() <= parameters_of(function).keys() for each in inputs)


def _with_config_of_first_turn(plan: Plan) -> Plan:
    """The factory is called once, so a later turn's config would not reach what it has built."""
    for index, turn in enumerate(plan.turns or ()):
        if index and turn.config and turn.config.configurable:
            cause = "the agent is built once from the config, so a later turn cannot change it"
            hint = "Make two tests of it. Only a factory that a langgraph.json lists is called for each turn."
            raise Mismatch(cause, ("turns", index, "config", KEY), hint)
    return plan.model_copy(update={"config": plan.turns[0].config or plan.config}) if plan.turns else plan


def _needs_opening(made: Any) -> bool:
    return isinstance(made, AbstractContextManager | AbstractAsyncContextManager) and not hasattr(made, "invoke")
