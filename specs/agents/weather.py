"""Answers questions about cities. It builds its own ChatOpenAI, and knows nothing of specrunner."""

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

WEATHER = {"Seoul": "sunny, 23C", "Jeju": "rain, 21C", "서울": "맑음, 23도"}
PEOPLE = {"Seoul": 9_400_000, "Jeju": 670_000}


@tool
def get_weather(city: str) -> str:
    """Today's weather in a city."""
    return f"{city}: {WEATHER.get(city, 'unknown')}"


@tool
def get_population(city: str) -> str:
    """How many people live in a city."""
    return f"{city}: {PEOPLE[city]:,}"


def build(model):
    return create_agent(model, [get_weather, get_population], system_prompt="Answer from the tools. Never guess.")


agent = build(ChatOpenAI(model="gpt-4o"))
