import axios from "axios";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { z } from "zod";

const look = async ({ city }) => {
  const url = `${process.env.SERVICE_URL}/service/${city}?id=${crypto.randomUUID()}`;
  return JSON.stringify(city === "Seoul" ? await (await fetch(url)).json() : (await axios.get(url)).data);
};
const tools = [tool(look, { name: "get_weather", schema: z.object({ city: z.string() }) })];
const systemPrompt = `It is ${new Date().toISOString()}. Order ${Math.random().toString(36).slice(2, 10)}.`;
export const agent = createAgent({ model: new ChatOpenAI({ model: "gpt-4o" }), tools, systemPrompt });
