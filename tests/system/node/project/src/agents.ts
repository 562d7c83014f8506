import { ChatPromptTemplate } from "@langchain/core/prompts";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { MultiServerMCPClient } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, dynamicSystemPromptMiddleware, humanInTheLoopMiddleware, tool, toolStrategy } from "langchain";
import { z } from "zod";
import { book, getWeather } from "./tools.js";

const settings = { model: "openai:gpt-4o", tools: [getWeather, book], systemPrompt: "Never guess." };

export const agent = createAgent(settings);
export const claude = createAgent({ ...settings, model: "anthropic:claude-sonnet-4-6" });
export const careful = createAgent({ ...settings, middleware: [humanInTheLoopMiddleware({ interruptOn: { book: true } })] });
export const hasty = createAgent({ ...settings, model: new ChatOpenAI({ model: "gpt-4o", timeout: 5000, maxRetries: 1 }) });
export const faked = createAgent({ model: new FakeListChatModel({ responses: ["Hi"] }) });
export const forecast = createAgent({ ...settings, responseFormat: toolStrategy(z.object({ degrees: z.number() })) });

export const member = createAgent({
  model: "openai:gpt-4o",
  contextSchema: z.object({ tier: z.string() }),
  middleware: [dynamicSystemPromptMiddleware<{ tier: string }>((_, runtime) => `Tier: ${runtime.context.tier}`)],
});

const expert = createAgent({ ...settings, name: "expert" });
const ask = async ({ question }) => (await expert.invoke({ messages: [question] })).messages.at(-1).text;
const askExpert = tool(ask, { name: "ask_expert", description: "Ask.", schema: z.object({ question: z.string() }) });
export const team = createAgent({ model: "openai:gpt-4o", name: "lead", tools: [askExpert] });

export const chain = ChatPromptTemplate.fromTemplate("Translate: {words}").pipe(new ChatOpenAI({ model: "gpt-4o" }));

export async function wrapped(text: string) {
  return (await agent.invoke({ messages: [text] })).messages.at(-1).text;
}

export const direct = (text: string) => book.func({ city: text });

export async function withMcp() {
  const client = new MultiServerMCPClient({ desk: { command: "node", args: ["plain/server.mjs"] } });
  return createAgent({ ...settings, tools: await client.getTools() });
}
