"""The ways in which applications are entered, other than by a graph."""

import enum
from dataclasses import dataclass
from datetime import date

from langchain.agents import create_agent
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState, StateGraph
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


class Desk:
    def __init__(self, config=None, analysts=("news",)):
        self.region = (config or {"region": "US"})["region"]
        self.analysts, self.asked = analysts, 0
        self.graph = create_agent(model, system_prompt=f"Region {self.region}")

    def quote(self, ticker, day):
        self.asked += 1
        return f"{self.asked}. {ticker} {day} {self.region} {'+'.join(self.analysts)}"

    def report(self, short=False):
        return "short" if short else "long"

    def make_graph(self):
        return self.graph

    async def connect(self):
        return self.graph


class Session:
    async def __aenter__(self):
        self.state = "open"
        return self

    async def __aexit__(self, *raised):
        self.state = "closed"

    async def ask(self, text):
        return f"{self.state}: {text}"


class Bot:
    def __init__(self, llm, greeting):
        self.llm, self.greeting = llm, greeting

    def __call__(self, text):
        return self.llm.invoke(f"{self.greeting} {text}").content


class Side(enum.Enum):
    BUY = "buy"


class Limits(BaseModel):
    most: int


def order(ticker: str, day: date, side: Side, limits: Limits, note="none"):
    return f"{ticker!r} {day:%A} {side.name} {limits.most + 1} {note}"


def compare(desks, day):
    return [desk.quote("ACME", day) for desk in desks], "Buy"


def chat(message, thread_id):
    return f"{thread_id}: {message}"


def ask(question, style="plain"):
    return f"{style}: {question}"


def whole(data):
    return ",".join(data)


def make(config=None):
    return create_agent(model, system_prompt=f"Config: {config and config['configurable']['mode']}")


def guarded(tags):
    def check(state):
        model.with_config(tags=tags).invoke("Is this safe?")

    def reply(state):
        return {"messages": [model.invoke(state["messages"])]}

    return StateGraph(MessagesState).add_sequence([check, reply]).set_entry_point("check").compile()


leaks, keeps = guarded([]), guarded(["nostream", "langsmith:nostream"])
chain = model | StrOutputParser()


async def pieces(text):
    yield "Thinking. "
    async for chunk in model.astream(text):
        yield chunk.content


@dataclass
class Caller:
    user: str
    plan: str = "free"


def who(state, config: RunnableConfig, runtime):
    language = config["configurable"].get("language")
    return {"messages": [("ai", f"{runtime.context.user} {runtime.context.plan} {language}")]}


def greeter():
    return StateGraph(MessagesState, context_schema=Caller).add_node(who).set_entry_point("who")
