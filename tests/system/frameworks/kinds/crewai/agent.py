from crewai import Agent, BaseLLM, Crew, Flow, Task
from crewai.flow import start
from crewai.mcp import MCPServerStdio
from crewai.tools import BaseTool, tool
from pydantic import BaseModel
from travel_tools import PROMPT, Forecast, book, book_nights, get_weather


class Price(BaseTool):
    name: str = "Price"
    description: str = "The price of a trip."

    def _run(self, city: str) -> str:
        return f"{city} costs 90"


class Canned(BaseLLM):
    def call(self, messages, *args, **kwargs):
        return "Final Answer: Hello."


def agent(role, *tools, **options):
    return Agent(role=role, goal="Help travellers", backstory=PROMPT, tools=list(tools), **options)


def crew(*agents, **options):
    return Crew(
        agents=agents, tasks=[Task(description="{question}", expected_output="Text", agent=agents[0], **options)]
    )


class Membership(BaseModel):
    question: str = ""
    user: str = ""
    tier: str = "basic"


class Members(Flow[Membership]):
    @start()
    def answer(self):
        @tool
        def whoami() -> str:
            """The user's name."""
            return self.state.user

        @tool
        def upgrade() -> str:
            """Upgrade the user."""
            self.state.tier = "gold"
            return "done"

        return crew(agent("member", whoami, upgrade)).kickoff({"question": self.state.question})


travel = agent("travel", tool(get_weather), tool(book))
stream = crew(agent("travel", tool(get_weather), tool(book)))
shapes = crew(agent("shapes", tool("Weather")(get_weather), Price()))
strict = crew(agent("strict", tool("book")(book_nights)))
forecast = crew(agent("forecast"), output_pydantic=Forecast)
delegator = crew(agent("triage", allow_delegation=True), travel)
member = Members
faked = crew(agent("faked", llm=Canned(model="canned")))
mcp = crew(agent("mcp", mcps=[MCPServerStdio(command="python3", args=["mcp_server.py"])]))


def wrapped(text):
    return stream.kickoff({"question": text})


async def ask(text):
    return (await stream.akickoff({"question": text})).raw
