"""Loads what a spec names as its agent or tool, and opens it for one test at a time."""

import asyncio
import inspect
import json
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack
from typing import Any

from langchain_core.runnables import RunnableBinding
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.langchain import plain_tools
from specrunner.adapters.langchain.anatomy import Anatomy, examine
from specrunner.adapters.langchain.chat_models import ScriptedModel
from specrunner.adapters.langchain.graph_driver import GraphDriver, GraphShape
from specrunner.adapters.langchain.runnable_driver import RunnableDriver, run_config
from specrunner.adapters.langchain.tool_driver import ToolDriver, as_tool
from specrunner.harness.project import Project
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad, resolve
from specrunner.load.test import Setup
from specrunner.phrasing import listed
from specrunner.worker.conversation import Driver

_FACTORY_PARAMETERS = {"model", "llm", "config", "checkpointer", "store"}
_MEMORIES: dict[str, Callable[[], Any]] = {"checkpointer": InMemorySaver, "store": InMemoryStore}
Play = Callable[[Driver], Coroutine[Any, Any, None]]


class Built:
    """An agent that is ready to be called."""

    def __init__(self, subject: Any, is_tool: bool = False) -> None:
        while type(subject) is RunnableBinding and isinstance(subject.bound, Pregel) and not subject.kwargs:
            subject = subject.bound.with_config(subject.config)
        self.subject: Any = subject.compile() if isinstance(subject, StateGraph) else subject
        if not (hasattr(self.subject, "invoke") or callable(self.subject)):
            hint = "Name a graph, a Runnable, a function that builds one, or a function from text to an answer."
            raise CannotLoad(f"it is a {type(subject).__name__}, which is no agent", hint)
        self.is_tool = is_tool
        self.anatomy: Anatomy = examine(self.subject)
        self.shape = GraphShape(self.subject) if isinstance(self.subject, Pregel) else None
        function = self.subject if inspect.isroutine(self.subject) else type(self.subject).__call__
        is_async_function = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
        self.is_async = self.anatomy.needs_async if hasattr(self.subject, "invoke") else is_async_function

    def driver(self, running: Session, manifest: dict[str, Any], in_loop: bool = False) -> Driver:
        anatomy, is_async = self.anatomy, self.is_async or in_loop
        running.real_tools, running.output_tools = frozenset(anatomy.tools), frozenset(anatomy.output_tools)
        running.log.known_tools.update(dict.fromkeys([*anatomy.tools, *anatomy.bound_tools]))
        plain_tools.begin(anatomy.functions)
        if self.is_tool:
            return ToolDriver(self.subject, is_async, manifest, running)
        if self.shape:
            return GraphDriver(self.subject, self.shape, is_async, manifest, running)
        return RunnableDriver(self.subject, is_async, running)


class Agent:
    """`built` is None for a factory that must be called for each test: it takes the config, or is entered and left."""

    def __init__(self, setup: Setup, project: Project) -> None:
        self._setup, self._manifest = setup, project.manifest
        self.built: Built | None = None
        self.last_built: Built | None = None
        if setup.built:
            self.built = Built(self._create(**json.loads(setup.built)))
            return
        self._target = found = resolve(project.target, is_agent=True)
        if setup.is_tool:
            self.built = Built(as_tool(found), is_tool=True)
        elif not _is_factory(found):
            self.built = Built(found)
        elif not _is_opened_for_each_test(found):
            made = self._call_factory(None)
            self.built = None if _needs_opening(made) else Built(made)

    def _model(self) -> Any:
        if not self._setup.model:
            return ScriptedModel()
        from specrunner.adapters.langchain.real_models import build

        return build(json.loads(self._setup.model))

    def _create(self, tools: list[str], middleware: list[str], system_prompt: str | None) -> Any:
        from langchain.agents import create_agent

        def each_of(references: list[str]) -> list[Any]:
            return [
                each
                for found in map(resolve, references)
                for each in (found if isinstance(found, list | tuple) else [found])
            ]

        layers = [each() if isinstance(each, type) else each for each in each_of(middleware)]
        return create_agent(
            self._model(), list(map(as_tool, each_of(tools))), system_prompt=system_prompt, middleware=layers
        )

    def _call_factory(self, running: Session | None) -> Any:
        parameters = inspect.signature(self._target).parameters
        wanted = set(_required(self._target)) | ({"model"} & parameters.keys() if self._setup.model else set())
        arguments = {name: _MEMORIES.get(name, self._model)() for name in wanted - {"config"}}
        if running and _takes_config(self._target):
            arguments["config"] = run_config(running, "main")
        return self._target(**arguments)

    def open(self, running: Session, play: Play) -> None:
        with ExitStack() as stack:
            stack.callback(plain_tools.end)
            built = self.built
            if built is None:
                made = self._call_factory(running)
                if inspect.isawaitable(made) or isinstance(made, AbstractAsyncContextManager):
                    return asyncio.run(self._open_async(made, running, play))
                built = Built(stack.enter_context(made) if _needs_opening(made) else made)
            self.last_built = built if self.built is None else None
            driver = built.driver(running, self._manifest)
            return asyncio.run(play(driver)) if driver.is_async else _run_to_its_end(play(driver))

    async def _open_async(self, made: Any, running: Session, play: Play) -> None:
        async with AsyncExitStack() as stack:
            made = await made if inspect.isawaitable(made) else made
            self.last_built = Built(await stack.enter_async_context(made) if _needs_opening(made) else made)
            await play(self.last_built.driver(running, self._manifest, in_loop=True))


def _run_to_its_end(coroutine: Coroutine[Any, Any, None]) -> None:
    """A sync agent's conversation never waits, so it needs no event loop, and the agent may start its own."""
    try:
        coroutine.send(None)
    except StopIteration:
        return
    coroutine.close()
    raise CannotLoad("it returned something to await, but is not declared with async def")


def _required(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [
        each.name
        for each in parameters
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def _is_factory(found: Any) -> bool:
    if (hasattr(found, "invoke") and not isinstance(found, type)) or isinstance(found, BaseTool) or not callable(found):
        return False
    required = _required(found)
    if len(required) > 1 and not _FACTORY_PARAMETERS.issuperset(required):
        hint = "A factory may take model, config, checkpointer and store. A plain function takes the user's text."
        raise CannotLoad(f"it needs arguments that specrunner cannot give: {listed(required)}", hint)
    return _FACTORY_PARAMETERS.issuperset(required)


def _takes_config(factory: Any) -> bool:
    """An optional `config` of the team's own type is not LangChain's."""
    config = inspect.signature(factory).parameters.get("config")
    return config is not None and (
        config.default is config.empty
        or config.annotation is config.empty
        or "RunnableConfig" in str(config.annotation)
        or "dict" in str(config.annotation).lower()
    )


def _is_opened_for_each_test(factory: Any) -> bool:
    return _takes_config(factory) or inspect.iscoroutinefunction(factory)


def _needs_opening(made: Any) -> bool:
    return isinstance(made, AbstractContextManager | AbstractAsyncContextManager) and not hasattr(made, "invoke")
