"""The graphs that run inside an agent which is no graph itself."""

import asyncio
import functools
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.store.memory import InMemoryStore

from specrunner.adapters import wrapping
from specrunner.adapters.base import Memory, Mismatch, TurnResult, without_a_loop
from specrunner.adapters.langchain import pauses, routes, stand_ins, versions
from specrunner.adapters.langchain.context import with_context
from specrunner.adapters.langchain.memory import GraphMemory
from specrunner.adapters.langchain.messages import as_messages, messages_key, to_messages
from specrunner.adapters.memory import first_use_of_store, lacking
from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, shorten
from specrunner.signals import Signal
from specrunner.spec.settings import RunConfig
from specrunner.transcript import Pause
from specrunner.tree import KEY, KeyPath

_node_names = functools.lru_cache(64)(routes.node_names)


def stream(original: Any, graph: Any, /, input: Any, config: Any = None, **options: Any) -> Any:
    """Every way to run a graph ends in `stream` or `astream`."""
    versions.note_named(graph)
    if (driver := wrapping.current()) and not hooks.is_in_a_step():
        try:
            config, options = _graphs_of(driver).begin(graph, config, options, original.__name__ == "astream")
        except Mismatch as mismatch:
            driver.mismatch = driver.mismatch or mismatch
            raise
    return original(graph, input, config, **options)


def note_held(graph: Any) -> None:
    if driver := wrapping.current():
        _graphs_of(driver).held.append(graph)


def _graphs_of(driver: wrapping.WrappingDriver) -> "_Graphs":
    if not isinstance(driver.inner, _Graphs):
        driver.inner = _Graphs(driver)
    return driver.inner


@dataclass
class _Run:
    """One run of an outermost graph, as the agent started it."""

    graph: Any
    config: Any
    context: Any
    is_async: bool
    values: dict[str, Any] | None = None
    """None until it has ended."""
    pauses: list[Pause] = field(default_factory=list)

    @property
    def conversation(self) -> object:
        """Equal for the runs that go on from one another."""
        thread = self.config.get("configurable", {}).get("thread_id")
        return (id(self.graph.checkpointer), thread) if self.graph.checkpointer else id(self)

    @property
    def messages(self) -> list[BaseMessage]:
        return as_messages((self.values or {}).get(messages_key(self.graph)))


