import { StructuredTool } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { MultiServerMCPClient } from "@langchain/mcp-adapters";
import { createAgent, humanInTheLoopMiddleware, ToolMessage, tool } from "langchain";
import { z } from "zod";
import { book, City, Forecast, getWeather, Member, PROMPT, Question, SERVER, Stay } from "./travel_tools.js";

const model = "openai:gpt-4o";
const named = (name: string, code, schema: z.ZodObject = City) => tool(code, { name, description: name, schema });

class Price extends StructuredTool {
  name = "price";
  description = "The price of a trip.";
  schema = City;

  async _call({ city }) {
    return `${city} costs 90`;
  }
}

function upgrade(_, { toolCall }) {
  const messages = [new ToolMessage({ content: "done", tool_call_id: toolCall.id })];
  return new Command({ update: { tier: "gold", messages } });
}

export async function wrapped(text: string) {
  return (await travel.invoke({ messages: [text] })).messages.at(-1).text;
}

const tools = [named("get_weather", getWeather), named("book", book)];
export const travel = createAgent({ model, tools, systemPrompt: PROMPT, name: "travel" });
export const shapes = createAgent({ model, tools: [named("weather", getWeather), new Price()] });
export const strict = createAgent({ model, tools: [named("book", book, Stay)] });
export const forecast = createAgent({ model, responseFormat: Forecast });
export const delegator = createAgent({ model, name: "triage", tools: [named("ask_travel", ({ input }) => wrapped(input), Question)] });
export const approval = createAgent({ model, tools, middleware: [humanInTheLoopMiddleware({ interruptOn: { book: true } })] });
export const member = createAgent({
  model,
  tools: [named("whoami", (_, { context }) => context.user, z.object({})), named("upgrade", upgrade, z.object({}))],
  stateSchema: z.object({ tier: z.string().default("basic") }),
  contextSchema: Member,
});

export const mcp = async () => createAgent({ model, tools: await new MultiServerMCPClient({ shop: SERVER }).getTools() });
