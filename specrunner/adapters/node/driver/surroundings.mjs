// The variables, child processes, random values and globals of the process, as each test has them.
import childProcess from "node:child_process";
import crypto from "node:crypto";
import fs from "node:fs";
import Module from "node:module";
import util from "node:util";
import { exchange, news } from "./channel.mjs";
import { withPrivateDatabase } from "./files.mjs";
import { addPatches } from "./libraries.mjs";
import { isUsersFile } from "./sources.mjs";
import { call, test } from "./test.mjs";

const realEnv = process.env;
const [startEnv, startFolder, startListeners] = [
  { ...realEnv },
  process.cwd(),
  new Set(listeners().map(([, each]) => each)),
];
const NEEDS_A_KEY = /node_modules[\\/](@langchain|langchain|@ai-sdk|@anthropic-ai)[\\/]/;
const TRACING = /^LANG(SMITH|CHAIN)_TRACING(_V2)?$/;

/** The line of the stack that called `code`. */
function callerOf(code) {
  const site = { stack: "" };
  Error.captureStackTrace(site, code);
  return site.stack.split("\n")[1] ?? "";
}

function get(_env, name) {
  const value = realEnv[name];
  if (value !== undefined || typeof name !== "string" || !/^(?!LANG(SMITH|CHAIN)_).*_API_KEY$/.test(name)) return value;
  // A key that is merely there can switch on a branch, so only code that cannot do without one gets one.
  const { inventedKey, pinned } = test.settings;
  return inventedKey && !pinned.includes(name) && NEEDS_A_KEY.test(callerOf(get)) ? inventedKey : undefined;
}

function setVariable(name, given, isFromFile) {
  const { value } = exchange({ call: "variable", name, value: String(given), isFromFile });
  if (value !== null && !TRACING.test(name)) realEnv[name] = value;
  return true;
}

function set(_env, name, value) {
  return setVariable(name, value, /node_modules[\\/]@?(dotenv|next)/.test(callerOf(set)));
}

process.env = new Proxy(realEnv, { get, set });
const ownEnv = process.env;
if (process.loadEnvFile) {
  process.loadEnvFile = (file = ".env") => {
    const variables = Object.entries(util.parseEnv(fs.readFileSync(file, "utf8")));
    for (const [name, value] of variables) name in realEnv || setVariable(name, value, true);
  };
}

/** Node knows zones only by name. `offset` is in minutes to the east, for a zone that has none. */
export function setZone({ zone, offset, seconds }) {
  const fits = (name) => {
    realEnv.TZ = name;
    return new Date(seconds * 1000).getTimezoneOffset() === -offset;
  };
  if (offset === undefined) {
    if (zone !== realEnv.TZ) zone ? Object.assign(realEnv, { TZ: zone }) : delete realEnv.TZ;
  } else if (!fits(`Etc/GMT${offset > 0 ? "-" : "+"}${Math.floor(Math.abs(offset) / 60)}`)) {
    Intl.supportedValuesOf("timeZone").some(fits);
  }
}

function sealed(words, cwd, env) {
  test.leavesTraces = true;
  const given = Object.entries(env ?? realEnv).filter(([, value]) => value !== undefined);
  const folder = cwd instanceof URL ? fs.realpathSync(cwd) : cwd || process.cwd();
  return call("child", { words, folder, env: Object.fromEntries(given.map(([name, value]) => [name, String(value)])) });
}

/** The two streams that lead to Python are not for a child. */
function withOwnStreams(stdio) {
  const streams = stdio === "inherit" ? [0, 1, 2] : stdio;
  if (!Array.isArray(streams)) return streams;
  return streams.map((each, index) => {
    const number = each === "inherit" ? index : each;
    return number === 0 || number === process.stdin ? "ignore" : number === 2 ? 1 : each;
  });
}

