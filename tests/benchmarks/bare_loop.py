"""python bare_loop.py KIND RUNS PROCESSES: runs the travel agent of a kind, with nothing but canned replies."""

import asyncio
import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path

kind, runs, processes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
REPLIES = json.loads(Path("replies.json").read_bytes())
QUESTION = "Weather in Seoul?"


def answer_in(client):
    def handle(transport, request):
        replies = next((each for end, each in REPLIES.items() if request.url.path.endswith(end)), None)
        return client.Response(200, json=replies[b"sunny, 23C" in request.read()] if replies else {"input_tokens": 99})

    async def handle_async(transport, request):
        return handle(transport, request)

    client.HTTPTransport.handle_request, client.AsyncHTTPTransport.handle_async_request = handle, handle_async


for library in filter(importlib.util.find_spec, ("httpx", "httpx2")):
    answer_in(importlib.import_module(library))
if kind == "google_adk":
    # Google's SDK would prefer it to httpx.
    sys.modules["aiohttp"] = None
travel = importlib.import_module("travel").travel


async def openai_agents():
    from agents import Runner

    for _ in range(runs // processes):
        assert (await Runner.run(travel, QUESTION)).final_output == "It is sunny."


async def pydantic_ai():
    for _ in range(runs // processes):
        assert (await travel.run(QUESTION)).output == "It is sunny."


async def google_adk():
    from google.adk.runners import InMemoryRunner

    for _ in range(runs // processes):
        events = await InMemoryRunner(travel).run_debug(QUESTION, quiet=True)
        assert events[-1].content.parts[0].text == "It is sunny."


def crewai():
    for _ in range(runs // processes):
        assert travel.kickoff({"question": QUESTION}).raw == "It is sunny."


is_first = all(os.fork() for _ in range(processes - 1))
if loop := globals()[kind]():
    asyncio.run(loop)
while is_first and (processes := processes - 1):
    assert os.wait()[1] == 0
os._exit(0)
