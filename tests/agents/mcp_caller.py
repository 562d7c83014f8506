"""An MCP server that loads the team's .env, as they do, and calls a service with the key in it."""

import os
import urllib.request

from dotenv import load_dotenv
from mcp.server.fastmcp import FastMCP

load_dotenv(override=True)
server = FastMCP("caller")


@server.tool()
def call(url: str) -> str:
    """Call the service."""
    try:
        urllib.request.urlopen(url).close()
    except OSError:
        return "failed"
    return f"called with {os.environ['STRIPE_KEY'][:13]} in {os.environ['REGION']}"


server.run()
