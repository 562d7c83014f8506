"""Drives a LangGraph graph through a test's turns, on a fresh checkpointer and store."""

import copy
import dataclasses
import inspect
import typing
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from specrunner.adapters.langchain.messages import as_messages, from_input, to_message
from specrunner.adapters.langchain.offline import embed
from specrunner.adapters.langchain.runnable_driver import read_output, run_config
from specrunner.harness.plain_data import to_data
from specrunner.harness.session import Session
from specrunner.matchers.values import settle
from specrunner.phrasing import listed, suggestion
from specrunner.result import Finding
from specrunner.transcript import Message, Pause, StoredItem
from specrunner.tree import KEY, KeyPath


class GraphShape:
    """What stays the same from test to test."""

    def __init__(self, graph: Pregel[Any, Any, Any, Any]) -> None:
        builder = getattr(graph, "builder", None)
        self.input_keys: list[str] | None = list(builder.schemas[builder.input_schema]) if builder else None
        self.has_state = self.input_keys not in (None, ["__root__"])
        reducers = {
            name: getattr(getattr(each, "operator", None), "__name__", "") for name, each in graph.channels.items()
        }
        conversations = [name for name, reducer in reducers.items() if "add_messages" in reducer]
        self.messages_key = conversations[0] if conversations and "messages" not in graph.channels else "messages"
        graphs = [
            ("", graph),
            *((f"{name.replace('|', '/')}/", each) for name, each in graph.get_subgraphs(recurse=True)),
        ]
        self.nodes = tuple(
            prefix + name for prefix, each in graphs for name in getattr(each, "nodes", ()) if not name.startswith("__")
        )
        self.has_breakpoints = any(
            getattr(each, f"interrupt_{when}_nodes", None) for _, each in graphs for when in ("before", "after")
        )


class _Lenient(JsonPlusSerializer):
    """A graph that had no checkpointer may hold what cannot be saved, such as a client. That is kept as it is."""

    def dumps_typed(self, obj: Any) -> tuple[str, Any]:
        try:
            return super().dumps_typed(obj)
        except TypeError:
            return "kept", copy.copy(obj) if type(obj) in (dict, list) else obj

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        return data[1] if data[0] == "kept" else super().loads_typed(data)


