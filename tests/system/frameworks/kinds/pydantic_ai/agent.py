from fastmcp.client.transports import StdioTransport
from pydantic_ai import (
    AbstractToolset,
    Agent,
    DeferredToolRequests,
    FunctionToolset,
    RunContext,
    Tool,
    ToolDefinition,
    ToolOutput,
)
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.test import TestModel
from pydantic_ai.toolsets import ToolsetTool
from pydantic_core import SchemaValidator, core_schema
from travel_tools import PROMPT, SERVER, Forecast, Member, book, book_nights, get_weather

MODEL = "openai:gpt-4o"


class Prices(AbstractToolset):
    id = "prices"

    async def get_tools(self, ctx):
        schema = {"type": "object", "properties": {"city": {"type": "string"}}}
        told, validator = (
            ToolDefinition(name="price", parameters_json_schema=schema),
            SchemaValidator(core_schema.any_schema()),
        )
        return {"price": ToolsetTool(toolset=self, tool_def=told, max_retries=1, args_validator=validator)}

    async def call_tool(self, name, tool_args, ctx, tool):
        return f"{tool_args['city']} costs 90"


travel = Agent(MODEL, instructions=PROMPT, tools=[get_weather, book])
shapes = Agent(MODEL, toolsets=[FunctionToolset([get_weather]).renamed({"weather": "get_weather"}), Prices()])
strict = Agent("anthropic:claude-sonnet-4-6", tools=[Tool(book_nights, name="book")])
forecast = Agent("google:gemini-2.5-flash", output_type=Forecast)
delegator = Agent(MODEL, name="triage")
member = Agent(MODEL, deps_type=Member)
approval = Agent(MODEL, tools=[Tool(book, requires_approval=True)], output_type=[str, DeferredToolRequests])
faked = Agent(TestModel())
booker = Agent(MODEL, output_type=ToolOutput(book, name="book"))
mcp = Agent(MODEL, toolsets=[MCPToolset(StdioTransport(**SERVER))])


@delegator.tool_plain
async def ask_travel(input: str) -> str:
    return (await travel.run(input)).output


@member.tool
def whoami(ctx: RunContext[Member]) -> str:
    return ctx.deps.user


@member.tool
def upgrade(ctx: RunContext[Member]) -> str:
    ctx.deps.tier = "gold"
    return "done"


def wrapped(messages):
    return travel.run_sync(message_history=messages)


def conversation(messages):
    return wrapped(messages).all_messages()


ask = ask_travel
