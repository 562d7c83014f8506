"""Graphs with a memory of their own, or with none."""

import sqlite3
import threading

from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.config import get_store
from langgraph.graph import MessagesState, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.types import CachePolicy


class State(MessagesState):
    kept: object


def saying(what, **options):
    def say(state, config):
        return {"messages": [("ai", str(what(state, config)))]}

    return StateGraph(State).add_node(say, **options).set_entry_point("say")


def keeping(make):
    return StateGraph(State).add_node("keep", lambda state: {"kept": make()}).set_entry_point("keep")


def length(state, config):
    return len(state["messages"])


async def waits(state):
    return {"messages": [("ai", str(len(state["messages"])))]}


def database(*args, **kwargs):
    raise sqlite3.OperationalError("the real database was used")


async def async_database(*args, **kwargs):
    database()


class SyncSaver(BaseCheckpointSaver):
    get_tuple = put = put_writes = list = database


class AsyncSaver(BaseCheckpointSaver):
    aget_tuple = aput = aput_writes = alist = async_database


class Store(BaseStore):
    supports_ttl = True
    batch = get = database

    def __init__(self):
        self.index_config = {
            "dims": 2,
            "embed": lambda texts: [[1, "sweet" in each] for each in texts],
            "fields": "text",
        }

    async def abatch(self, ops):
        raise NotImplementedError("this store is sync only")


class Plain:
    pass


def thread_of(config):
    return {"configurable": {"thread_id": config["configurable"]["thread_id"]}}


def first_message(graph, config):
    saved = graph.get_state(thread_of(config)).values.get("messages")
    return saved[0].content if saved else "nothing"


def finds(state, config):
    store.put(("notes",), "new", {"text": "salt", "other": "sweet"}, ttl=5)
    return get_store().search(("notes",), query="sweet")[0].key, store.get(("notes",), "new").value["text"]


async def finds_async(state):
    await get_store().aget(("notes",), "new")


builder = saying(length)
dropped = builder.compile()
in_memory = builder.compile(checkpointer=InMemorySaver())
sync_only = builder.compile(checkpointer=(saver := SyncSaver()))
async_only = builder.compile(checkpointer=AsyncSaver())
async_on_sync = StateGraph(State).add_node(waits).set_entry_point("waits").compile(checkpointer=SyncSaver())
reads_own = saying(lambda state, config: first_message(reads_own, config)).compile(checkpointer=SyncSaver())
reads_given = saying(lambda state, config: first_message(reads_given, config)).compile()
reads_saver = saying(lambda state, config: any(saver.list(thread_of(config)))).compile(checkpointer=saver)
holds_a_lock = keeping(threading.Lock).compile()
strict = keeping(Plain).compile(checkpointer=SyncSaver())
pickling = keeping(Plain).compile(checkpointer=SyncSaver(serde=JsonPlusSerializer(pickle_fallback=True)))
indexed = saying(finds).compile(store=(store := Store()))
async_on_sync_store = StateGraph(State).add_node(finds_async).set_entry_point("finds_async").compile(store=store)
store_alone = builder.compile(store=InMemoryStore())
needs_store = saying(lambda state, config: get_store().get(("notes",), "new")).compile()
looks = saying(lambda state, config: (get_store(), config["configurable"].get("__pregel_checkpointer"))).compile()
cached = (
    StateGraph(State)
    .add_node(
        "work",
        lambda state: {"kept": state["messages"][0].content},
        cache_policy=CachePolicy(key_func=lambda state: "same"),
    )
    .set_entry_point("work")
    .compile(cache=InMemoryCache())
)


def factory(checkpointer=None):
    return builder.compile(checkpointer=checkpointer)


def plain_factory():
    return builder.compile()


def wrapper(text):
    config = {"configurable": {"thread_id": "1"}}
    sync_only.invoke({"messages": [text]}, config)
    return sync_only.get_state(config).values["messages"][-1].content
