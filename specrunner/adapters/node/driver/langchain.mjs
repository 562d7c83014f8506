// The patches of LangChain and LangGraph. patches/node.json lists where each name comes from.
import { news } from "./channel.mjs";
import { areBlocks, forLangChain, isLangChainMessage, textOf, toData } from "./data.mjs";
import { addPatches, library } from "./libraries.mjs";
import { ModelCall } from "./network.mjs";
import { Operation } from "./order.mjs";
import { call, scope, test, unlessStopped, within } from "./test.mjs";
import { drained, runTool } from "./tools.mjs";

const OF_A_SAVER = ["getTuple", "list", "put", "putWrites", "deleteThread", "getNextVersion"];
const OF_A_STORE = ["batch", "get", "put", "search", "delete", "listNamespaces"];
const OF_A_DATABASE = ["setup", "start", "stop", "end"];
const resets = [];

export const isTool = (value) => typeof value?._call === "function" && "lc_namespace" in value && "schema" in value;
const isCommand = (value) => value?.lg_name === "Command";
const isPause = (error) => Array.isArray(error?.interrupts);
export const idOf = (pause) => pause.id ?? pause.interrupt_id ?? `${pause.ns}`;
export const hasClass = (value, name) =>
  Boolean(value) && (value.constructor?.name === name || hasClass(Object.getPrototypeOf(value), name));

export function resetLangChain() {
  for (const reset of resets) reset();
}

/** `note` is given each object of the class as it is made, before its fields are set. */
function onEachNew(kind, note) {
  const parent = Object.getPrototypeOf(kind);
  const construct = (_parent, args, target) => {
    const made = Reflect.construct(parent, args, target);
    note(made);
    return made;
  };
  Object.setPrototypeOf(kind, new Proxy(parent, { construct }));
}

export function resultOf(output) {
  if (isCommand(output)) {
    const said = [output.update?.messages ?? []].flat().findLast((each) => each.tool_call_id);
    return said ? textOf(said.content) : toData(output.update ?? { goto: output.goto });
  }
  return isLangChainMessage(output)
    ? textOf(output.content)
    : areBlocks(output) && textOf(output)
      ? textOf(output)
      : toData(output);
}

function garble(output, content) {
  const message = isCommand(output) ? [output.update?.messages ?? []].flat().at(-1) : output;
  if (message?.tool_call_id) message.content = content;
  return message?.tool_call_id || isCommand(output) ? output : content;
}

function kindOf(tool, callId) {
  const hasArtifact = tool.responseFormat === "content_and_artifact";
  const fromMock = ({ returns, artifact, state }) => {
    const content = areBlocks(returns) || typeof returns === "string" ? returns : (JSON.stringify(returns) ?? "");
    if (!state && (artifact === undefined || !callId)) return returns;
    const message = Object.assign(forLangChain({ role: "tool", name: tool.name, content, callId: callId ?? "call" }), {
      artifact,
    });
    return state ? new library.Command({ update: { messages: [message], ...state } }) : message;
  };
  return {
    takesState: true,
    fromMock: (mock) => (hasArtifact ? [fromMock(mock), mock.artifact] : fromMock(mock)),
    resultOf: (output) => resultOf(hasArtifact ? output?.[0] : output),
    garble: (output, text) => (hasArtifact ? [garble(output[0], text), output[1]] : garble(output, text)),
    // A paused tool will run again from its start. A hand-off leaves by an error, but has done its work.
    outcomeOf: (error) =>
      isPause(error) ? { isPaused: true } : isCommand(error?.command) ? { result: resultOf(error.command) } : undefined,
  };
}

/** Tells Python of the tools that were built since the last time, and watches those whose function is called directly. */
function announce(tool) {
  news.tools.push(tool.name);
  const { func } = tool;
  if (typeof func !== "function") return;
  tool.func = function (input, ...rest) {
    const work = () => func.call(this, input, ...rest);
    return scope().tool === tool ? work() : runTool(tool, { name: tool.name, args: toData(input) }, work, kindOf(tool));
  };
}

function patchTools(kind) {
  onEachNew(kind, (tool) => {
    test.built.tools.push(tool);
    queueMicrotask(() => announce(tool));
  });
  const original = kind.prototype.call;
  // Only the tool's own code is replaced, so that validation, callbacks and error handling are still real.
  kind.prototype.call = function (given, config, ...rest) {
    const isToolCall = given?.type === "tool_call";
    const _call = (parsed, ...more) => {
      const details = {
        name: this.name,
        args: toData(isToolCall ? given.args : given),
        parsed: typeof parsed === "object" ? toData(parsed) : undefined,
      };
      const work = async () => drained(await this._call(parsed, ...more));
      return runTool(this, details, work, kindOf(this, isToolCall ? given.id : config?.toolCall?.id));
    };
    const get = (tool, key) => (key === "_call" ? _call : tool[key]);
    return original.call(new Proxy(this, { get }), given, config, ...rest);
  };
}

