import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, generateText, Output, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { Cabin, SoldOut, save } from "./lib/bookings.js";

const model = openai("gpt-4o");
const inputSchema = z.object({ city: z.string() });
export const book = tool({ description: "Book.", inputSchema, execute: ({ city }) => save(city, Cabin.Economy) });
const tools = {
  book,
  get_weather: { description: "Weather.", inputSchema, execute: async ({ city }) => ({ city, sky: "sunny" }) },
  ask_expert: tool({ inputSchema, execute: async ({ city }) => (await expert.generate({ prompt: city })).text }),
};
const expert = new ToolLoopAgent({ id: "expert", model });

export const agent = new ToolLoopAgent({ id: "lead", model, instructions: "Never guess.", tools });
export const forecast = new ToolLoopAgent({ model, output: Output.object({ schema: z.object({ degrees: z.number() }) }) });
export const member = new ToolLoopAgent({
  model,
  callOptionsSchema: z.object({ tier: z.string() }),
  prepareCall: ({ options, ...settings }) => ({ ...settings, instructions: `Tier: ${options.tier}` }),
});
export const byGateway = new ToolLoopAgent({ model: "openai/gpt-4o", instructions: "Never guess.", tools });

export async function chat({ messages }) {
  const result = streamText({ model, tools, messages: await convertToModelMessages(messages), stopWhen: stepCountIs(5) });
  return result.toUIMessageStreamResponse();
}

export async function streamThenAsk(prompt: string) {
  let first = "";
  for await (const piece of streamText({ model, prompt, tools, stopWhen: stepCountIs(5) }).textStream) first += piece;
  return `${first} ${(await generateText({ model, prompt })).text}`;
}

export async function direct(city: string) {
  try {
    return await book.execute({ city }, { toolCallId: "1", messages: [] });
  } catch (error) {
    return error instanceof SoldOut ? "Sold out." : "Broken.";
  }
}
