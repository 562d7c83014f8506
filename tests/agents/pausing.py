"""Graphs that wait for a person."""

from operator import add
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

model = ChatOpenAI(model="gpt-4o")


class State(TypedDict, total=False):
    topic: str
    log: Annotated[list, add]


def asking(question):
    return lambda state: {"log": [interrupt({"ask": question})]}


def logging(word):
    return lambda state: {"log": [word]}


def inside(inner, state=State):
    return StateGraph(state).add_node("inner", inner).set_entry_point("inner").compile()


def called_from_code(inner):
    return inside(lambda state: inner.invoke(state))


async def async_review(state):
    return {"log": [interrupt({"ask": "ok?"})]}


def in_a_row(**nodes):
    return StateGraph(State).add_sequence(list(nodes.items())).set_entry_point(next(iter(nodes)))


review = in_a_row(draft=logging("drafted"), review=asking("ok?")).compile()
review_async = in_a_row(draft=logging("drafted"), review=async_review).compile()
twice = in_a_row(both=lambda state: {"log": [interrupt("name?"), interrupt("age?")]})
stops_before = in_a_row(draft=logging("drafted"), send=logging("sent")).compile(interrupt_before=["send"])
stops_after = in_a_row(draft=logging("drafted"), send=logging("sent")).compile(interrupt_after=["draft"])
both = (
    StateGraph(State)
    .add_node("legal", asking("legal?"))
    .add_node("money", asking("money?"))
    .add_edge(START, "legal")
    .add_edge(START, "money")
    .compile()
)
nested_review, nested_stop, nested_both = inside(review), inside(stops_before), inside(both)
deep_review, called_review, called_stop = (
    inside(nested_review),
    called_from_code(review),
    called_from_code(stops_before),
)


@tool
def pay(amount: int) -> str:
    """Take a payment."""
    return f"paid {amount}"


@tool
def confirm(question: str) -> str:
    """Ask the customer."""
    return interrupt(question)


approving = create_agent(model, [pay, confirm], middleware=[HumanInTheLoopMiddleware({"pay": True})])
nested_approving = inside(approving, MessagesState)


@task
def write(topic):
    return model.invoke(topic).text


@entrypoint(checkpointer=InMemorySaver())
def essay(topic: str):
    text = write(topic).result()
    return f"{text}: {interrupt(text)}"


def replaying(state):
    receipt = pay.invoke({"amount": 5})
    return {"log": [receipt, interrupt("ok?")]}


pays_before_asking = in_a_row(pay=replaying)


def wrapped_review(text):
    return review.invoke({"topic": text})
