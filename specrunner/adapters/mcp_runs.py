"""Runs of a tool on an MCP server, whose result says by itself whether it has failed."""

from collections.abc import Awaitable, Callable
from typing import Any

from specrunner.harness.gateways.asked_tool import AskedRun
from specrunner.harness.plain_data import to_text
from specrunner.spec.world import ToolMock


class McpRun(AskedRun):
    """For a function that gives the protocol's CallToolResult."""

    async def call_async(self, code: Callable[[], Awaitable[Any]]) -> Any:
        try:
            return await super().call_async(code)
        except RuntimeError as error:
            # A server tells of its tool's error in a result. Any other type is a fault on the way to it.
            if self.is_replaced and type(error) is RuntimeError:
                return _result(error, is_error=True)
            raise

    def output_of(self, mock: ToolMock) -> Any:
        return _result(super().output_of(mock))

    def garble(self, output: Any) -> Any:
        return _result(super().garble(output))

    def outcome(self, error: BaseException | None) -> tuple[str | None, str | None] | None:
        if error is not None:
            return super().outcome(error)
        result = self.output.model_dump(by_alias=True)
        text = "".join(each.get("text", "") for each in result["content"])
        return text, text if result["isError"] else None


def _result(value: Any, is_error: bool = False) -> Any:
    from mcp.types import CallToolResult

    content = [{"type": "text", "text": to_text(value)}]
    data = value if isinstance(value, dict) else None
    return CallToolResult.model_validate({"content": content, "structuredContent": data, "isError": is_error})
