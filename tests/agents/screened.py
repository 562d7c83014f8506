"""A planner, behind a guard that can be switched off."""

import os

from langchain_openai import ChatOpenAI
from langgraph.graph import END, MessagesState, StateGraph
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


class Plan(BaseModel):
    steps: list[str]


class State(MessagesState):
    is_safe: bool


def guard(state):
    return {"is_safe": model.invoke(f"Is this safe? {state['messages'][-1].content}").content == "SAFE"}


def plan(state):
    made = model.with_structured_output(Plan).invoke(f"Plan {state['messages'][-1].content}")
    return {"messages": [("ai", ", ".join(made.steps))]}


agent = StateGraph(State).add_node(guard).add_node(plan).set_entry_point(os.environ.get("FIRST", "guard"))
agent.add_conditional_edges("guard", lambda state: "plan" if state["is_safe"] else END)
