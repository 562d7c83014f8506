import net from "node:net";
import { Annotation, BaseCheckpointSaver, entrypoint, interrupt, MemorySaver, MessagesAnnotation, Send, StateGraph, task } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";

const model = new ChatOpenAI({ model: "gpt-4o" });
const State = Annotation.Root({ ...MessagesAnnotation.spec, note: Annotation<string> });
const say = (content: string) => ({ messages: [{ role: "assistant", content }] });
const one = (node) => new StateGraph(State).addNode("work", node).addEdge("__start__", "work");
const count = (state) => say(`${state.messages.length} messages`);

export const forgetful = one(count).compile();
export const listed = one(count).compile();
export const uncompiled = one(count);

export const notes = one(async (state, config) => {
  const known = await config.store.get(["users"], "kim");
  await config.store.put(["notes"], "last", { text: state.messages.at(-1).text });
  return say(`${known?.value.likes}`);
}).compile();

export const storeless = one((_, config) => config.store.get(["users"], "kim")).compile();

export const makeGraph = async (config) => one(() => say(`${config.configurable.plan} ${config.configurable.graph_id}`));

class Remote extends BaseCheckpointSaver {
  async setup() {
    net.connect(Number(new URL(process.env.SERVICE_URL).port), "127.0.0.1");
  }
}
const remote = new Remote();
await remote.setup();
export const saved = one(count).compile({ checkpointer: remote });

const inner = one(() => ({ note: `${interrupt("Sure?")}` })).compile();
export const nested = new StateGraph(State)
  .addNode("first", () => say("Asking."))
  .addNode("inner", inner)
  .addNode("last", (state) => say(`It was ${state.note}`))
  .addEdge("__start__", "first")
  .addEdge("first", "inner")
  .addEdge("inner", "last")
  .compile({ checkpointer: new MemorySaver(), interruptBefore: ["last"] });

export const fanned = new StateGraph(State)
  .addNode("ask", async ({ note }) => ({ messages: [await model.invoke(note)] }))
  .addNode("sum", async () => ({ messages: [await model.invoke("cats and dogs")] }))
  .addConditionalEdges("__start__", () => ["cats", "dogs"].map((note) => new Send("ask", { note })))
  .addEdge("ask", "sum")
  .compile();

const askTask = task("ask", async (topic: string) => (await model.invoke(topic)).text);
export const functional = entrypoint({ name: "main" }, async () => `${await askTask("cats")} ${await askTask("dogs")}`);