class _Graphs:
    """All their runs in one test."""

    def __init__(self, driver: wrapping.WrappingDriver) -> None:
        self._driver, self._plan = driver, driver.plan
        self._runs: list[_Run] = []
        """Of the turn in progress."""
        self._last: dict[str, list[_Run]] = {}
        """By thread: the last run of each conversation, in the latest turn that had any."""
        self._nodes: dict[str, None] = {}
        self.held: list[Any] = []
        """The graphs that the agent is known to have before it runs."""
        self._ran_with_a_store: set[bool] = set()
        self._stores: dict[int, tuple[Any, GraphMemory]] = {}
        self._before_resume: _Run | None = None
        pauses.on_leaving(self._end)

    def begin_turn(self) -> None:
        """The agent may use a graph's store before it runs the graph, or without running it."""
        stores = {id(graph.store): graph.store for graph in self.held if graph.store is not None}
        if len(stores) == 1:
            self._add_store(*stores.values())

    def end_turn(self) -> None:
        if self._ran_with_a_store == {False} and (at := first_use_of_store(self._plan)):
            raise lacking("store", "the test uses a store", at)

    def begin(self, graph: Any, config: Any, options: dict[str, Any], is_async: bool) -> tuple[Any, dict[str, Any]]:
        self._runs.append(_Run(graph, config := dict(config or {}), options.get("context"), is_async))
        self._nodes |= dict.fromkeys(_node_names(graph))
        self._ran_with_a_store.add(graph.store is not None)
        self._add_store(graph.store)
        bound = (graph.config or {}).get("configurable", {})
        if self._plan.config:
            config = _with_config(config, bound, self._plan.config)
        if not (given := self._plan.context):
            return config, options
        own = options.get("context")
        if own is not None and not isinstance(own, dict):
            _refuse_other_values({key: getattr(own, key, None) for key in given}, settle(given), ("context",))
            return config, options
        _refuse_other_values({**bound, **config.get("configurable", {}), **(own or {})}, settle(given), ("context",))
        config, more = with_context(graph, given, config, self._driver.parts, own or {})
        return config, options | more

    def _add_store(self, store: Any) -> None:
        """One that is not in memory stays real, unless the test has a use for it."""
        if store is None or id(store) in self._stores:
            return
        if not (isinstance(store, InMemoryStore) or first_use_of_store(self._plan)):
            return
        self._stores[id(store)] = store, (memory := GraphMemory(self._plan, True, stand_ins.for_store(store)))
        if len(self._stores) == 1:
            without_a_loop(memory.fill(is_async=False))
        elif self._plan.store:
            cause = "the agent has several stores, so it is not clear which is to have these items"
            raise Mismatch(cause, ("store", KEY), "Name the graph itself as the agent.")

    def _end(self, loop: Any, snapshot: Any) -> None:
        for run in reversed(self._runs):
            if run.values is None and run.graph.nodes is loop.nodes:
                values, shown = pauses.values_of(loop), run.graph.stream_channels_list
                run.values = {key: values[key] for key in shown if key in values}
                run.pauses = pauses.all_in(snapshot) if snapshot else []
                return

    def can_resume(self, thread: str) -> bool:
        return sum(bool(run.pauses) for run in self._last.get(thread, ())) == 1

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        """Straight at the graph, as the agent's own code ran it."""
        self._before_resume = run = next(each for each in self._last[thread] if each.pauses)
        if not run.graph.checkpointer:
            raise lacking("checkpointer", "this turn resumes a pause", ("turns", KEY))
        given = versions.resume_with(answers), run.config
        options = {} if run.context is None else {"context": run.context}
        if not run.is_async:
            run.graph.invoke(*given, **options)
        elif self._driver.is_async:
            await run.graph.ainvoke(*given, **options)
        else:
            asyncio.run(run.graph.ainvoke(*given, **options))

    def result(self, thread: str) -> TurnResult:
        ran, self._runs, before, self._before_resume = self._runs, [], self._before_resume, None
        known = {each.id for run in self._last.get(thread, ()) for each in run.messages} if ran else set()
        if ran:
            self._last[thread] = list({run.conversation: run for run in ran}.values())
        last = self._last.get(thread, [])
        nodes = tuple(self._nodes or dict.fromkeys(name for graph in self.held for name in _node_names(graph)))
        shown = {
            Signal.NODES: bool(nodes),
            Signal.PAUSES: bool(nodes) and all(run.values is not None for run in last),
            Signal.STATE: len(last) == 1 and last[0].values is not None,
            Signal.STORE: len(self._stores) == 1,
        }
        has_one_meaning = ran and (before or len(last) == 1)
        added = [each for each in ran[-1].messages if each.id not in known] if has_one_meaning else []
        return TurnResult(
            to_messages(added),
            pauses=tuple(pause for run in last for pause in run.pauses),
            observed=frozenset(filter(shown.get, shown)),
            nodes=nodes,
        )

    def memory(self, thread: str) -> Memory:
        last, stores = self._last.get(thread, []), [memory for _, memory in self._stores.values()]
        items = stores[0].items() if len(stores) == 1 else ()
        if len(last) != 1 or (values := last[0].values) is None:
            return Memory(None, items)
        if isinstance(keys := last[0].graph.stream_channels_asis, str):
            return Memory(to_data(values.get(keys)), items)
        return Memory(to_data(values), items, tuple(keys))


def _with_config(own: dict[str, Any], bound: dict[str, Any], given: RunConfig) -> dict[str, Any]:
    """`own` is what the agent's code passes, and `bound` the configurable values that it has fixed on the graph."""
    wanted = {key: each for key, each in settle(given.configurable).items() if key != "thread_id"}
    limit = {"recursion_limit": given.recursion_limit} if given.recursion_limit else {}
    configurable, metadata = own.get("configurable", {}), own.get("metadata") or {}
    _refuse_other_values(bound | configurable, wanted, ("config", "configurable"))
    _refuse_other_values(metadata, settle(given.metadata), ("config", "metadata"))
    _refuse_other_values(own, limit, ("config",))
    tags = [*(own.get("tags") or ()), *given.tags]
    return (
        own
        | limit
        | {"configurable": configurable | wanted, "metadata": metadata | settle(given.metadata), "tags": tags}
    )


def _refuse_other_values(own: dict[str, Any], wanted: dict[str, Any], at: KeyPath) -> None:
    for key in own.keys() & wanted.keys():
        if to_data(own[key]) != wanted[key]:
            cause = f"the agent's own code gives its graph {key}: {shorten(as_json(to_data(own[key])), 200)}"
            raise Mismatch(
                cause, (*at, key), "Leave this key out, and give the value in the way that the agent takes it."
            )