class GraphDriver:
    def __init__(
        self, graph: Any, shape: GraphShape, is_async: bool, manifest: dict[str, Any], running: Session
    ) -> None:
        plan = running.plan
        self.is_async, self._shape, self._running = is_async, shape, running
        self._graph = copy.copy(graph)
        self._graph.cache = None
        self._graph.store = _store_for(graph, manifest)
        for item in plan.store:
            self._graph.store.put(tuple(item.namespace), item.key, settle(item.value))
        has_own = isinstance(graph.checkpointer, BaseCheckpointSaver)
        remembers = has_own or shape.has_breakpoints or plan.turns or plan.user or plan.checks("interrupt")
        self._graph.checkpointer = (
            InMemorySaver(serde=graph.checkpointer.serde if has_own else _Lenient()) if remembers else None
        )
        self._context = self._make_context()
        self._reads_state = plan.checks("state") or plan.checks("python") or plan.checks("judge")
        self._reads_store = plan.checks("store") or plan.checks("python")
        self._states: dict[str, Any] = {}
        self._known: dict[str, dict[Any, Message]] = {}
        self._was_resumed = self._has_structured = False
        self._given: list[BaseMessage] = []
        self._interrupts: dict[str, Any] | None = None

    def _make_context(self) -> Any:
        schema, given = self._graph.context_schema, self._running.plan.context
        if not isinstance(schema, type):
            return settle(given)
        keys = _keys_of(schema)
        self._refuse_unknown(given or {}, keys, "context", ("context",))
        if not (dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")):
            return settle(given or {})
        try:
            return schema(**settle(given or {}))
        except Exception as error:
            if given is None:
                return None
            self._running.log.stop(Finding(f"the graph does not take this context: {error}", ("context", KEY)), "error")

    def _refuse_unknown(self, given: dict[str, Any], keys: list[str], what: str, at: KeyPath) -> None:
        """LangGraph drops a key that it does not know without a word."""
        for key in given if keys else ():
            if key not in keys:
                finding = Finding(
                    f"the graph's {what} has no key {key}", (*at, key, KEY), hint=suggestion(key, keys, "Its keys")
                )
                self._running.log.stop(finding, "error")

    async def say(self, given: Any, thread: str, at: KeyPath) -> None:
        shape, self._was_resumed = self._shape, False
        self._given, self._interrupts = [] if isinstance(given, dict) else from_input(given), None
        if isinstance(given, dict):
            self._refuse_unknown(given, shape.input_keys or [] if shape.has_state else [], "input", at)
            value = settle(given)
        elif not shape.has_state:
            value = self._input_without_state(given)
        elif shape.messages_key in (shape.input_keys or ()):
            value = {shape.messages_key: self._given}
        else:
            hint = f"Give input as a mapping. Its keys: {listed(shape.input_keys or ())}."
            self._running.log.stop(Finding("this graph takes no messages", at, hint=hint), "error")
        await self._run(value, thread)

    def _input_without_state(self, given: Any) -> Any:
        """A graph of the functional API says what it takes by the type of its first parameter."""
        bound = next(iter(self._graph.nodes.values())).bound
        function = getattr(bound, "func", None) or getattr(bound, "afunc", None)
        first = (
            next(iter(inspect.signature(function).parameters.values()), None)
            if function and not self._shape.input_keys
            else None
        )
        takes = first.annotation if first else list
        if takes in (str, "str") and isinstance(given, str):
            return str(given)
        is_mapping = (
            typing.is_typeddict(takes) or "dict" in str(takes).lower().partition("[")[0] or hasattr(takes, "__total__")
        )
        return {"messages": self._given} if is_mapping else self._given

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        self._given, self._interrupts, self._was_resumed = [], None, True
        await self._run(Command(resume=answers) if answers else None, thread)

    async def _run(self, value: Any, thread: str) -> None:
        graph, plan, self._has_structured = self._graph, self._running.plan, False
        options = {
            "context": self._context,
            "stream_mode": ["values", "updates", *(["messages"] if plan.stream else [])],
        }
        if self._shape.has_state:
            # An output schema would hide the rest of the state, the messages too.
            options["output_keys"] = graph.stream_channels_asis
        config = run_config(self._running, thread)
        if self.is_async:
            async for mode, payload in graph.astream(value, config, **options):
                self._take(mode, payload, thread)
        else:
            for mode, payload in graph.stream(value, config, **options):
                self._take(mode, payload, thread)

    def _take(self, mode: str, payload: Any, thread: str) -> None:
        if isinstance(payload, dict) and "__interrupt__" in payload:
            self._interrupts = (self._interrupts or {}) | {each.id: each.value for each in payload["__interrupt__"]}
            payload = {key: value for key, value in payload.items() if key != "__interrupt__"} or self._states.get(
                thread
            )
        if mode == "updates" and self._shape.has_state and isinstance(payload, dict):
            updates = (each for value in payload.values() for each in (value if type(value) is list else [value]))
            self._has_structured |= any(isinstance(each, dict) and "structured_response" in each for each in updates)
        if mode == "values":
            self._states[thread] = payload

    def observe(self, thread: str) -> dict[str, Any]:
        state, shape = self._states.get(thread), self._shape
        if shape.has_state:
            state = state or {}
            messages = as_messages(state.get(shape.messages_key))
            # The state keeps an earlier turn's.
            structured = state.get("structured_response") if self._has_structured else None
        else:
            messages, structured = read_output(state, self._given)
        pauses: list[Pause] = []
        if self._interrupts is not None:
            pauses = [Pause(to_data(value), None, key) for key, value in self._interrupts.items()] or [Pause()]
            if self._graph.checkpointer:
                snapshot = self._graph.get_state(run_config(self._running, thread), subgraphs=True)
                pauses = _pauses_in(snapshot, set(self._interrupts)) or pauses
                messages = _with_paused_subgraphs(messages, snapshot, shape.messages_key)
        return {
            **self._changes(messages, thread),
            "structured": to_data(structured),
            "state": to_data(state) if self._reads_state else None,
            "store": _items_in(self._graph.store) if self._reads_store else (),
            "pauses": tuple(pauses),
            "known_nodes": shape.nodes,
            "known_keys": tuple(self._graph.stream_channels_list) if self._reads_state and shape.has_state else (),
        }

    def _changes(self, messages: list[BaseMessage], thread: str) -> dict[str, Any]:
        known = self._known.setdefault(thread, {})
        # Without a reducer, a state holds only this turn's messages, however like the last turn's they are.
        if messages and any(messages[0] is each for each in self._given):
            known.clear()
        added, revised = [], {}
        for index, each in enumerate(messages):
            key = each.id or (index, each.type, str(each.content))
            if key not in known:
                added.append(known.setdefault(key, to_message(each)))
            elif self._was_resumed:
                # A person may have edited a draft at the pause.
                revised[id(known[key])] = to_message(each)
        return {"messages": tuple(added), "revised": revised}


def _keys_of(schema: type) -> list[str]:
    if hasattr(schema, "model_fields"):
        is_open = getattr(schema, "model_config", {}).get("extra") == "allow"
        return (
            [] if is_open else [key for name, each in schema.model_fields.items() for key in {name, each.alias or name}]
        )
    return [key for base in schema.__mro__ for key in getattr(base, "__annotations__", ())]


def _store_for(graph: Any, manifest: dict[str, Any]) -> InMemoryStore:
    # The agent's own code may hold this very store, and have filled it when it was imported.
    if isinstance(graph.store, InMemoryStore):
        return graph.store
    index = (manifest.get("store") or {}).get("index")
    if not index:
        return InMemoryStore()
    size = index.get("dims", 1536)
    return InMemoryStore(
        index={
            "dims": size,
            "embed": lambda texts: [embed(each, size) for each in texts],
            "fields": index.get("fields"),
        }
    )


def _items_in(store: InMemoryStore) -> tuple[StoredItem, ...]:
    found = store.search((), limit=1_000_000)
    return tuple(StoredItem(item.namespace, item.key, to_data(item.value)) for item in found)


def _pauses_in(snapshot: Any, open_ids: set[str]) -> list[Pause]:
    pauses = []
    for task in snapshot.tasks:
        inner = _pauses_in(task.state, open_ids) if hasattr(task.state, "tasks") else []
        asking = [Pause(to_data(each.value), task.name, each.id) for each in task.interrupts if each.id in open_ids]
        pauses += inner or asking or ([] if open_ids or task.name not in snapshot.next else [Pause(before=task.name)])
    return pauses


def _with_paused_subgraphs(messages: list[BaseMessage], snapshot: Any, key: str) -> list[BaseMessage]:
    """A subgraph that shares the conversation hands its messages up only when it ends."""
    for task in snapshot.tasks:
        if hasattr(task.state, "tasks") and isinstance(task.state.values, dict):
            inner, have = as_messages(task.state.values.get(key)), {each.id for each in messages}
            if not messages or any(each.id in have for each in inner):
                messages = _with_paused_subgraphs(
                    [*messages, *(each for each in inner if each.id not in have)], task.state, key
                )
    return messages
