"""Tools of every kind. Their real code gives itself away, by the word REAL."""

import functools
import shutil
from dataclasses import dataclass
from typing import Annotated

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, InjectedToolArg, Tool, ToolException, tool
from langchain_core.tools.base import InjectedToolCallId
from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command
from pydantic import BaseModel


@dataclass
class Customer:
    user_id: str = "anonymous"


class Basket(AgentState):
    items: list[str]


@tool
def charge(amount: int, currency: str = "KRW") -> str:
    """Take a payment."""
    return f"REAL charge of {amount} {currency}"


@tool
async def look_up(query: str) -> str:
    """Search, async only."""
    return "REAL look_up"


@tool(response_format="content_and_artifact")
def retrieve(query: str) -> tuple[str, list[int]]:
    """Find documents."""
    return "REAL retrieve", [0]


@tool
def add_item(item: str, call_id: Annotated[str, InjectedToolCallId]) -> Command:
    """Put an item in the basket."""
    return Command(update={"items": ["REAL"], "messages": [ToolMessage("REAL add_item", tool_call_id=call_id)]})


@tool
def diet(runtime: ToolRuntime[Customer]) -> str:
    """What the customer eats."""
    item = runtime.store.get(("users", runtime.context.user_id), "diet")
    return item.value["likes"] if item else f"nothing known of {runtime.context.user_id}"


@tool
def refund(order: str) -> str:
    """Give money back."""
    raise ToolException(f"no order {order}")


refund.handle_tool_error = True


class Stock(BaseTool):
    name: str = "stock"
    description: str = "How many are left."

    def _run(self, item: str) -> str:
        return "REAL stock"


def logged(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        return f"[{function(*args, **kwargs)}]"

    return call


def send_sms(number, text="Hello"):
    return "REAL send_sms"


@logged
def send_mail(address):
    return "REAL send_mail"


class Crm:
    def find(self, name):
        return "REAL find"

    async def score(self, name):
        return "REAL score"


@tool
def notify(number: str) -> str:
    """Tell the customer, in every way."""
    return f"{send_sms(number, text='Shipped')} {send_mail('a@example.com')} {Crm().find('a')}"


@tool
async def rate(name: str) -> str:
    """Rate a lead."""
    return await Crm().score(name)


@tool
def checkout(amount: int) -> str:
    """Pay, by way of another tool."""
    return charge.invoke({"amount": amount})


@tool
def closing_note() -> str:
    """A tool without arguments."""
    return "Goodbye"


echo = Tool("echo", lambda text: f"REAL {text}", "Say it back.")
TOOLS = [charge, retrieve, add_item, diet, refund, Stock(), notify, checkout, echo, closing_note]
model = ChatOpenAI(model="gpt-4o")
agent = create_agent(model, TOOLS, state_schema=Basket, context_schema=Customer)
async_agent = create_agent(model, [charge, look_up, rate, Stock()])
retrying = create_agent(model, [charge], middleware=[ToolRetryMiddleware(max_retries=2, initial_delay=0)])


def by_hand(state):
    reply = model.bind_tools([charge]).invoke(state["messages"])
    try:
        results = [charge.invoke(call) for call in reply.tool_calls]
    except BaseException:
        results = []
    send_sms("010")
    return {"messages": [reply, *results]}


hand_written = StateGraph(MessagesState).add_node(by_hand).set_entry_point("by_hand")


async def who_is_asking() -> str:
    """The customer's id."""
    return get_runtime(Customer).context.user_id


def wipe(table: str, *, database: Annotated[object, InjectedToolArg]) -> str:
    """Empty a table."""
    return f"REAL wipe of {table}"


async def count(table: str) -> int:
    """Count a table's rows."""
    return {"users": 3}[table]


class Escalate(BaseModel):
    """Hand over to a person."""


async def call_directly(state):
    if state["messages"][-1].content == "Bye":
        return {}
    reply = await model.bind_tools([wipe, count, Escalate]).ainvoke(state["messages"])
    results = []
    for call in reply.tool_calls:
        result = wipe(**call["args"], database=object()) if call["name"] == "wipe" else await count(**call["args"])
        results.append(ToolMessage(str(result), tool_call_id=call["id"]))
    return {"messages": [reply, *results]}


bare_functions = StateGraph(MessagesState).add_node(call_directly).set_entry_point("call_directly")


def call_the_function(state):
    reply = model.bind_tools([charge]).invoke(state["messages"])
    return {"messages": [reply, *(("user", charge.func(**call["args"])) for call in reply.tool_calls)]}


round_the_tool = StateGraph(MessagesState).add_node(call_the_function).set_entry_point("call_the_function")


def builds_its_tool(text):
    return Stock().invoke({"item": text}) if text != "Bye" else shutil.which(model.invoke(text).text)
