"""A real MCP server, on stdio."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("shop", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def delete_all(table: str) -> str:
    """Empty a table."""
    raise ValueError(f"REAL refusal to empty {table}")


if __name__ == "__main__":
    server.run()
