"""Graphs that LangGraph's server runs."""

from __future__ import annotations

import threading
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config, get_store
from langgraph.graph import MessagesState, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

if TYPE_CHECKING:
    from langgraph_sdk.runtime import ServerRuntime


class State(MessagesState):
    kept: object


@dataclass
class Context:
    city: str = "nowhere"


class SyncOnly(AgentMiddleware):
    def wrap_model_call(self, request, handler):
        return handler(request)


def running(node, **options):
    return StateGraph(State, **options).add_node("work", node).set_entry_point("work")


def saying(what, **options):
    return running(lambda state: {"messages": [("ai", str(what(state)))]}, **options)


def counting():
    return saying(lambda state: len(state["messages"]))


def read_ids(state, config):
    names = ("thread_id", "assistant_id", "graph_id")
    return {"kept": [[config[part][name] for name in names] for part in ("configurable", "metadata")]}


async def without_await(state):
    get_store().get(("notes",), "a")


async def embed(texts):
    return [[1, "sweet" in each or "sugar" in each] for each in texts]


async def search(state):
    return {"kept": (await get_store().asearch(("notes",), query="sugar"))[0].key}


counts, original, unlisted = (counting().compile() for _ in range(3))
own = counting().compile(checkpointer=InMemorySaver())
ids = running(read_ids).compile()
of_context = saying(
    lambda state: f"{get_runtime().context.city} {get_config()['configurable'].get('city')}", context_schema=Context
)
sync_middleware = create_agent("openai:gpt-4o", middleware=[SyncOnly()])
holds_an_object = running(lambda state: {"kept": SyncOnly()})
holds_a_lock = running(lambda state: {"kept": threading.Lock()})
forgets_await = running(without_await)
searches = running(search)
asks = running(lambda state: {"kept": interrupt("Sure?")})
events = []


def no_arguments():
    assert get_config()["configurable"]["graph_id"] == "no_arguments"
    return counting()


async def any_name(settings=None):
    assert settings["configurable"]["graph_id"] == "any_name"
    return counting().compile()


@asynccontextmanager
async def opened(server: ServerRuntime[Context]):
    assert server.execution_runtime.context == {}
    yield counting().compile(checkpointer=False)


def both(runtime: ServerRuntime, settings):
    assert runtime.access_context == "threads.create_run" and settings["configurable"]["thread_id"]
    return counting()


@contextmanager
def each_turn():
    events.append("open")
    yield saying(lambda state: " ".join(events))
    events.append("close")


async def signed_in(runtime: ServerRuntime):
    item = await runtime.store.aget(("users",), runtime.ensure_user().identity)
    return saying(lambda state: f"{item.value['name']} in {runtime.execution_runtime.context['city']}")


def takes_memory(checkpointer, store):
    return counting().compile(checkpointer=checkpointer, store=store)


def gives_no_graph():
    return "a graph"
