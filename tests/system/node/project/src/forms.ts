import "server-only";
import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, streamText } from "ai";
import OpenAI from "openai";

class Base<T> {}

class Orders extends Base<{ make: () => string }> {
  async save() {
    return "real";
  }

  static async find() {
    return "real";
  }
}

const db = { put: async () => "real", get: async () => "real" };

async function* lines() {
  yield "real";
}

// Each is taken from its owner while the file is imported.
const taken = [Orders.prototype.save.bind(new Orders()), Orders.find, db.put, db.get];

export async function methods(text: string) {
  const said = [];
  for (const method of taken) said.push(await method());
  for await (const line of lines()) said.push(line);
  return said.join(" ");
}

export async function POST(request: Request) {
  const { messages } = await request.json();
  return streamText({ model: openai("gpt-4o"), messages: await convertToModelMessages(messages) }).toUIMessageStreamResponse();
}

const [client, model] = [new OpenAI(), "gpt-4o"];
export const chat = (messages) => client.chat.completions.create({ model, messages });
export const chatStream = (messages) => client.chat.completions.create({ model, messages, stream: true });
export const response = (input: string) => client.responses.create({ model, input });
export const responseStream = (input: string) => client.responses.create({ model, input, stream: true });
