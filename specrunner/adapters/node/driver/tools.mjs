// Every run of a tool, and of a mocked function, passes through here.
import { news } from "./channel.mjs";
import { skip } from "./clock.mjs";
import { toData } from "./data.mjs";
import { buildError, describeError } from "./errors.mjs";
import { Operation } from "./order.mjs";
import { plainName } from "./sources.mjs";
import { Stopped, test, unlessStopped } from "./test.mjs";

/** The key of the mock and the variable's name, for a tool object that a spec names by its file. */
export const mockKeys = new WeakMap();
const originals = new WeakMap();

/** How a kind of tool differs. `fromMock` makes its output from a mock, and `resultOf` makes data of an output. */
export const PLAIN = {
  takesState: false,
  fromMock: (mock) => mock.returns,
  resultOf: toData,
  garble: (_output, text) => text,
  /** @type {(error: any) => object | undefined} For an error that is no failure. */
  outcomeOf: () => undefined,
};

const start = (details, kind) => new Operation("tool", { ...details, takesState: kind.takesState }, new Error());

function mocked({ mock, error }, kind) {
  if (error) throw buildError(error);
  return kind.fromMock(mock);
}

function returned(operation, output, kind) {
  const { garbled } = operation.step({ result: kind.resultOf(output) });
  operation.end();
  return garbled ? kind.garble(output, garbled) : output;
}

function raised(operation, error, kind) {
  if (error instanceof Stopped) return error;
  operation.step(kind.outcomeOf(error) ?? { error: describeError(error) });
  operation.end();
  return error;
}

/** `details` has the name and the arguments. `work` runs the tool's own code. */
export function runTool(tool, details, work, kind = PLAIN) {
  async function run() {
    const operation = start({ key: mockKeys.get(tool)?.key, ...details }, kind);
    await operation.waitOutDelay();
    let output;
    try {
      const { reply } = operation;
      output = reply.mock || reply.error ? mocked(reply, kind) : await operation.run(work, { tool });
    } catch (error) {
      throw raised(operation, error, kind);
    }
    return returned(operation, output, kind);
  }
  return unlessStopped(run());
}

/** The last value that a tool yields, or the one that it returns. */
export async function drained(output) {
  if (!(typeof output?.next === "function" && output[Symbol.asyncIterator])) return output;
  for (let last; ; ) {
    const { done, value } = await output.next();
    if (done) return value ?? last;
    last = value;
  }
}

/** Their names. One that is taken apart is given as its text, as in `{ city }`. */
export function parametersOf(code) {
  const text = Function.prototype.toString.call(originals.get(code) ?? code).replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, "");
  const lone = /^(?:async\s+)?([\w$]+)\s*=>/.exec(text);
  if (lone) return [lone[1]];
  const names = [""];
  let depth = 0;
  for (const letter of text.slice(text.indexOf("(", /^class\b/.test(text) ? text.indexOf("constructor") : 0) + 1)) {
    depth += Number("([{".includes(letter)) - Number(")]}".includes(letter));
    if (depth < 0) break;
    if (letter === "," && !depth) names.push("");
    else names[names.length - 1] += letter;
  }
  return names.map((name) => name.trim().replace(/^([\w$]+)\s*=[\s\S]*/, "$1")).filter(Boolean);
}

/** One object stands for itself, as it holds the arguments by name. */
function argumentsOf(code, values) {
  const isOneObject = values.length === 1 && Object.getPrototypeOf(values[0] ?? 0) === Object.prototype;
  const names = parametersOf(code).map((name, index) => (/^[\w$]+$/.test(name) ? name : index));
  return toData(
    isOneObject ? values[0] : Object.fromEntries(values.map((value, index) => [names[index] ?? index, value])),
  );
}

function callAtOnce(details, work) {
  const operation = start(details, PLAIN);
  if (operation.reply.wait !== undefined) {
    skip(operation.reply.wait * 1000);
    operation.step();
  }
  const { reply } = operation;
  let output;
  try {
    output = reply.mock || reply.error ? mocked(reply, PLAIN) : operation.run(work);
  } catch (error) {
    throw raised(operation, error, PLAIN);
  }
  if (!(output instanceof Promise)) return returned(operation, output, PLAIN);
  const fail = (error) => Promise.reject(raised(operation, error, PLAIN));
  return unlessStopped(output.then((value) => returned(operation, value, PLAIN), fail));
}

async function* eachOf(items) {
  yield* [items].flat();
}

/** `detailsOf` gives the name and the key of the mock, or nothing while the function is no tool. */
export function asTool(code, detailsOf) {
  const isAsync = code.constructor.name === "AsyncFunction";
  const standIn = new Proxy(code, {
    apply(_code, owner, values) {
      const work = () => Reflect.apply(code, owner, values);
      const named = detailsOf();
      if (!named) return work();
      const details = { ...named, args: argumentsOf(code, values) };
      const output = isAsync ? runTool(code, details, work) : callAtOnce(details, work);
      return code.constructor.name === "AsyncGeneratorFunction" && named.key ? eachOf(output) : output;
    },
  });
  originals.set(standIn, code);
  return standIn;
}

function withMock(file, name, code) {
  const key = test.settings.mocks[file]?.[name];
  const ownName = name.split(".").at(-1);
  const detailsOf = () => {
    const offered = test.offered.find((each) => plainName(each) === plainName(name));
    return key || offered ? { name: offered ?? ownName, key } : undefined;
  };
  if (typeof code === "function" || code?.invoke || code?.execute) news.functions.push([key, ownName]);
  if (typeof code === "function") return asTool(code, detailsOf);
  if (key && code instanceof Object) mockKeys.set(code, { key, name });
  return code;
}

/**
 * What sources.mjs writes into a file. The value that a name was declared with is assigned to `value`.
 * `names` has that name, or methods of it. A class has no `set`, as it cannot be replaced itself.
 */
export function standIn(file, names, set) {
  return {
    set value(value) {
      let given = value;
      for (const name of names) {
        const method = name.split(".")[1];
        const owner = method && [value?.prototype, value].find((each) => each?.[method]);
        if (owner && !Object.isFrozen(owner)) owner[method] = withMock(file, name, owner[method]);
        else if (!method && set) given = withMock(file, name, value);
      }
      set?.(given);
    },
  };
}
