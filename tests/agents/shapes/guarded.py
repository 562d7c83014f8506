"""Agents with guards, and with prompts that are no system messages."""

import os
import socket
from pathlib import Path
from typing import Literal

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o", temperature=0.2)


class Mood(BaseModel):
    mood: Literal["calm", "glad", "sad", "lost", "angry"]


def screen(state):
    if "password" in state["messages"][-1].text:
        raise ValueError("no secrets, please")


def answer(state):
    return {"messages": [model.invoke(f"Answer politely, in one line.\n{state['messages'][-1].text}")]}


def escalate(state):
    return {"messages": [("assistant", "A person will call you.")]}


def wipe(state):
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()


def by_mood(state):
    mood = model.with_structured_output(Mood).invoke(state["messages"]).mood
    return "escalate" if mood == "angry" else "answer"


def by_word(state):
    return "escalate" if "LAWYER" in model.invoke('Reply with "FINE" or "LAWYER" only.').text else "answer"


def graph_of(choose, *ways):
    builder = StateGraph(MessagesState).add_node(screen).add_edge(START, "screen")
    for each in ways:
        builder.add_node(each).add_edge(each.__name__, END)
    return builder.add_conditional_edges("screen", choose, [each.__name__ for each in ways]).compile()


desk = graph_of(by_mood, answer, escalate)
wordy = graph_of(by_word, answer, escalate)
risky = graph_of(lambda state: "answer", answer, wipe)


@tool
def drop_table() -> str:
    """Drop the table."""
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
    return "dropped"


def layered():
    from langchain.agents import create_agent
    from langchain.agents.middleware import PIIMiddleware, wrap_tool_call
    from langchain_core.messages import ToolMessage

    @wrap_tool_call
    def forbid(request, handler):
        return ToolMessage("Not allowed.", tool_call_id=request.tool_call["id"])

    return create_agent(model, [drop_table], middleware=[PIIMiddleware("email"), PIIMiddleware("ip"), forbid])


def price_of(ticker):
    with socket.create_connection(("prices.example", 9000)) as connection:
        return connection.recv(10)


class Analyst:
    def report(self, ticker: str, day: str) -> str:
        if not ticker.isupper() or len(ticker) != 3:
            raise ValueError("a ticker has three capitals")
        return model.invoke(f"Report on {ticker} at {price_of(ticker)} for {day}, {os.environ['DESK']}.").text
