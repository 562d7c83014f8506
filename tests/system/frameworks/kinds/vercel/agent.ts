import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { openai } from "@ai-sdk/openai";
import { Output, ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { book, City, Forecast, getWeather, Member, PROMPT, Question, SERVER, Stay } from "./travel_tools.js";

const model = openai("gpt-4o");
const of = (execute, inputSchema: z.ZodObject = City) => tool({ description: "For a trip.", inputSchema, execute });

class Price {
  inputSchema = City;
  amount = 90;

  execute = ({ city }) => `${city} costs ${this.amount}`;
}

export const wrapped = async (prompt: string) => (await travel.generate({ prompt })).text;

export const travel = new ToolLoopAgent({ id: "travel", model, instructions: PROMPT, tools: { get_weather: of(getWeather), book: of(book) } });
export const shapes = new ToolLoopAgent({ model, tools: { weather: of(getWeather), price: new Price() } });
export const strict = new ToolLoopAgent({ model, tools: { book: of(book, Stay) } });
export const forecast = new ToolLoopAgent({ model, output: Output.object({ schema: Forecast }) });
export const delegator = new ToolLoopAgent({ id: "triage", model, tools: { ask_travel: of(({ input }) => wrapped(input), Question) } });
export const approval = new ToolLoopAgent({ model, tools: { book: { ...of(book), needsApproval: true } } });
export const member = new ToolLoopAgent({
  model,
  callOptionsSchema: Member,
  prepareCall: ({ options, ...settings }) => ({ ...settings, tools: { whoami: of(() => options.user, z.object({})), upgrade: of(() => "done", z.object({})) } }),
});

export async function mcp() {
  const client = await createMCPClient({ transport: new Experimental_StdioMCPTransport(SERVER) });
  return new ToolLoopAgent({ model, tools: await client.tools() });
}
