import { createAgent } from "langchain";
import { z } from "zod";

// The tool comes from the CommonJS build, and the agent from the other.
const { tool } = require("@langchain/core/tools");
const settings = { name: "book", description: "Book.", schema: z.object({ city: z.string() }) };

export const agent = createAgent({ model: "openai:gpt-4o", tools: [tool(() => "booked", settings)] });
