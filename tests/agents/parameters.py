"""Functions and classes whose parameters take more than the user's text."""

from dataclasses import dataclass
from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState, StateGraph
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


class Order(BaseModel):
    item: str
    tier: str = "basic"


@dataclass
class Receipt:
    item: str
    tier: str


def by_keyword(*, text):
    return text


def by_position(text, /):
    return text


def thread_first(thread_id, message=""):
    return message


def optional_thread(message, thread_id="default"):
    return thread_id


def with_history(message, history):
    return " ".join(each["content"] for each in history) or message.upper()


def with_settings(text, config: RunnableConfig, context: Order | None = None):
    return f"{config['configurable']['user']} {context.tier}"


def in_region(text, region="US"):
    return f"{text} {region}"


def buy(order: Order):
    return Receipt(order.item, order.tier)


def rate(ticker="ACME"):
    return model.invoke(ticker).content


def tokens(text):
    for chunk in model.stream(text):
        yield {"type": "token", "run_id": "1", "content": chunk.content}


class Researcher:
    def __init__(self, topic):
        self.topic, self.notes = topic, None

    async def research(self):
        self.notes = (await model.ainvoke(self.topic)).content

    def ask(self, question):
        return model.invoke(f"{self.notes}: {question}")


class State(TypedDict):
    out: str


def _graph(node):
    return StateGraph(State).add_node("say", node).set_entry_point("say").compile()


_says_team = _graph(lambda state, config: {"out": config["metadata"].get("team")})


def team(text):
    return _says_team.invoke({"out": ""}, {"recursion_limit": 50})["out"]


def fixed_user(text):
    return _says_team.with_config(configurable={"user": "admin"}).invoke({"out": ""})


def for_user(config: RunnableConfig):
    return _graph(lambda state, user=config["configurable"]["user"]: {"out": user})


def _guard(state):
    model.invoke("Is it safe?")


_guards = StateGraph(MessagesState).add_node(_guard).set_entry_point("_guard").compile()
guarded = (
    StateGraph(MessagesState)
    .add_sequence([("guards", _guards), ("reply", lambda state: {"messages": model.invoke(state["messages"])})])
    .set_entry_point("guards")
    .compile()
)
