"""Runs a graph of a langgraph.json as LangGraph's server does."""

import asyncio
import copy
import inspect
import threading
import typing
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    suppress,
)
from typing import Any

from langchain_core.runnables.config import ensure_config, var_child_runnable_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.langchain import stand_ins, versions
from specrunner.adapters.langchain.context import keys_of
from specrunner.adapters.langchain.memory import GraphMemory, index_of
from specrunner.adapters.run_config import run_config
from specrunner.harness.manifest import value_at
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.spec.test import Plan

# The server makes the id of a graph's default assistant from this and the graph's name.
_NAMESPACE = uuid.UUID("6ba7b821-9dad-11d1-80b4-00c04fd430c8")
_NOT_SERVED = "If LangGraph's server does not run this agent, add memory: own."


class Server:
    """The server, for the length of one test. It must be made in the thread of the test's event loop."""

    def __init__(self, project: Project, plan: Plan, test_name: str, factory: Any = None) -> None:
        self._graph_id, self._plan, self._test_name, self._factory = project.graph_id, plan, test_name, factory
        pickles = value_at(project.manifest, "checkpointer.serde.pickle_fallback") is not False
        self._saver = InMemorySaver(serde=versions.serializer(pickles))
        self._store = _AsyncStore(index_of(project))
        self.memory = GraphMemory(plan, True, self._store)
        self._opened = AsyncExitStack()
        self._runs = 0

    @asynccontextmanager
    async def first_graph(self) -> AsyncIterator[Any]:
        """It is built ahead of its run, as a test must know its agent before the first turn."""
        thread = self._plan.turns[0].thread if self._plan.turns else None
        async with self._opened:
            yield await self._build(self._config(thread or "main"))

    @asynccontextmanager
    async def run(self, first: Any, thread: str) -> AsyncIterator[tuple[Any, Any]]:
        """The graph and the config of one run. A factory is called for each, and left when it ends."""
        config, is_first = self._config(thread), self._runs == 0
        self._runs += 1
        await self.memory.fill(True)
        async with self._opened:
            graph = first if is_first or not self._factory else await self._build(config)
            stand_ins.for_graph(graph)
            # On the server, the agent's own variable never gets the checkpointer or the store. The graph's own
            # copy method changes the original's channels, which would cost a new worker for each test.
            graph = copy.copy(graph)
            graph.checkpointer, graph.store = self._saver, self._store
            graph.name = self._graph_id if graph.name == "LangGraph" else graph.name
            yield graph, config

    def context(self, graph: Any = None) -> dict[str, Any] | None:
        """The test's context, over those of its configurable values that the graph's context has keys for."""
        if not versions.HAS_CONTEXT:
            return self._plan.context
        keys = keys_of(versions.context_schema(graph)) if graph else ()
        configurable = self._plan.config.configurable if self._plan.config else {}
        taken = {key: value for key, value in configurable.items() if not keys or key in keys}
        return taken | (self._plan.context or {}) if taken else self._plan.context

    def _config(self, thread: str) -> Any:
        config = run_config(self._plan, self._test_name, thread)
        given = settle(self._plan.context or {}) | config["configurable"]
        user = given.get("langgraph_auth_user")
        user = _User(user if isinstance(user, dict) else {"identity": user}) if user else None
        identity = user.identity if user else ""
        ids = {
            "graph_id": self._graph_id,
            "assistant_id": given.get("assistant_id") or str(uuid.uuid5(_NAMESPACE, self._graph_id)),
            "thread_id": _as_uuid(str(given["thread_id"])),
            "run_id": _as_uuid(f"run {self._runs}"),
        }
        of_user = {
            "user_id": identity,
            "langgraph_auth_user_id": identity,
            "langgraph_auth_permissions": user.permissions if user else [],
        }
        config["configurable"] = of_user | given | ids | {"langgraph_auth_user": user}
        config["metadata"] = {"created_by": "system", **config.get("metadata", {}), **ids}
        return config

    async def _build(self, config: Any) -> Any:
        await self.memory.fill(True)
        config = ensure_config(config)
        config["configurable"] |= versions.as_in_a_run(self._store, self._saver)
        arguments = {
            name: self._runtime(config) if is_runtime else config for name, is_runtime in _takes(self._factory)
        }
        # So that get_config and get_store work in the factory.
        token = var_child_runnable_config.set(config)
        try:
            made = self._factory(**arguments)
            if isinstance(made, AbstractAsyncContextManager):
                made = await self._opened.enter_async_context(made)
            elif isinstance(made, AbstractContextManager):
                made = self._opened.enter_context(made)
            elif inspect.isawaitable(made):
                made = await made
        finally:
            var_child_runnable_config.reset(token)
        if not isinstance(made, StateGraph | Pregel):
            cause = f"a factory in langgraph.json must give a graph, and this one gave a {type(made).__name__}"
            raise CannotLoad(cause, _NOT_SERVED)
        return made.compile() if isinstance(made, StateGraph) else made

    def _runtime(self, config: Any) -> Any:
        from langgraph_sdk.runtime import _ExecutionRuntime

        context = settle(self.context() or {})
        user = config["configurable"]["langgraph_auth_user"]
        return _ExecutionRuntime(access_context="threads.create_run", user=user, store=self._store, context=context)


class _AsyncStore(InMemoryStore):
    """The server's store, which async code may not call without await."""

    supports_ttl = True

    def __init__(self, index: Any) -> None:
        super().__init__(index=index)
        self._thread = threading.current_thread()

    def batch(self, ops: Iterable[Any]) -> list[Any]:
        if threading.current_thread() is self._thread:
            raise asyncio.InvalidStateError(
                "LangGraph's server does not let async code call the store without await. "
                "The agent must use aget, aput, asearch or adelete there."
            )
        return super().batch(ops)


class _User(dict[str, Any]):
    """The signed-in user, whose fields can be read as keys and as attributes."""

    def __init__(self, given: dict[str, Any]) -> None:
        name = given.get("identity", "")
        super().__init__({"identity": name, "display_name": name, "is_authenticated": True, "permissions": []} | given)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the user has no {name}")
        return self[name]


def _takes(factory: Any) -> Iterable[tuple[str, bool]]:
    """Each parameter, and whether it gets the runtime and not the config. The server goes by types, not by names."""
    types = {name: each.annotation for name, each in inspect.signature(factory).parameters.items()}
    with suppress(Exception):
        types |= {name: each for name, each in typing.get_type_hints(factory).items() if name in types}
    takes = {name: "ServerRuntime" in str(each) or "_ExecutionRuntime" in str(each) for name, each in types.items()}
    if len(set(takes.values())) < len(takes):
        cause = f"LangGraph's server cannot call a factory that takes {listed(takes)}"
        raise CannotLoad(
            cause, f"It may take the config, a parameter of the type ServerRuntime, or both. {_NOT_SERVED}"
        )
    return takes.items()


def _as_uuid(name: str) -> str:
    try:
        return str(uuid.UUID(name))
    except ValueError:
        return str(uuid.uuid5(_NAMESPACE, f"specrunner {name}"))
