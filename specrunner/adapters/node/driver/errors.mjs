// Between errors and their descriptions.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { isUsersFile } from "./sources.mjs";

Error.stackTraceLimit = 60;
const FRAME = /^\s+at (?:async )?(?:(.+?) \()?((?:file:|\/|[A-Za-z]:[\\/]).*?):(\d+):\d+\)?$/gm;
// How jiti and Node say where a file cannot be parsed.
const UNPARSED = [/ParseError[\s\S]*?\s((?:\/|[A-Za-z]:[\\/]).*?):(\d+):\d+/, /^((?:file:|\/).*?):(\d+)\n/];
const modules = createRequire(import.meta.url).cache;

const asFile = (where) => (where.startsWith("file:") ? fileURLToPath(where) : where);

/** The user's own, from the outermost inwards. */
export function framesOf(error, depth = 0) {
  const stack = String(error?.stack ?? "");
  const frames = [...stack.matchAll(FRAME)].map(([, name, where, line]) => [asFile(where), Number(line), name]);
  const unparsed = UNPARSED.map((pattern) => pattern.exec(stack)).find(Boolean);
  const own = [...(unparsed ? [[asFile(unparsed[1]), Number(unparsed[2])]] : []), ...frames]
    .filter(([file]) => isUsersFile(file))
    .map(([file, line, name]) => [file, line, name?.replace(/^(Object|Proxy|Module)\.| \[as .*/g, "") ?? "<anonymous>"])
    .reverse();
  const cause = error?.cause ?? error?.errors?.[0];
  return own.length || !cause || depth > 5 ? own : framesOf(cause, depth + 1);
}

export function describeError(error) {
  if (typeof error?.message !== "string") {
    return { types: ["Error"], message: typeof error === "string" ? error : inspect(error), frames: [] };
  }
  const types = [];
  for (let kind = Object.getPrototypeOf(error); kind && kind !== Object.prototype; kind = Object.getPrototypeOf(kind)) {
    // Bundlers put an underscore before the name of a class that refers to itself.
    types.push(kind.constructor.name.replace(/^_/, ""));
  }
  const names = [...types, error.name, "Error"].filter((name) => name && typeof name === "string");
  return { types: [...new Set(names)], message: error.message, frames: framesOf(error), code: String(error.code) };
}

/** The error that a mock or a response describes: of a built-in class, of one that the agent exports, or just so named. */
export function buildError({ type, message }) {
  const name = type?.split(".").at(-1) ?? "Error";
  const exported = Object.keys(modules).filter(isUsersFile);
  const kinds = [globalThis[name], ...exported.map((file) => modules[file].exports?.[name])];
  const kind = kinds.find((each) => each === Error || each?.prototype instanceof Error);
  const error = new Error(message);
  return Object.assign(Object.setPrototypeOf(error, (kind ?? { [name]: class extends Error {} }[name]).prototype), {
    name,
  });
}

/** The test asks something that the agent cannot take. `at` is a key of the spec, or else the input is meant. */
export class Mismatch extends Error {
  constructor(cause, details = {}) {
    super(cause);
    this.details = { cause, ...details };
  }
}
