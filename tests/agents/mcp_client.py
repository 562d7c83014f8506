"""Agents whose tools come from an MCP server."""

import sys
from contextlib import asynccontextmanager
from pathlib import Path

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools

SERVER = str(Path(__file__).with_name("mcp_server.py"))
client = MultiServerMCPClient({"shop": {"transport": "stdio", "command": sys.executable, "args": [SERVER]}})


async def build():
    return create_agent("openai:gpt-4o", await client.get_tools())


@asynccontextmanager
async def in_one_session():
    async with client.session("shop") as session:
        yield create_agent("openai:gpt-4o", await load_mcp_tools(session))
