"""Graphs inside other code, written as on LangGraph 0.3 so that every version runs them."""

import asyncio
import warnings
from typing import TypedDict

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import END, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt


class State(MessagesState):
    paid: bool


class Settings(TypedDict):
    user: str


def greet(state, config, store):
    user = config["configurable"].get("user", "nobody")
    known = store and store.get(("names",), user)
    if store:
        store.put(("seen",), user, {"text": state["messages"][-1].content})
    return {"messages": [AIMessage(f"Hello {known.value['name'] if known else user}")]}


def pay(state):
    is_approved = interrupt({"amount": 5})
    return {"paid": is_approved, "messages": [AIMessage("Paid" if is_approved else "Not paid")]}


def build(**memory):
    with warnings.catch_warnings(action="ignore"):
        builder = StateGraph(State, config_schema=Settings)
    builder.add_node("greet", lambda state, config: greet(state, config, memory.get("store")))
    builder.add_node(pay).set_entry_point("greet")
    builder.add_conditional_edges("greet", lambda state: "pay" if "pay" in state["messages"][-2].content else END)
    return builder.compile(**memory)


store = InMemoryStore()
graph, forgetful = build(checkpointer=MemorySaver(), store=store), build()


def run(text, thread_id, graph=graph, **settings):
    config = {"configurable": {"thread_id": thread_id, **settings}}
    return graph.invoke({"messages": [("user", text)]}, config)["messages"][-1].content


def as_admin(text):
    return run(text, "1", user="admin")


def without_memory(text):
    return run(text, "1", forgetful)


def twice(text):
    return run(text, "1") + run(text, "2")


def looks_first(text):
    return run(text, "1") if store.get(("names",), "u1") else "Sign up first"


def summary(text):
    return {"answer": run(text, "1"), "length": len(text)}


def in_its_own_loop(text):
    config = {"configurable": {"thread_id": "1"}}
    return asyncio.run(graph.ainvoke({"messages": [("user", text)]}, config))["messages"][-1].content


class Assistant:
    """It turns a pause into a question, and the next text into the answer."""

    def __init__(self):
        self.graph, self.is_asking = build(checkpointer=MemorySaver()), False

    async def say(self, text):
        given = Command(resume=text) if self.is_asking else {"messages": [("user", text)]}
        self.is_asking, said = False, ""
        async for update in self.graph.astream(given, {"configurable": {"thread_id": "1"}}):
            if "__interrupt__" in update:
                self.is_asking = True
                said = "Shall I?"
            else:
                said = next(iter(update.values()))["messages"][-1].content
        return said


def leaves_at_the_pause(text):
    for update in graph.stream({"messages": [("user", text)]}, {"configurable": {"thread_id": "1"}}):
        if "__interrupt__" in update:
            return "Waiting"
    return "Done"


chain = RunnableLambda(lambda text: {"messages": [("user", text)]}) | graph | (lambda state: state["messages"][-1])
