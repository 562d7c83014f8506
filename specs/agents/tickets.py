"""A hand-written graph: it sorts a support ticket and drafts a reply side by side, then routes the ticket."""

from typing import Literal, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


class Triage(BaseModel):
    topic: Literal["billing", "delivery"]
    urgent: bool


class State(TypedDict, total=False):
    ticket: str
    triage: Triage
    draft: str
    queue: str


def classify(state):
    prompt = [("system", "Sort the ticket by topic and urgency."), ("user", state["ticket"])]
    return {"triage": model.with_structured_output(Triage).invoke(prompt)}


def draft(state):
    prompt = [("system", "Draft a short reply. Promise no refund."), ("user", state["ticket"])]
    return {"draft": model.invoke(prompt).text}


def route(state):
    return {"queue": "on call" if state["triage"].urgent else state["triage"].topic}


builder = StateGraph(State).add_node(classify).add_node(draft).add_node(route)
builder.add_edge(START, "classify").add_edge(START, "draft").add_edge(["classify", "draft"], "route")
graph = builder.compile()
