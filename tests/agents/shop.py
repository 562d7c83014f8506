"""An agent with a context, a store, state of its own and a structured response."""

from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.store.memory import InMemoryStore
from pydantic import BaseModel


@dataclass
class Customer:
    user_id: str
    language: str = "English"


class Receipt(BaseModel):
    """What was bought."""

    total: int


class Refusal(BaseModel):
    """Why nothing was bought."""

    reason: str


@dynamic_prompt
def prompt(request):
    customer, store = request.runtime.context, request.runtime.store
    known = [item.value["likes"] for item in store.search(("users", customer.user_id))]
    return f"Speak {customer.language}. Likes: {', '.join(known)}."


@tool
def remember(likes: str, runtime: ToolRuntime[Customer]) -> str:
    """Keep a preference."""
    runtime.store.put(("users", runtime.context.user_id), "taste", {"likes": likes})
    return "kept"


@tool
def search(item: str) -> str:
    """Find an item."""
    return f"{item}: 5"


@tool
def pay(item: str, amount: int) -> str:
    """Take a payment."""
    if amount > 100:
        raise ToolException("declined")
    return "paid"


pay.handle_tool_error = True


def build(**options):
    tools = [remember, search, pay]
    return create_agent(ChatOpenAI(model="gpt-4o"), tools, middleware=[prompt], context_schema=Customer, **options)


agent = build()
with_own_store = build(store=InMemoryStore())
with_receipt = build(response_format=ToolStrategy(Receipt | Refusal))


def searched_once(transcript):
    return [run.name for run in transcript.tool_runs].count("search") == 1


def says_paid(transcript):
    assert transcript.answer == "Paid", f"it said {transcript.answer}"
