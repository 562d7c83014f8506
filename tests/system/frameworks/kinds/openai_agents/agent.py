from __future__ import annotations

import json

from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelResponse,
    RunContextWrapper,
    Runner,
    Usage,
    function_tool,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStdio
from openai.types.responses import ResponseOutputMessage
from travel_tools import PROMPT, SERVER, Forecast, Member, book, book_nights, get_weather

set_tracing_disabled(False)


class Price(FunctionTool):
    def __init__(self):
        schema = {"type": "object", "properties": {"city": {"type": "string"}}}
        super().__init__("price", "The price of a trip.", schema, self.run)

    async def run(self, context, arguments):
        return f"{json.loads(arguments)['city']} costs 90"


class Canned(Model):
    stream_response = None

    async def get_response(self, *args, **kwargs):
        content = [{"type": "output_text", "text": "Hello.", "annotations": []}]
        said = ResponseOutputMessage(id="1", type="message", role="assistant", status="completed", content=content)
        return ModelResponse([said], Usage(), None)


@function_tool
def whoami(wrapper: RunContextWrapper[Member]) -> str:
    return wrapper.context.user


@function_tool
async def upgrade(wrapper: RunContextWrapper[Member]) -> str:
    wrapper.context.tier = "gold"
    return "done"


travel = Agent("travel", instructions=PROMPT, tools=[function_tool(get_weather), function_tool(book)])
shapes = Agent("shapes", tools=[function_tool(get_weather, name_override="weather"), Price()])
strict = Agent("strict", tools=[function_tool(book_nights, name_override="book")])
forecast = Agent("forecast", output_type=Forecast)
triage = Agent("triage", instructions="Hand travel questions on.", handoffs=[travel])
delegator = Agent("triage", tools=[travel.as_tool("ask_travel", "Ask the travel agent.")])
member = Agent("member", tools=[whoami, upgrade])
approval = Agent("approval", tools=[function_tool(book, needs_approval=True)])
faked = Agent("faked", model=Canned())
mcp = Agent("mcp", mcp_servers=[MCPServerStdio(SERVER)])


def wrapped(messages):
    return Runner.run_sync(travel, messages)


async def start_a_stream(text):
    return Runner.run_streamed(travel, text)


async def ask(text):
    return (await Runner.run(travel, text)).final_output
