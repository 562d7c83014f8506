"""The agents whose failures are stored as text. Tracebacks name lines here, so add new code at the end."""

import os
import socket
import threading

import httpx
from langchain.agents import create_agent
from langchain_core.tools import tool


@tool
def get_weather(city: str) -> str:
    """Today's weather in a city."""
    return f"{city}: sunny"


@tool
def get_population(city: str) -> str:
    """How many people live in a city."""
    return {"Seoul": "9,400,000"}[city]


@tool
def get_flights(to: str) -> str:
    """Flights to an airport."""
    return httpx.get(f"{os.environ['SERVICE_URL']}/flights", params={"to": to}).text


def build(model):
    return create_agent(model, [get_weather, get_population, get_flights], system_prompt="Never guess.")


def is_short(transcript):
    assert len(transcript.answer) < 5, "the answer is too long"


def connects(text):
    socket.create_connection(("127.0.0.1", int(os.environ["SERVICE_URL"].rpartition(":")[2])))


def exits(text):
    print("Giving up")
    os._exit(7)


def hangs(text):
    threading.Event().wait()


def search(text):
    from langchain_core.embeddings import FakeEmbeddings
    from langchain_core.vectorstores import InMemoryVectorStore

    return InMemoryVectorStore(FakeEmbeddings(size=2)).similarity_search(text)[0].page_content


def app(environ, start_response):
    start_response("200 OK", [("Content-Type", "application/json")])
    return [b'{"reply": "Hello"}']
