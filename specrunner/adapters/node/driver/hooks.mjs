// Hooks for Node's loader of ES modules. Before Node 22.15 they run in a thread of their own.
import { fileURLToPath } from "node:url";
import { receiveMessageOnPort } from "node:worker_threads";
import { isReloaded, isTrusted, namesToPatch, withPatches, withStandIns } from "./sources.mjs";

let port;
let current = { number: 0, standIns: {} };

/** The port brings word of each new test, and takes back what the user's code has imported. */
export function initialize(data) {
  port = data.port;
}

const fileOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : undefined);
const after = (result, change) => (result instanceof Promise ? result.then(change) : change(result));

/** Node never loads one address twice, so each test has addresses of its own. */
export function resolve(specifier, context, next) {
  for (let news = receiveMessageOnPort(port); news; news = receiveMessageOnPort(port)) current = news.message;
  return after(next(specifier, context), (found) => {
    const file = fileOf(found.url);
    if (!file || ![...context.conditions].includes("import")) return found;
    if (!isReloaded(file)) {
      const isForTheUser = /[?&]test=|\/node_modules\/jiti\//.test(context.parentURL ?? "");
      if (isForTheUser && !isTrusted(file)) port.postMessage({ library: found.url });
      return found;
    }
    const url = new URL(found.url);
    url.searchParams.set("test", String(current.number));
    return { ...found, url: url.href };
  });
}

export function load(url, context, next) {
  const file = fileOf(url);
  if (file && isReloaded(file)) port.postMessage({ file });
  return after(next(url, context), (loaded) => {
    if (!file || !loaded.source || !(current.standIns[file] || namesToPatch(file).length)) return loaded;
    const source = typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
    return { ...loaded, source: withStandIns(file, withPatches(file, source), current.standIns[file] ?? []) };
  });
}
