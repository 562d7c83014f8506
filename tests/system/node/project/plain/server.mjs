import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "desk", version: "1" });
server.registerTool("get_weather", { inputSchema: { city: z.string() } }, ({ city }) => ({
  content: [{ type: "text", text: `${city}: sunny` }],
}));
await server.connect(new StdioServerTransport());
