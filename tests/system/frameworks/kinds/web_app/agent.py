"""A web app around an agent of LangChain."""

import json
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.messages import AIMessageChunk, ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from travel_tools import PROMPT, SERVER, Forecast, Member, book, get_weather

MODEL = "openai:gpt-4o"


class State(AgentState):
    tier: str


@tool
def whoami(runtime: ToolRuntime[Member]) -> str:
    """The user's name."""
    return runtime.context.user


@tool
def upgrade(runtime: ToolRuntime[Member]) -> Command:
    """Upgrade the user."""
    return Command(update={"tier": "gold", "messages": [ToolMessage("done", tool_call_id=runtime.tool_call_id)]})


ROLES = {
    "travel": {"tools": [get_weather, book], "system_prompt": PROMPT, "name": "travel", "store": InMemoryStore()},
    "forecast": {"response_format": Forecast},
    "member": {"tools": [whoami, upgrade], "state_schema": State, "context_schema": Member},
    "approval": {
        "tools": [book],
        "middleware": [HumanInTheLoopMiddleware({"book": True})],
        "checkpointer": InMemorySaver(),
    },
}


def make(role):
    @asynccontextmanager
    async def start_up(app):
        client = MultiServerMCPClient({"shop": {"transport": "stdio", **SERVER}})
        app.state.agent = create_agent(MODEL, **ROLES.get(role) or {"tools": await client.get_tools()})
        yield

    app, config = FastAPI(lifespan=start_up), {"configurable": {"thread_id": "1"}}

    @app.post("/chat")
    async def chat(body: dict):
        for message in body["messages"]:
            for call in message.get("tool_calls", ()):
                call["id"] = "1"
            message.update({"content": message.get("content", ""), "tool_call_id": "1"})
        state = await app.state.agent.ainvoke(body, config)
        return {"reply": state.get("structured_response") or state["messages"][-1].text or None}

    @app.post("/stream")
    async def stream(body: dict):
        async def events():
            async for chunk, _ in app.state.agent.astream(body, config, stream_mode="messages"):
                if isinstance(chunk, AIMessageChunk):
                    yield f"data: {json.dumps({'reply': chunk.text})}\n\n"

        return StreamingResponse(events(), media_type="text/event-stream")

    return app
