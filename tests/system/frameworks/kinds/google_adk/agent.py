from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, BaseTool, FunctionTool, ToolContext
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from google.genai import types
from travel_tools import PROMPT, SERVER, Forecast, book, book_nights, get_weather


class Price(BaseTool):
    def _get_declaration(self):
        schema = {"type": "object", "properties": {"city": {"type": "string"}}}
        return types.FunctionDeclaration(name=self.name, description=self.description, parameters_json_schema=schema)

    async def run_async(self, *, args, tool_context):
        return f"{args['city']} costs 90"


class Renamed(FunctionTool):
    def __init__(self, function, name):
        super().__init__(function)
        self.name = name

    def _get_declaration(self):
        return super()._get_declaration().model_copy(update={"name": self.name})


class Canned(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=types.ModelContent("Hello."))


def whoami(tool_context: ToolContext) -> str:
    """The user's name."""
    return tool_context.state["user"]


def upgrade(tool_context: ToolContext) -> str:
    """Upgrade the user."""
    tool_context.state["tier"] = "gold"
    return "done"


def agent(name, *tools, **options):
    return Agent(name=name, model="gemini-2.5-flash", instruction=PROMPT, tools=list(tools), **options)


travel = agent("travel", get_weather, book)
shapes = agent("shapes", Renamed(get_weather, "weather"), Price(name="price", description="The price of a trip."))
strict = agent("strict", Renamed(book_nights, "book"))
forecast = agent("forecast", get_weather, output_schema=Forecast)
triage = agent("triage", sub_agents=[agent("travel", get_weather, book)])
delegator = agent("triage", AgentTool(travel))
member = agent("member", whoami, upgrade)
approval = agent("approval", FunctionTool(book, require_confirmation=True))
faked = Agent(name="faked", model=Canned(model="canned"))
mcp = agent("mcp", McpToolset(connection_params=StdioConnectionParams(server_params=SERVER)))


async def wrapped(text):
    events = await InMemoryRunner(travel).run_debug(text, quiet=True)
    return events[-1].content.parts[0].text


ask = wrapped
