// node:fs works through the test's private files, which Python keeps. The user's own stay as they are.
import fs from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { getSystemErrorMap } from "node:util";
import { exchange } from "./channel.mjs";
import { test } from "./test.mjs";

const WRITES = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC;
const DIRENT_TYPES = { file: 1, folder: 2, link: 3 };
const OF_A_LIBRARY = /[\\/]node_modules([\\/]|$)/;
const OF_A_CACHE = /[\\/]node_modules[\\/](.*[\\/])?\.cache([\\/]|$)/;
const reported = new Set();
let hasChanges = false;
let rewrite = (_file, source) => source;

export function beginFiles(areChanged) {
  hasChanges = areChanged;
}

export function rewriteSources(change) {
  rewrite = change;
}

function absolute(given) {
  if (given instanceof URL) return fileURLToPath(given);
  return (typeof given === "string" && given) || Buffer.isBuffer(given) ? path.resolve(String(given)) : undefined;
}

/** It is answered even after a fault, as code that goes on must not find the user's files unprotected. */
function ask(action, files, options = {}) {
  const reply = exchange({ call: "file", action, files, ...options });
  hasChanges = reply.hasChanges;
  if (!reply.errno) return reply;
  const errno = -constants.errno[reply.errno];
  const message = `${reply.errno}: ${getSystemErrorMap().get(errno)?.[1] ?? "failed"}, ${action} '${files[0]}'`;
  throw Object.assign(new Error(message), { errno, code: reply.errno, syscall: action, path: files[0] });
}

export function placeToRead(given, action = "read") {
  const file = absolute(given);
  if (!file || OF_A_LIBRARY.test(file) || (!hasChanges && reported.has(action + file))) return given;
  reported.add(action + file);
  return ask(action, [file]).place ?? given;
}

export function placeToWrite(given, action = "open") {
  const file = absolute(given);
  if (!file || OF_A_CACHE.test(file)) return given;
  const { place } = ask(action, [file]);
  // What an import writes lies beneath every test of this process, and the next import would add to it.
  test.leavesTraces ||= Boolean(place) && !test.turn;
  return place ?? given;
}

const read = (file) => ({ places: [placeToRead(file)] });
const probe = (file) => ({ places: [placeToRead(file, "stat")] });
const probeLink = (file) => ({ places: [placeToRead(file, "lstat")] });
const write = (file) => ({ places: [placeToWrite(file)] });
const change = (file) => ({ places: [placeToWrite(file, "change")] });
const opens = (file, flags) =>
  ((typeof flags === "number" ? flags & WRITES : typeof flags === "string" && /[wa+]/.test(flags)) ? write : read)(
    file,
  );

/** Python does it, unless none of the paths is the test's to keep. */
function inPython(action, count) {
  return (...args) => {
    const files = args.slice(0, count).map(absolute);
    if (!files.every(Boolean) || files.every((file) => OF_A_CACHE.test(file))) return { places: [] };
    const { recursive, force } = args[count] ?? {};
    const { isDone, value } = ask(action, files, { recursive, force });
    test.leavesTraces ||= isDone && !test.turn && !(action === "mkdir" && recursive);
    return isDone ? { value: value ?? undefined } : { places: [] };
  };
}

function list(folder, options) {
  const file = absolute(folder);
  const { value } =
    file && !OF_A_LIBRARY.test(file) ? ask("scandir", [file], { recursive: options?.recursive }) : { value: undefined };
  if (!value) return { places: [] };
  const Dirent = /** @type {any} */ (fs.Dirent);
  const entry = ([name, kind]) =>
    new Dirent(path.basename(name), DIRENT_TYPES[kind], path.join(String(folder), path.dirname(name)));
  return { value: value.map(options?.withFileTypes ? entry : ([name]) => name) };
}

function realPath(given) {
  return placeToRead(given, "stat") === given ? { places: [] } : ask("realpath", [absolute(given)]);
}

/** Each gives the `places` that take the first arguments' place, or the `value` of a call that Python has done. */
const PLANS = {
  open: opens,
  readFile: (file, options) => opens(file, options?.flag),
  opendir: read,
  openAsBlob: read,
  access: probe,
  stat: probe,
  exists: probe,
  lstat: probeLink,
  readlink: probeLink,
  realpath: realPath,
  readdir: list,
  writeFile: write,
  appendFile: write,
  truncate: change,
  chmod: change,
  chown: change,
  utimes: change,
  copyFile: (from, to) => ({ places: [placeToRead(from), placeToWrite(to)] }),
  link: (from, to) => ({ places: [placeToWrite(from, "change"), placeToWrite(to)] }),
  symlink: (target, file) => ({ places: [target, placeToWrite(file)] }),
  mkdir: inPython("mkdir", 1),
  mkdtemp: (prefix) => inPython("mkdtemp", 1)(`${prefix}X`),
  rm: inPython("rm", 1),
  rmdir: inPython("rmdir", 1),
  unlink: inPython("unlink", 1),
  rename: inPython("rename", 2),
  cp: inPython("cp", 2),
};

/** An error names the file as the agent did. */
function renamed(error, places, args) {
  places.forEach((place, index) => {
    if (error?.path === place && place !== args[index]) {
      Object.assign(error, { path: String(args[index]), message: error.message.replace(place, String(args[index])) });
    }
  });
  return error;
}

const FORMS = {
  sync: (original, plan) =>
    function (...args) {
      const { places, value } = plan(...args);
      if (!places) return value;
      try {
        return original.call(this, ...places, ...args.slice(places.length));
      } catch (error) {
        throw renamed(error, places, args);
      }
    },
  promise: (original, plan) =>
    async function (...args) {
      const { places, value } = plan(...args);
      if (!places) return value;
      return original
        .call(this, ...places, ...args.slice(places.length))
        .catch((error) => Promise.reject(renamed(error, places, args)));
    },
  callback: (original, plan) =>
    function (...args) {
      const done = args.at(-1);
      if (typeof done !== "function") return FORMS.sync(original, plan).apply(this, args);
      let planned;
      try {
        planned = plan(...args.slice(0, -1));
      } catch (error) {
        return process.nextTick(done, error);
      }
      const { places, value } = planned;
      if (!places) return process.nextTick(done, null, value);
      const finish = (error, ...results) => done(renamed(error, places, args), ...results);
      return original.call(this, ...places, ...args.slice(places.length, -1), finish);
    },
};

for (const [name, plan] of Object.entries(PLANS)) {
  for (const [owner, key, form] of /** @type {const} */ ([
    [fs, `${name}Sync`, "sync"],
    [fs, name, "callback"],
    [fs.promises, name, "promise"],
  ])) {
    const original = owner[key];
    if (original)
      owner[key] = Object.defineProperties(FORMS[form](original, plan), Object.getOwnPropertyDescriptors(original));
  }
}

// This is how jiti and the loader of CommonJS read a module.
const { readFileSync } = fs;
Object.assign(fs, {
  readFileSync(file, options) {
    const content = readFileSync(file, options);
    return typeof content === "string" && typeof file === "string" ? rewrite(path.resolve(file), content) : content;
  },
});

/** SQLite opens its files in native code. */
export function withPrivateDatabase(kind) {
  const moved = (file, ...rest) => [
    /^(:memory:|file:|$)/.test(file ?? "") || Buffer.isBuffer(file) ? file : placeToWrite(file, "database"),
    ...rest,
  ];
  return new Proxy(kind, {
    construct: (_kind, args, target) => Reflect.construct(kind, moved(...args), target),
    apply: (_kind, owner, args) => Reflect.apply(kind, owner, moved(...args)),
  });
}
