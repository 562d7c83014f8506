"""A graph's checkpoints and its store."""

import copy
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.langchain.messages import as_messages
from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data
from specrunner.transcript import Pause, StoredItem


class LenientSerializer(JsonPlusSerializer):
    """A serializer that keeps what it cannot save, such as a client, which a graph with no checkpointer may hold."""

    def dumps_typed(self, obj: Any) -> tuple[str, Any]:
        try:
            return super().dumps_typed(obj)
        except TypeError:
            return "kept", copy.copy(obj) if type(obj) in (dict, list) else obj

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        return data[1] if data[0] == "kept" else super().loads_typed(data)


def store_for(graph: Any, manifest: dict[str, Any]) -> InMemoryStore:
    # The agent's own code may hold this very store, and have filled it when it was imported.
    if isinstance(graph.store, InMemoryStore):
        return graph.store
    index = (manifest.get("store") or {}).get("index")
    if not index:
        return InMemoryStore()
    size = index.get("dims", 1536)

    def embed(texts: Sequence[str]) -> list[list[float]]:
        return [hooks.made_up_vector(each, size) for each in texts]

    return InMemoryStore(index={"dims": size, "embed": embed, "fields": index.get("fields")})


def items_in(store: InMemoryStore) -> tuple[StoredItem, ...]:
    found = store.search((), limit=1_000_000)
    return tuple(StoredItem(item.namespace, item.key, to_data(item.value)) for item in found)


def pauses_in(snapshot: Any, open_ids: set[str]) -> list[Pause]:
    pauses = []
    for task in snapshot.tasks:
        inner = pauses_in(task.state, open_ids) if hasattr(task.state, "tasks") else []
        asking = [Pause(to_data(each.value), task.name, each.id) for each in task.interrupts if each.id in open_ids]
        pauses += inner or asking or ([] if open_ids or task.name not in snapshot.next else [Pause(before=task.name)])
    return pauses


def with_paused_subgraphs(messages: list[BaseMessage], snapshot: Any, key: str) -> list[BaseMessage]:
    """A subgraph that shares the conversation hands its messages up only when it ends."""
    for task in snapshot.tasks:
        if hasattr(task.state, "tasks") and isinstance(task.state.values, dict):
            inner, have = as_messages(task.state.values.get(key)), {each.id for each in messages}
            if not messages or any(each.id in have for each in inner):
                messages = with_paused_subgraphs(
                    [*messages, *(each for each in inner if each.id not in have)], task.state, key
                )
    return messages
