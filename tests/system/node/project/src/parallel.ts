import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { RunnableLambda, RunnableParallel } from "@langchain/core/runnables";
import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";

const model = new ChatOpenAI({ model: "gpt-4o" });
const ask = async (topic: string) => (await model.invoke(topic)).text;
const graph = new StateGraph(MessagesAnnotation)
  .addNode("ask", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addEdge("__start__", "ask")
  .compile();
const askGraph = async (topic: string) => (await graph.invoke({ messages: [topic] })).messages.at(-1).text;
const after = (work: Promise<unknown>) => work.then(() => ask("dogs"));

const ways = {
  all: () => Promise.all([ask("cats"), ask("dogs")]),
  settled: async () => (await Promise.allSettled([ask("cats"), ask("dogs")])).map((each) => each.value),
  batch: async () => (await model.batch(["cats", "dogs"])).map((each) => each.text),
  graphs: () => Promise.all([askGraph("cats"), askGraph("dogs")]),
  late: () => Promise.all([ask("cats"), after(sleep(5000))]),
  after_a_file: () => Promise.all([ask("cats"), after(readFile("package.json"))]),
  after_requests: () => Promise.all([ask("cats"), after(fetch("https://a.test").then(() => fetch("https://a.test")))]),
  async awaited_later() {
    const [cats, dogs] = [ask("cats"), ask("dogs")];
    return [await cats, await dogs];
  },
  async runnables() {
    const steps = { cats: RunnableLambda.from(() => ask("cats")), dogs: RunnableLambda.from(() => ask("dogs")) };
    const { cats, dogs } = await RunnableParallel.from(steps).invoke({});
    return [cats, dogs];
  },
  in_turn: async () => [await ask("cats"), await ask("dogs")],
  graphs_in_turn: async () => [await askGraph("cats"), await askGraph("dogs")],
  by_callbacks: () =>
    new Promise((resolve) => ask("cats").then((cats) => setTimeout(() => ask("dogs").then((dogs) => resolve([cats, dogs])), 9))),
  async streamed_in_turn() {
    let cats = "";
    for await (const chunk of await model.stream("cats")) cats += chunk.text;
    return [cats, await ask("dogs")];
  },
};

export const agent = async (way: string) => [...(await ways[way]()), await ask("cats and dogs")].join(" ");
