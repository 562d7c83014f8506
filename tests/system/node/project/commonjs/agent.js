const { createAgent, tool } = require("langchain");
const { z } = require("zod");

const settings = { name: "book", description: "Book.", schema: z.object({ city: z.string() }) };

module.exports = { agent: createAgent({ model: "openai:gpt-4o", tools: [tool(() => "booked", settings)] }) };
