// Agents that are simply called: a function, a chain of LangChain, and the tool of a tool test.
import { forLangChain, forOpenAI, forVercel, fromMessages, isMessage, textOf, toData, withMessages } from "./data.mjs";
import { Mismatch } from "./errors.mjs";
import { isGraph, nodesOf } from "./graph.mjs";
import { isTool, partsOf, resultOf, schemaOf } from "./langchain.mjs";
import { library } from "./libraries.mjs";
import { test } from "./test.mjs";
import { parametersOf, runTool } from "./tools.mjs";
import { describeVercelTool, isVercelAgent, isVercelResult, isVercelTool, nameTools, readResult } from "./vercel.mjs";

const TEXT = /^(text|question|query|message|prompt|input|user_?(input|message|text))$/i;
const CONVERSATION = /^(messages|history|conversation)$/;
const THREAD = /^(thread|session|conversation|chat)_?id$/i;

export const isAgent = (value) => isGraph(value) || isVercelAgent(value) || typeof value?.invoke === "function";
const keysOf = (parameter) =>
  parameter?.startsWith("{") ? [...parameter.matchAll(/[{,]\s*([\w$]+)/g)].map((each) => each[1]) : undefined;

/** As Next.js has them. */
const isRoute = (code) => code.name === "POST";

/** What `useChat` of the AI SDK sends. A mapping is the whole body. */
function requestFor({ conversation, mapping, thread }) {
  const said = (conversation ?? []).map(({ number, ...own }) => test.messages[number] ?? own);
  const messages = said.map(({ role, content }, index) => {
    const text = textOf(content);
    return { id: `message-${index}`, role, content: text, parts: [{ type: "text", text }] };
  });
  const body = JSON.stringify(mapping ?? { id: thread, messages });
  return new Request("http://localhost/api/chat", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
}

export function takesInput(code) {
  const [first] = parametersOf(code);
  return isRoute(code) || (keysOf(first) ?? [first ?? ""]).some((name) => TEXT.test(name) || CONVERSATION.test(name));
}

/** By name if the mapping names the parameters, and else as one object. */
export function argumentsFrom(mapping, code, supplied = (_name) => undefined) {
  const names = parametersOf(code);
  const keys = Object.keys(mapping);
  const isByName = keys.length > 0 && keys.every((key) => names.includes(key));
  if (!isByName && code.length > 1) throw new Mismatch(`${code.name} takes no`, { given: keys, known: names });
  return isByName ? names.map((name) => (name in mapping ? mapping[name] : supplied(name))) : [mapping];
}

/** The text that a user would see of a response's body, which may be a stream of events. */
async function textOfResponse(response) {
  const body = await response.text();
  const kind = response.headers.get("content-type") ?? "";
  if (!response.ok) throw new Error(`the response has the status ${response.status}: ${body}`);
  if (!response.headers.has("x-vercel-ai-ui-message-stream")) return kind.includes("json") ? JSON.parse(body) : body;
  const events = [...body.matchAll(/^data: (\{.*)$/gm)].map((each) => JSON.parse(each[1]));
  const failed = events.find((each) => each.type === "error");
  if (failed) throw new Error(failed.errorText);
  return events.map((each) => (each.type === "text-delta" ? each.delta : "")).join("");
}

/** The text in a reply of OpenAI's or Anthropic's SDK, or in a piece of one. Anything else comes back as it is. */
function saidIn(value) {
  if (/^chat\.completion/.test(value?.object)) {
    const { message, delta } = value.choices[0] ?? {};
    return message?.parsed ?? (message ?? delta)?.content ?? "";
  }
  if (value?.object === "response") return value.output_parsed ?? value.output_text;
  if (value?.type === "response.output_text.delta") return value.delta;
  return /^(response\.|message_(start|delta|stop)$|content_block_)/.test(value?.type)
    ? (value.delta?.text ?? "")
    : value;
}

async function readOutput(output, seen) {
  if (isAgent(output)) {
    const hint = "A function that builds an agent may take only config, or nothing.";
    throw new Mismatch("the function returned an agent, not an answer: it was given the user's text as its argument", {
      at: ["agent"],
      hint,
    });
  }
  if (isVercelResult(output)) return readResult(output, seen);
  if (output instanceof Response) {
    seen.output = await textOfResponse(output);
    if (typeof seen.output === "string") seen.streamed = seen.output;
  } else if (output?.[Symbol.asyncIterator] || (typeof output?.next === "function" && output[Symbol.iterator])) {
    let whole;
    seen.streamed = "";
    const decoder = new TextDecoder();
    for await (const each of output) {
      const piece = each instanceof Uint8Array ? decoder.decode(each, { stream: true }) : saidIn(each);
      // Parsers send the whole value so far each time.
      whole = whole !== undefined && (typeof piece === "string" || piece?._getType) ? whole.concat(piece) : piece;
      seen.streamed += textOf(isMessage(piece) ? piece.content : piece);
    }
    seen.output = withMessages(whole);
  } else {
    seen.output = withMessages(saidIn(output));
    seen.structured = toData(output?.structuredResponse);
  }
}

class Called {
  seen = {};

  describe() {
    return { kind: "call", ...partsOf([]) };
  }

  async send(order) {
    this.seen = {};
    await readOutput(await this.call(order), this.seen);
  }

  /** @returns {unknown} */
  call(_order) {
    throw new TypeError("a subclass says how its agent is called");
  }

  result() {
    return { ...this.seen, nodes: [...test.graphs].flatMap(nodesOf) };
  }
}

export class FunctionAgent extends Called {
  constructor(code, owner) {
    super();
    this.code = code;
    this.owner = owner;
  }

  call({ text, conversation, mapping, thread }) {
    const { code, owner } = this;
    const supplied = (name) => (THREAD.test(name) ? thread : undefined);
    if (isRoute(code)) return code.call(owner, requestFor({ conversation, mapping, thread }));
    if (mapping) return code.apply(owner, argumentsFrom(mapping, code, supplied));
    const valueFor = (name) => {
      if (CONVERSATION.test(name))
        return fromMessages(
          conversation,
          library.generateText ? forVercel : library.StructuredTool ? forLangChain : forOpenAI,
        );
      if (text === undefined) throw new Mismatch("a plain function takes the user's text, not a list of messages");
      return text;
    };
    const names = parametersOf(code);
    const keys = keysOf(names[0]);
    const wanted = (keys ?? names).filter((name) => !THREAD.test(name));
    const main = keys
      ? (wanted.find((name) => CONVERSATION.test(name) || TEXT.test(name)) ??
        (wanted.length === 1 ? wanted[0] : undefined))
      : wanted[0];
    if (
      (keys && !main) ||
      (!keys &&
        names.slice(0, code.length).filter((name) => !THREAD.test(name)).length > 1 &&
        !TEXT.test(main) &&
        !CONVERSATION.test(main))
    ) {
      throw new Mismatch("this function takes more than the user's text", {
        hint: `Give input as a mapping. Its keys: ${wanted.join(", ")}.`,
      });
    }
    const values = (keys ?? names).map((name) => (name === main ? valueFor(name) : supplied(name)));
    return code.apply(owner, keys ? [Object.fromEntries(keys.map((key, index) => [key, values[index]]))] : values);
  }
}

export class ChainAgent extends Called {
  constructor(chain) {
    super();
    this.chain = chain;
  }

  #input({ text, conversation, mapping }) {
    if (mapping) return mapping;
    const messages = fromMessages(conversation, forLangChain);
    let first = this.chain;
    while (first.first ?? first.bound ?? first.runnable) first = first.first ?? first.bound ?? first.runnable;
    if (first._generate) return messages;
    const keys = (first.inputVariables ?? (first.agent ? ["input"] : undefined))?.filter(
      (key) => key !== "agent_scratchpad",
    );
    if (!keys) return text ?? messages;
    const [past, said] = [
      keys.filter((key) => /messages|history/.test(key)),
      keys.filter((key) => !/messages|history/.test(key)),
    ];
    if (said.length > 1 || (said.length && text === undefined)) {
      throw new Mismatch("this chain takes more than the user's text", {
        hint: `Give input as a mapping. Its keys: ${keys.join(", ")}.`,
      });
    }
    return Object.fromEntries([
      ...said.map((key) => [key, text]),
      ...past.map((key) => [key, said.length ? messages.slice(0, -1) : messages]),
    ]);
  }

  call(order) {
    return this.chain[order.streams ? "stream" : "invoke"](this.#input(order), order.config);
  }
}

export class ToolAgent {
  #result;

  constructor(tool, name) {
    if (!isTool(tool) && !isVercelTool(tool) && typeof tool !== "function")
      throw new Mismatch("it is not a tool or a function");
    this.tool = tool;
    this.name = isTool(tool) ? tool.name : name;
  }

  async describe() {
    const { tool, name } = this;
    nameTools({ [name]: tool });
    const described = isVercelTool(tool)
      ? await describeVercelTool(name, tool)
      : { name, description: tool.description, parameters: isTool(tool) ? schemaOf(tool.schema) : {} };
    return { kind: "tool", tools: [described], takesContext: true };
  }

  async #run({ mapping, config, context }) {
    const { tool, name } = this;
    if (isTool(tool))
      return resultOf(
        await tool.invoke({ type: "tool_call", name, args: mapping, id: "call_1" }, { ...config, context }),
      );
    if (!isVercelTool(tool))
      return toData(await runTool(tool, { name, args: mapping }, () => tool(...argumentsFrom(mapping, tool))));
    const checked = (await library.asSchema(tool.inputSchema ?? tool.parameters).validate?.(mapping)) ?? {
      success: true,
      value: mapping,
    };
    if (!checked.success) throw checked.error;
    return toData(
      await tool.execute(checked.value, { toolCallId: "call_1", messages: [], context, experimental_context: context }),
    );
  }

  async send(order) {
    this.#result = undefined;
    this.#result = (await this.#run(order)) ?? null;
  }

  result() {
    return { output: this.#result };
  }
}