function patchModels(kind) {
  onEachNew(kind, (model) => test.built.models.push(model));
  const { _generateUncached, _streamIterator } = kind.prototype;
  const requireRequest = async (model, seen) => seen.wasHeard || call("unseen_model", { name: model.constructor.name });
  kind.prototype._generateUncached = async function (...args) {
    const model = scope().model ?? {};
    const result = await within({ model }, () => _generateUncached.apply(this, args));
    await unlessStopped(requireRequest(this, model));
    return result;
  };
  kind.prototype._streamIterator = async function* (...args) {
    const model = scope().model ?? {};
    const chunks = _streamIterator.apply(this, args);
    const next = () => within({ model }, () => chunks.next());
    yield* { [Symbol.asyncIterator]: () => ({ next, return: (value) => chunks.return(value) }) };
    await unlessStopped(requireRequest(this, model));
  };
}

function patchRetries(kind) {
  const name = kind.prototype.callWithRetries ? "callWithRetries" : "call";
  const original = kind.prototype[name];
  kind.prototype[name] = function (...args) {
    return new Promise((resolve, reject) => {
      const modelCall = Object.assign(new ModelCall(), { fail: reject });
      within({ modelCall }, () => original.apply(this, args)).then(resolve, reject);
    });
  };
}

function nextNodes(task) {
  const targets = task.writes.flatMap(([channel, value]) => {
    if (channel === "__pregel_tasks" || channel === "__pregel_push") return [value.node];
    // Before version 0.3, a plain edge is a write to the node's own channel, which names no target.
    const edges = channel === task.name ? [...test.graphs].flatMap((graph) => [...(graph.builder?.edges ?? [])]) : [];
    if (edges.length) return edges.filter(([source]) => source === channel).map(([, target]) => target);
    return /^(branch|join):/.test(channel) ? [channel.split(":").at(-1)] : [];
  });
  return targets.length ? targets : ["__end__"];
}

function patchNodes(original) {
  async function run(task, ...rest) {
    const { metadata = {}, configurable = {} } = task.config ?? {};
    const place = (task.path ?? metadata.langgraph_path)?.[1];
    // A task of the functional API belongs to no step.
    const step =
      typeof place === "object"
        ? undefined
        : `${test.turn} ${Object.values(configurable.checkpoint_map ?? {})} ${metadata.langgraph_step}`;
    const index = typeof place === "number" ? String(place).padStart(6, "0") : task.name;
    const operation = new Operation("node", { name: task.name, step, index, agent: metadata.lc_agent_name });
    const settled = await operation.run(() => original(task, ...rest), { tool: undefined });
    const pauses = isPause(settled.error) ? settled.error.interrupts.map(idOf) : undefined;
    for (const id of pauses ?? []) test.pausedNodes.has(id) || test.pausedNodes.set(id, task.name);
    operation.step({ pauses, next: settled.error ? [] : nextNodes(task) });
    operation.end();
    return settled;
  }
  return (task, ...rest) => unlessStopped(run(task, ...rest));
}

/** A real checkpointer or store keeps its data in memory. The object stays, so all code that holds it sees the same. */
function keptInMemory(kind, methods, makeStandIn, exempt) {
  return new Proxy(kind, {
    construct(_kind, args, target) {
      const made = Reflect.construct(kind, args, target);
      if (exempt.some((name) => hasClass(made, name))) return made;
      const standIn = makeStandIn();
      for (const name of methods) if (standIn[name]) made[name] = standIn[name].bind(standIn);
      for (const name of OF_A_DATABASE) if (made[name]) made[name] = async () => {};
      return made;
    },
  });
}

addPatches({
  StructuredTool: patchTools,
  BaseChatModel: patchModels,
  AsyncCaller: patchRetries,
  _runWithRetry: patchNodes,
  Pregel: (kind) => {
    const original = kind.prototype._streamIterator;
    kind.prototype._streamIterator = function (...args) {
      if (!scope().operation) test.graphs.add(this);
      return original.apply(this, args);
    };
  },
  // Its tables are downloaded. Without them, LangChain estimates.
  getEncoding: (original) => (name) =>
    test.settings.isLive
      ? within({ isOwn: true }, () => original(name))
      : Promise.resolve({ encode: (text) => new Array(Math.ceil(text.length / 4)).fill(0) }),
  BaseCheckpointSaver: (kind) => keptInMemory(kind, OF_A_SAVER, () => new library.MemorySaver(), ["MemorySaver"]),
  BaseStore: (kind) =>
    keptInMemory(kind, OF_A_STORE, () => new library.InMemoryStore(), ["InMemoryStore", "AsyncBatchedStore"]),
  ToolStrategy: (kind) => {
    const original = kind.fromSchema;
    kind.fromSchema = (...args) => {
      const strategy = original.apply(kind, args);
      news.outputTools.push(strategy.name);
      return strategy;
    };
  },
  // The names of tools for structured output count up, and would differ with the tests that ran before.
  bindingIdentifier: (_value, set) => void resets.push(() => set(0)),
  GLOBAL_MAP: (cache) => void resets.push(() => cache.clear()),
});

export function schemaOf(schema) {
  try {
    return JSON.parse(JSON.stringify(library.toJsonSchema(schema)));
  } catch {
    return {};
  }
}

/** Those that its nodes hold, or else all that were built. */
export function partsOf(held) {
  const tools = new Set(held.length ? held : test.built.tools);
  return {
    tools: [...tools].map(({ name, description, schema }) => ({ name, description, parameters: schemaOf(schema) })),
    models: test.built.models.map((model) => [
      model.model ?? model.modelName ?? model._defaultConfig?.model,
      model.constructor.name,
    ]),
  };
}
