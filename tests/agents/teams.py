"""Agents from the multi-agent libraries."""

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph_supervisor import create_supervisor
from langgraph_swarm import create_handoff_tool, create_swarm

model = ChatOpenAI(model="gpt-4o")


@tool
def book_flight(to: str) -> str:
    """Book a flight."""
    return f"flight to {to}"


@tool
def book_hotel(city: str) -> str:
    """Book a hotel."""
    return f"hotel in {city}"


supervisor = create_supervisor(
    [create_agent(model, [book_flight], name="flights"), create_agent(model, [book_hotel], name="hotels")], model=model
)
swarm = create_swarm(
    [
        create_agent(model, [book_flight, create_handoff_tool(agent_name="hotels")], name="flights"),
        create_agent(model, [book_hotel, create_handoff_tool(agent_name="flights")], name="hotels"),
    ],
    default_active_agent="flights",
)
deep = create_deep_agent(
    init_chat_model("anthropic:claude-sonnet-4-5"),
    [book_flight],
    subagents=[{"name": "hotels", "description": "Books hotels", "system_prompt": "Book it.", "tools": [book_hotel]}],
    interrupt_on={"book_flight": True},
)
