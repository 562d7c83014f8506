const { openai } = require("@ai-sdk/openai");
const { ToolLoopAgent, tool } = require("ai");
const { z } = require("zod");

const book = tool({ inputSchema: z.object({ city: z.string() }), execute: async () => "booked" });

exports.agent = new ToolLoopAgent({ model: openai("gpt-4o"), tools: { book } });
