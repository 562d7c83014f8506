"""Agents for real models. Variables stand for the edits that a team makes between a recording and its replay."""

import operator
import os
import uuid
from datetime import datetime
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.chat_models import init_chat_model
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send, interrupt
from pydantic import BaseModel

OPTIONS = {"use_responses_api": True} if os.environ.get("RESPONSES_API") else {}
model = init_chat_model(os.environ.get("MODEL", "openai:gpt-4o"), max_retries=0, **OPTIONS)
NOW = datetime.now()


@tool
def get_weather(city: str) -> str:
    """Today's weather in a city."""
    return f"{city}: sunny"


get_weather.description = os.environ.get("DESCRIPTION", get_weather.description)


@tool
def open_ticket() -> str:
    """Open a ticket."""
    open_ticket.metadata = {"id": str(uuid.uuid4())}
    return f"Opened {open_ticket.metadata['id']} on {NOW:%Y-%m-%d}"


@tool
def close_ticket(ticket: str) -> str:
    """Close a ticket."""
    return "closed" if ticket == open_ticket.metadata["id"] else "no such ticket"


@tool
def pay(amount: int) -> str:
    """Take a payment."""
    return f"paid {amount}"


class Forecast(BaseModel):
    """A forecast."""

    sky: str
    degrees: int


agent = create_agent(model, [get_weather], system_prompt=os.environ.get("PROMPT", "Never guess."))
forecaster = create_agent(model, [get_weather], response_format=Forecast)
dated = create_agent(
    model,
    [open_ticket, close_ticket],
    system_prompt=f"It is {NOW:%A, %B %d, %Y} at {NOW:%H:%M:%S}. Shift {os.environ.get('SHIFT', 'A-1')}.",
)
cashier = create_agent(model, [pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])


async def in_a_loop(text):
    return await agent.ainvoke({"messages": text})


def forgiving(text):
    try:
        return model.invoke(text).text
    except Exception as error:
        return f"Sorry: {type(error).__name__}"


def built_late(text):
    return init_chat_model(os.environ["LATE_MODEL"], streaming=True).invoke(text).text


def printing_messages(text):
    first = model.invoke(text)
    return model.invoke(f"Check this: {[first]}").text


class Reviews(TypedDict):
    topics: list[str]
    reviews: Annotated[list[str], operator.add]
    summary: str


async def review(state):
    draft = await model.ainvoke(f"Review {state['topic']}")
    return {"reviews": [(await model.ainvoke(f"Shorten {draft.text}")).text]}


fan_out = StateGraph(Reviews).add_node(review)
fan_out.add_node("sum_up", lambda state: {"summary": model.invoke(" | ".join(state["reviews"])).text})
fan_out.add_conditional_edges(START, lambda state: [Send("review", {"topic": each}) for each in state["topics"]])
fan_out.add_edge("review", "sum_up")

asking = StateGraph(MessagesState)
for question in ("Window?", "Meal?"):
    asking.add_node(question, lambda state, asked=question: {"messages": [("ai", f"{asked} {interrupt(asked)}")]})
    asking.add_edge(START, question)
