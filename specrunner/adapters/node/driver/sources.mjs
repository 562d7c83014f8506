// Changes source text as it is loaded. It runs in the loader's own thread too, so it holds no state.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url));
const LIBRARY = /[\\/](node_modules|\.yarn)[\\/]/;
const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs"];
const FUNCTION =
  /^(?:export )?(?:(?:async )?function (\w+)|const (\w+)[^=\n]* = (?:async )?(?:function\b|\(|\w+ =>))/gm;
const DRIVER = 'globalThis[Symbol.for("specrunner")]';
const { patches } = JSON.parse(readFileSync(new URL("../../../patches/node.json", import.meta.url), "utf8"));
const PATCHED = Object.entries(patches).map(([path, names]) => [new RegExp(`/node_modules/${path}\\.[cm]?js$`), names]);

export const isUsersFile = (file) => !LIBRARY.test(file) && !file.startsWith(OWN_FOLDER);

/** What is loaded again for each test. dotenv does its work as it is imported. */
export const isReloaded = (file) =>
  (isUsersFile(file) || /node_modules[\\/]dotenv/.test(file)) && !file.endsWith(".node");

/** Their own state is known, and is put back by their patches. */
export const TRUSTED = ["langchain", "@langchain", "langsmith", "ai", "@ai-sdk", "zod", "openai", "@anthropic-ai"];
export const isTrusted = (file) =>
  TRUSTED.some((name) => file.replaceAll("\\", "/").includes(`/node_modules/${name}/`));

export const namesToPatch = (file) => PATCHED.find(([path]) => path.test(file.replaceAll("\\", "/")))?.[1] ?? [];

const declares = (source, kinds, name) =>
  new RegExp(`^(export )?(default )?(async )?(${kinds})[ *]+${name}\\b`, "m").test(source);

/** A line at the end hands each name to the driver, which may give another value for it. */
export function withPatches(file, source) {
  const names = namesToPatch(file).filter((name) => declares(source, "function|class|var|let|const", name));
  if (!names.length || source.includes(DRIVER)) return source;
  const lines = names.map((name) => {
    const exports = 'typeof module === "object" ? module : undefined';
    return `${DRIVER}.patch("${name}", ${name}, (value) => { ${name} = value; }, ${exports});`;
  });
  return `${source}\n;${lines.join("")}`;
}

/**
 * Each name gets a stand-in where it is declared, so that the file's own calls reach it too. No line moves.
 * A name that is not found is never announced, which Python takes for a mock that cannot apply.
 */
export function withStandIns(file, source, names) {
  if (source.includes(DRIVER)) return source;
  let [start, changed] = ["", source];
  for (const owner of new Set(names.map((name) => name.split(".")[0]))) {
    const own = JSON.stringify(names.filter((name) => name.split(".")[0] === owner));
    const standIn = (set) => `${DRIVER}.standIn(${JSON.stringify(file)}, ${own}, ${set}).value =`;
    const assigned = standIn(`(value) => { ${owner} = value; }`);
    const variable = new RegExp(
      `^(export\\s+)?(?:const|let|var)\\s+${owner}\\b((?:\\s*:(?:[^=]|=>)*?)?)\\s*=(?!>)`,
      "m",
    );
    const body = bodyOfClass(changed, owner);
    if (body) {
      // Before any other code can take a method from it, as `bind` does.
      changed = `${changed.slice(0, body)} static { ${standIn("undefined")} this; }${changed.slice(body)}`;
    } else if (declares(source, "function", owner)) {
      start += `if (typeof ${owner} === "function") ${assigned} ${owner};`;
    } else {
      changed = changed.replace(variable, (_, exported = "", type) => `${exported}let ${owner}${type}; ${assigned}`);
    }
  }
  return changed.replace(/^(#!.*\n)?(["']use strict["'];)?/, (head) => head + start);
}

/** The place after its opening brace. Its types and what it extends may have braces too. */
function bodyOfClass(source, name) {
  const start = source.search(new RegExp(`^(export )?(default )?(abstract )?class ${name}\\b`, "m"));
  let depth = 0;
  for (const { 0: mark, index } of start < 0 ? [] : source.slice(start).matchAll(/=>|[<>(){]/g)) {
    if (mark === "{" && !depth) return start + index + 1;
    depth += Number("<(".includes(mark)) - Number(">)".includes(mark));
  }
  return undefined;
}

/** So that getWeather is the function of the tool get_weather. */
export const plainName = (name) => name.replace(/[_-]/g, "").toLowerCase();

/**
 * An agent that uses no framework carries its tools out by plain functions. These may be such, as a text in its
 * files has their name. It gives them by file.
 */
export function possibleTools(entry) {
  const sources = new Map([[entry, readFileSync(entry, "utf8")]]);
  for (const [file, source] of sources) {
    for (const [, path] of source.matchAll(/\b(?:from |import\(|require\()["']([^"']+)["']/g)) {
      if (/^(@langchain\/|(langchain|ai)(\/|$))/.test(path)) return {};
      const stem = resolve(dirname(file), path).replace(/\.[cm]?[jt]sx?$/, "");
      const files = ["", "/index"].flatMap((index) => ENDINGS.map((ending) => resolve(stem + index + ending)));
      const found = path.startsWith(".") && files.find((each) => existsSync(each));
      if (found && !sources.has(found)) sources.set(found, readFileSync(found, "utf8"));
    }
  }
  const texts = new Set(
    [...[...sources.values()].join().matchAll(/["']([\w-]+)["']/g)].map(([, text]) => plainName(text)),
  );
  const namesIn = (source) => [...source.matchAll(FUNCTION)].map(([, ...names]) => names.find(Boolean));
  return Object.fromEntries(
    [...sources].map(([file, source]) => [file, namesIn(source).filter((name) => texts.has(plainName(name)))]),
  );
}
