// The patches of the Vercel AI SDK, and its agents.
import { news } from "./channel.mjs";
import { forVercel, fromMessages, toData, toMessages } from "./data.mjs";
import { Mismatch } from "./errors.mjs";
import { addPatches, library } from "./libraries.mjs";
import { ModelCall } from "./network.mjs";
import { known, learn, merged } from "./order.mjs";
import { call, scope, test, unlessStopped, within } from "./test.mjs";
import { drained, mockKeys, runTool } from "./tools.mjs";

/** A tool has no name of its own. It gets one from the first set of tools that it is seen in. */
const names = new WeakMap();
const unwatched = new WeakMap();

export const isVercelTool = (value) =>
  typeof value?.execute === "function" && Boolean(value.inputSchema ?? value.parameters);
export const isVercelAgent = (value) =>
  typeof value?.generate === "function" && typeof value.stream === "function" && "tools" in value && !value.invoke;
export const isVercelResult = (value) =>
  value instanceof Object && "usage" in value && "response" in value && ("steps" in value || "object" in value);

function watched(tool, name = undefined, modelCall = undefined) {
  const own = unwatched.get(tool.execute) ?? { code: tool.execute, tool };
  async function execute(input, options) {
    await undefined;
    // The SDK joins the tools of a step by streams, which promises do not show.
    learn(modelCall?.answered);
    const work = async () => drained(await own.code.call(tool, input, options));
    const calledAs = name ?? names.get(own.tool) ?? mockKeys.get(own.tool)?.name;
    try {
      if (calledAs) return await runTool(own.tool, { name: calledAs, args: toData(input) }, work);
      call("nameless_tool", {});
      return await work();
    } finally {
      if (modelCall) modelCall.known = merged(modelCall.known, known());
    }
  }
  // One tool may wrap another under the same name, as by spreading it. That is one run.
  const once = (input, options) =>
    scope().tool === own.tool ? own.code.call(tool, input, options) : unlessStopped(execute(input, options));
  unwatched.set(once, own);
  return once;
}

/** For a direct call of `execute`, outside the SDK. */
export function nameTools(tools) {
  for (const [name, tool] of Object.entries(tools ?? {})) {
    if (!isVercelTool(tool)) continue;
    if (!unwatched.has(tool.execute)) Reflect.set(tool, "execute", watched(tool));
    const own = unwatched.get(tool.execute)?.tool ?? tool;
    if (!names.has(own)) names.set(own, name);
    news.tools.push(name);
  }
}

function patchCall(original) {
  return (options) => {
    const modelCall = new ModelCall(scope().agent);
    nameTools(options.tools);
    const entries = Object.entries(options.tools ?? {});
    const tools = entries.map(([name, tool]) => [
      name,
      isVercelTool(tool) ? { ...tool, execute: watched(tool, name, modelCall) } : tool,
    ]);
    if (typeof options.model?.provider === "string" && /^mock/.test(options.model.provider))
      call("unseen_model", { name: options.model.constructor.name });
    return within({ modelCall, agent: undefined }, () =>
      original(options.tools ? { ...options, tools: Object.fromEntries(tools) } : options),
    );
  };
}

function patchTool(original) {
  return (settings) => {
    const tool = original(settings);
    if (isVercelTool(tool)) Reflect.set(tool, "execute", watched(tool));
    return tool;
  };
}

/** So that `when: {agent}` can tell an agent by its id. */
function patchAgent(kind) {
  for (const name of ["generate", "stream"]) {
    const original = kind.prototype[name];
    kind.prototype[name] = function (...args) {
      return within({ agent: this.id }, () => original.apply(this, args));
    };
  }
}

addPatches({
  generateText: patchCall,
  streamText: patchCall,
  generateObject: patchCall,
  streamObject: patchCall,
  ToolLoopAgent: patchAgent,
  tool: patchTool,
  dynamicTool: patchTool,
});

export async function describeVercelTool(name, tool) {
  const parameters = await library.asSchema?.(tool.inputSchema ?? tool.parameters).jsonSchema;
  return { name, description: tool.description, parameters: toData(parameters) };
}

/** A stream keeps its error to itself, and only hands it on as a part. */
export async function readResult(result, seen) {
  if ("textStream" in result) {
    seen.streamed = "";
    for await (const part of result.stream ?? result.fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") seen.streamed += part.text ?? part.textDelta;
    }
  }
  if (!("steps" in result)) {
    seen.output = toData(await result.object);
    return;
  }
  const messages = (await result.responseMessages) ?? (await result.response).messages;
  seen.output = toMessages(messages);
  // Without a schema the output is the text, and after a last step that calls a tool there is none.
  const output = await (async () => result.output)().catch(() => undefined);
  seen.structured = output === (await result.text) ? undefined : toData(output);
}

export class VercelAgent {
  #seen = {};
  /** The message that ended a run which waits for approval, by thread, and the answer that follows each such message. */
  #waiting = new Map();
  #answers = new Map();

  constructor(agent) {
    this.agent = agent;
  }

  async describe() {
    const { tools = {}, settings = {} } = this.agent;
    nameTools(tools);
    const { model, callOptionsSchema } = settings;
    return {
      kind: "call",
      tools: await Promise.all(Object.entries(tools).map(([name, tool]) => describeVercelTool(name, tool))),
      models: model ? [[model.modelId ?? model, model.provider ?? "AI Gateway"]] : [],
      context: callOptionsSchema ? toData(await library.asSchema(callOptionsSchema).jsonSchema) : {},
      takesContext: Boolean(callOptionsSchema || settings.prepareCall),
    };
  }

  async send({ thread, conversation, mapping, answers, context, streams }) {
    if (mapping) throw new Mismatch("this agent takes text or a list of messages, and not a mapping");
    this.#seen = {};
    if (answers) {
      const type = "tool-approval-response";
      const content = Object.entries(answers).map(([approvalId, approved]) => ({ type, approvalId, approved }));
      this.#answers.set(this.#waiting.get(thread), [{ role: "tool", content }]);
    }
    const messages = fromMessages(conversation, forVercel).flatMap((each) => [
      each,
      ...(this.#answers.get(each) ?? []),
    ]);
    const result = await this.agent[streams ? "stream" : "generate"]({
      messages,
      ...(context && { options: context }),
    });
    await readResult(result, this.#seen);
    this.#waiting.set(thread, test.messages.at(-1));
    this.#seen.pauses = (await result.content)
      .filter((part) => part.type === "tool-approval-request" && !part.isAutomatic)
      .map(({ approvalId, toolCall }) => ({
        id: approvalId,
        value: { name: toolCall.toolName, args: toData(toolCall.input) },
      }));
  }

  result() {
    return this.#seen;
  }
}
