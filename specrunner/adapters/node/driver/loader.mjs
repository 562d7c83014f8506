// Imports the user's files, afresh for each test. Libraries are imported once, and patched on the way.
import Module, { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { Mismatch } from "./errors.mjs";
import { placeToRead, rewriteSources } from "./files.mjs";
import * as hooks from "./hooks.mjs";
import { patch } from "./libraries.mjs";
import { watchLibrary } from "./shared.mjs";
import { isReloaded, TRUSTED, withPatches, withStandIns } from "./sources.mjs";
import { standIn } from "./tools.mjs";

const modules = createRequire(import.meta.url).cache;
const { port1: port, port2 } = new MessageChannel();
let number = 0;

Object.defineProperty(globalThis, Symbol.for("specrunner"), { value: { patch, standIn } });
const loaders = /** @type {any} */ (Module);
const compile = loaders.prototype._compile;
loaders.prototype._compile = function (source, file, ...rest) {
  return compile.call(this, withPatches(file, source), file, ...rest);
};
if (loaders.registerHooks) {
  hooks.initialize({ port: port2 });
  loaders.registerHooks({ resolve: hooks.resolve, load: hooks.load });
} else {
  Module.register("./hooks.mjs", { parentURL: import.meta.url, data: { port: port2 }, transferList: [port2] });
}

/** `standIns` has the names to replace, by file. */
export function forgetModules(standIns) {
  for (const file of Object.keys(modules).filter(isReloaded)) delete modules[file];
  port.postMessage({ number: ++number, standIns });
  rewriteSources((file, source) => (standIns[file] ? withStandIns(file, source, standIns[file]) : source));
}

/** Node reads ES modules where no patch sees it. Watch mode must know of the user's, and the next test of the others. */
export async function takeImports() {
  for (let news = receiveMessageOnPort(port); news; news = receiveMessageOnPort(port)) {
    const { file, library } = news.message;
    file ? placeToRead(file) : await import(library).then(watchLibrary, () => {});
  }
}

function jitiFor(file) {
  const fromProject = createRequire(file);
  let folder;
  try {
    folder = dirname(fromProject.resolve("jiti/package.json"));
  } catch {
    return undefined;
  }
  const fsCache = join(folder, "..", ".cache", "specrunner");
  loaders.enableCompileCache?.(fsCache);
  // jiti 1, which other tools bring along, has no such function.
  const { createJiti } = fromProject("jiti");
  // Next.js resolves this name itself. The package of that name only throws.
  const virtualModules = { "server-only": {} };
  const options = { fsCache, jsx: file.endsWith("x"), nativeModules: TRUSTED, virtualModules };
  try {
    return createJiti?.(file, { ...options, tsconfigPaths: true });
  } catch {
    // A tsconfig.json may extend one from a package that only the type checker needs.
    return createJiti(file, options);
  }
}

export async function importFile(file) {
  const jiti = jitiFor(file);
  if (jiti) return jiti.import(file);
  if (!/\.[cm]?js$/.test(file)) throw new Mismatch("it needs the package jiti", { lacks: "jiti" });
  return import(pathToFileURL(file).href);
}