const children = /** @type {any} */ (childProcess.ChildProcess.prototype);
const spawn = children.spawn;
children.spawn = function (options) {
  const given = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s)));
  const { words, folder, env } = sealed([options.file, ...options.args], options.cwd, given);
  const envPairs = Object.entries(env).map((pair) => pair.join("="));
  const [file, ...args] = words;
  return spawn.call(this, { ...options, file, args, cwd: folder, envPairs, stdio: withOwnStreams(options.stdio) });
};
for (const name of ["spawnSync", "execSync", "execFileSync"]) {
  const original = childProcess[name];
  childProcess[name] = (command, ...rest) => {
    const options = rest.find((each) => each && !Array.isArray(each)) ?? {};
    const { words, folder, env } = sealed(
      [command, ...(rest.find(Array.isArray) ?? []).map(String)],
      options.cwd,
      options.env,
    );
    const changed = { ...options, cwd: folder, env, stdio: withOwnStreams(options.stdio) };
    return name === "execSync" ? original(words[0], changed) : original(words[0], words.slice(1), changed);
  };
}

addPatches({ Database: withPrivateDatabase });
if (Module.isBuiltin("node:sqlite")) {
  // Loading it prints a warning that is about specrunner's doing, and not the agent's.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const sqlite = Module.createRequire(import.meta.url)("node:sqlite");
  process.emitWarning = emitWarning;
  sqlite.DatabaseSync = withPrivateDatabase(sqlite.DatabaseSync);
}

/** A replay must be able to tell the ids that a run has made from all others. */
export function noteRandomValues() {
  const note = (owner, name, formsOf) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const value = original.apply(this, args);
      if (value !== undefined) news.made.push(...formsOf(value));
      return value;
    };
  };
  const ofBytes = (bytes) =>
    bytes.byteLength > 256 || !bytes.buffer
      ? []
      : [{ bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("hex") }];
  const webCrypto = Object.getPrototypeOf(crypto.webcrypto);
  note(Math, "random", (value) => [10, 16, 36].map((base) => value.toString(base)));
  note(crypto, "randomInt", (value) => [value]);
  for (const owner of [crypto, webCrypto]) note(owner, "randomUUID", (uuid) => [{ uuid }]);
  for (const name of ["randomBytes", "randomFillSync"]) note(crypto, name, ofBytes);
  note(webCrypto, "getRandomValues", ofBytes);
  Module.syncBuiltinESMExports();
}

/** @returns {any[]} */
function listeners() {
  return process
    .eventNames()
    .flatMap((event) => process.listeners(/** @type {any} */ (event)).map((each) => [event, each]));
}

/** Who set each global is told from the stack, as a library that is loaded only once must keep its own. */
const [usersGlobals, assignedGlobals] = [new Set(), new Set()];
const above = Object.getPrototypeOf(globalThis);
function setGlobal(_above, key, value, owner) {
  const caller = callerOf(setGlobal);
  if (isUsersFile(caller) && !caller.includes("node:")) usersGlobals.add(key);
  assignedGlobals.add(key);
  return Reflect.set(above, key, value, owner);
}
Object.setPrototypeOf(globalThis, new Proxy(above, { set: setGlobal }));

const builtIns = () => [
  globalThis.fetch,
  globalThis.Date,
  globalThis.setTimeout,
  Math.random,
  Date.now,
  ...Object.values(console),
];
let builtInsAtStart;

export function resetSurroundings() {
  for (const key of usersGlobals) delete globalThis[key];
  usersGlobals.clear();
  process.env = ownEnv;
  for (const name of Object.keys(realEnv)) name in startEnv || name === "TZ" || delete realEnv[name];
  for (const [name, value] of Object.entries(startEnv))
    if (name !== "TZ" && realEnv[name] !== value) realEnv[name] = value;
  for (const [event, each] of listeners()) startListeners.has(each) || each.isOwn || process.off(event, each);
  process.chdir(startFolder);
  builtInsAtStart = builtIns();
}

const SHARED = [Object, Array, String, Number, Function, Promise, Date, Map, Set].flatMap((kind) => [
  kind,
  kind.prototype,
]);

/** The names on Node's own objects. One that a test adds cannot be told from a library's, and so must stay. */
export function sharedNames() {
  const globals = Object.getOwnPropertyNames(globalThis).filter((name) => !assignedGlobals.has(name));
  const ofProcess = Object.keys(process).filter((name) => !name.startsWith("_"));
  return [globals, ofProcess, ...SHARED.map((each) => Object.getOwnPropertyNames(each))].join(";");
}

/** Whether the test has changed something that cannot be put back. */
export function hasChangedNode() {
  return builtIns().some((each, index) => each !== builtInsAtStart[index]);
}
