// Loads what a spec names, and finds out what kind of agent it is.
import { basename } from "node:path";
import { Mismatch } from "./errors.mjs";
import { argumentsFrom, ChainAgent, FunctionAgent, isAgent, ToolAgent, takesInput } from "./functions.mjs";
import { GraphAgent, isGraph } from "./graph.mjs";
import { library } from "./libraries.mjs";
import { importFile } from "./loader.mjs";
import { parametersOf } from "./tools.mjs";
import { isVercelAgent, VercelAgent } from "./vercel.mjs";

const FOR_A_FACTORY = /^_?(config|checkpointer|store|model|llm)$/;

/** The value at a dotted name, and the object that has it. */
function find(start, name, owner) {
  let [found, holder] = [start, undefined];
  for (const key of name.split(".")) {
    // Node does not see every name that a CommonJS module exports.
    holder = found?.[key] === undefined && found?.default?.[key] !== undefined ? found.default : found;
    if (holder?.[key] === undefined) {
      const names = [
        ...Object.keys(holder ?? {}),
        ...Object.getOwnPropertyNames(Object.getPrototypeOf(holder ?? {}) ?? {}),
      ];
      throw new Mismatch(`${owner} has nothing named ${name}`, {
        meant: key,
        names: names.filter((each) => !(each in Object.prototype)),
      });
    }
    found = holder[key];
  }
  return [found, holder];
}

function build(maker, args) {
  if (typeof maker !== "function")
    throw new Mismatch(`build takes a class or a function, and this is ${kindOf(maker)}`);
  const values = Object.keys(args).length || maker.length ? argumentsFrom(args, maker) : [];
  return /^class\b/.test(Function.prototype.toString.call(maker)) ? new maker(...values) : maker(...values);
}

const kindOf = (value) => `a ${value?.constructor?.name ?? value}`;

function isFactory(code, isServed) {
  if (typeof code !== "function" || takesInput(code)) return false;
  return (
    isServed ||
    parametersOf(code)
      .slice(0, code.length)
      .every((name) => FOR_A_FACTORY.test(name))
  );
}

function factoryArgument(name, config) {
  if (/^(model|llm)$/.test(name)) {
    throw new Mismatch(`it takes a ${name}, which specrunner can make only for Python`, {
      hint: "Name a function that builds the agent with its model.",
    });
  }
  const kind = { checkpointer: library.MemorySaver, store: library.InMemoryStore }[name];
  return kind ? new kind() : config;
}

export async function loadAgent({ file, name, isTool, isServed, made, config, context, hasMapping }) {
  let [found, owner] = find(await importFile(file), name, basename(file));
  if (isTool) return new ToolAgent(found, name.split(".").at(-1));
  if (made) {
    found = await build(found, made.args);
    if (made.call) [found, owner] = find(found, made.call, `the ${found?.constructor?.name}`);
  }
  found = await found;
  let factory;
  if (
    !isAgent(found) &&
    isFactory(found, isServed) &&
    !(hasMapping && !isServed && parametersOf(found).some((each) => !FOR_A_FACTORY.test(each)))
  ) {
    const code = found;
    const served = (config, context) =>
      code(config, { accessContext: "threads.create_run", executionRuntime: { context } });
    const taken = parametersOf(code).filter((each, index) => index < code.length || (each === "config" && !index));
    factory = isServed ? served : undefined;
    found = await (isServed
      ? served(config, context)
      : code.apply(
          owner,
          taken.map((each) => factoryArgument(each, config)),
        ));
  }
  if (isGraph(found)) return new GraphAgent(found, factory);
  if (isVercelAgent(found)) return new VercelAgent(found);
  if (isAgent(found)) return new ChainAgent(found);
  if (typeof found === "function") return new FunctionAgent(found, owner);
  const hint = "Name a graph, an agent, a function that builds one, or a function from text to an answer.";
  throw new Mismatch(`it is ${kindOf(found)}, which is no agent`, { hint });
}
