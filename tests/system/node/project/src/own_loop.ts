import OpenAI from "openai";

const client = new OpenAI();
const parameters = { type: "object", properties: { city: { type: "string" } } };
const tools = ["get_weather", "book"].map((name) => ({ type: "function" as const, function: { name, parameters } }));

async function getWeather({ city }) {
  return `${city}: sunny`;
}

export async function chat(messages) {
  for (const history = [...messages]; ; ) {
    const { message } = (await client.chat.completions.create({ model: "gpt-4o", messages: history, tools })).choices[0];
    if (!message.tool_calls) return message.content;
    history.push(message);
    for (const { id, function: asked } of message.tool_calls) {
      const content = asked.name === "book" ? "booked" : await getWeather(JSON.parse(asked.arguments));
      history.push({ role: "tool", tool_call_id: id, content });
    }
  }
}
