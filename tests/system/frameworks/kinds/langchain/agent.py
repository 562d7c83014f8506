from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.messages import ToolMessage
from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langgraph.types import Command
from travel_tools import PROMPT, SERVER, Forecast, Member, book, book_nights, get_weather

MODEL = "openai:gpt-4o"


class Price(BaseTool):
    name: str = "price"
    description: str = "The price of a trip."

    def _run(self, city: str) -> str:
        return f"{city} costs 90"


class State(AgentState):
    tier: str


@tool
def ask_travel(input: str) -> str:
    """Ask the travel agent."""
    return travel.invoke({"messages": input})["messages"][-1].content


@tool
def whoami(runtime: ToolRuntime[Member]) -> str:
    """The user's name."""
    return runtime.context.user


@tool
def upgrade(runtime: ToolRuntime[Member]) -> Command:
    """Upgrade the user."""
    return Command(update={"tier": "gold", "messages": [ToolMessage("done", tool_call_id=runtime.tool_call_id)]})


travel = create_agent(MODEL, [get_weather, book], system_prompt=PROMPT, name="travel")
shapes = create_agent(MODEL, [tool("weather")(get_weather), Price()])
strict = create_agent(MODEL, [tool("book")(book_nights)])
forecast = create_agent(MODEL, response_format=Forecast)
delegator = create_agent(MODEL, [ask_travel], name="triage")
member = create_agent(MODEL, [whoami, upgrade], state_schema=State, context_schema=Member)
approval = create_agent(MODEL, [book], middleware=[HumanInTheLoopMiddleware({"book": True})])


async def mcp():
    return create_agent(MODEL, await MultiServerMCPClient({"shop": {"transport": "stdio", **SERVER}}).get_tools())


def wrapped(text):
    return travel.invoke({"messages": text})["messages"][-1].content
