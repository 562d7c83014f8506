"""Graphs whose routes are easy to miscount."""

import operator
from typing import Annotated, Literal, TypedDict

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict):
    way: str
    visits: Annotated[list, operator.add]


def visit(state):
    return {"visits": [1]}


def graph_of(*names):
    graph = StateGraph(State)
    for name in names:
        graph.add_node(name, visit)
    return graph


def parallel():
    """`left` and `right` run side by side, and both may lead to `far`. The join waits for a longer branch."""
    graph = graph_of("left", "right", "near", "far", "early", "join")
    for name in ("left", "right", "early"):
        graph.add_edge(START, name)
    graph.add_conditional_edges("left", lambda state: state["way"], ["near", "far"])
    graph.add_edge("right", "far")
    graph.add_edge(["early", "far"], "join")
    graph.add_edge("join", END)
    return graph


def undeclared():
    graph = graph_of("choose", "near", "far")
    graph.add_edge(START, "choose")
    graph.add_conditional_edges("choose", lambda state: [Send(state["way"], state)])
    return graph


def nested():
    def approve(state) -> Command[Literal["inner", "__end__"]]:
        return Command(goto="inner" if interrupt("Go on?") else END)

    inner = graph_of("near", "far")
    inner.add_conditional_edges(START, lambda state: state["way"], ["near", "far"])
    inner.add_conditional_edges("far", lambda state: END, ["far", "near", END])
    inner.add_edge("near", END)
    graph = StateGraph(State).add_node(approve).add_node("inner", inner.compile())
    return graph.add_edge(START, "approve").add_edge("inner", END)


def late_tools():
    async def work(state):
        @tool
        def used() -> str:
            """Made while the graph runs."""
            return "done"

        @tool
        def unused() -> str:
            """Also made while the graph runs."""
            return "done"

        return await create_agent(ChatOpenAI(model="gpt-4o"), [used, unused]).ainvoke(state)

    return StateGraph(MessagesState).add_node(work).add_edge(START, "work")


def plain(text):
    return parallel().compile().invoke({"way": text})["way"]
