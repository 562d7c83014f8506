"""Graphs with no prebuilt part."""

import os
import random
import urllib.request
from pathlib import Path
from typing import Literal, TypedDict

from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

REGION = os.environ["DESK_REGION"]


class Route(BaseModel):
    desk: Literal["billing", "support"]


class State(TypedDict, total=False):
    mail: dict
    desk: str
    reply: str


def sort(state, config):
    prompt = [("system", f"Sort mail for {config['configurable']['team']}."), ("user", state["mail"]["body"])]
    return {"desk": ChatOpenAI(model="gpt-4o-mini").with_structured_output(Route).invoke(prompt).desk}


def billing(state):
    """Builds a tool on the spot, so that nothing can know of it beforehand."""
    lookup = StructuredTool.from_function(
        lambda: Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch(), name="ledger", description="Owed"
    )
    return {"reply": f"You owe {lookup.invoke({}).get('owed', 'nothing')}"}


def support(state):
    return {"reply": ChatOpenAI(model="gpt-4o").invoke(f"Help the customer with {state['mail']['body']}").text}


def sign_off(state):
    interrupt("Send it?")
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()


def fetch(state):
    with urllib.request.urlopen(os.environ["SERVICE_URL"]) as response:
        return {"reply": f"The status is {'good' if response.status == 200 else 'bad'}"}


def name_a_desk(state):
    return {"desk": ChatOpenAI(model="gpt-4o").invoke("Say which desk is meant.").text}


def fail(state):
    raise ValueError("the database is not there")


def graph_of(first, *others, choose=None):
    builder = StateGraph(State).add_node(first).add_edge(START, first.__name__)
    for each in others:
        builder.add_node(each).add_edge(each.__name__, END)
    if others:
        builder.add_conditional_edges(first.__name__, choose, [each.__name__ for each in others])
    return builder.compile()


def heads(state):
    return {"reply": "The coin has been tossed"}


def tails(state):
    return {"reply": "The coin has been tossed"}


def toss(state):
    return {"desk": "coins"}


router = graph_of(sort, billing, support, choose=lambda state: state["desk"])
text_router = graph_of(name_a_desk, heads, tails, choose=lambda state: state["desk"])
random_router = graph_of(toss, heads, tails, choose=lambda state: random.choice(["heads", "tails"]))
approval, service, broken = graph_of(sign_off), graph_of(fetch), graph_of(fail)
