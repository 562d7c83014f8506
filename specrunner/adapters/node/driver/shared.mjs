// What the user's code shares with the next test: the objects of the libraries that it imports.
import Module from "node:module";
import { isReloaded, isTrusted, isUsersFile } from "./sources.mjs";

const [DEEPEST, MOST_OBJECTS] = [5, 20_000];
const exported = new Set();

export const watchLibrary = (value) => exported.add(value);

const { require } = Module.prototype;
Object.assign(Module.prototype, {
  /** @this {Module} */
  require(name) {
    const value = require.call(this, name);
    if (this.filename && isUsersFile(this.filename) && !Module.isBuiltin(name)) {
      const file = Module.createRequire(this.filename).resolve(name);
      if (!isReloaded(file) && !isTrusted(file)) watchLibrary(value);
    }
    return value;
  },
});

/** A text for each library. Functions all look alike, as those of the user are new in each test. */
export function describeLibraries() {
  const describe = (start) => {
    const seen = new Set();
    const text = (value, depth) => {
      if (Object(value) !== value) return String(value);
      if (seen.has(value) || depth > DEEPEST || seen.size > MOST_OBJECTS || ArrayBuffer.isView(value)) return "";
      seen.add(value);
      if (value instanceof Map || value instanceof Set) return text([...value], depth);
      // A getter may do work, and a name with an underscore is as a rule a cache.
      const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
      const plain = fields.filter(([key, field]) => field.enumerable && !field.get && !key.startsWith("_"));
      return `{${plain.map(([key, field]) => `${key}:${text(field.value, depth + 1)}`)}}`;
    };
    return text(start, 0);
  };
  return new Map([...exported].map((value) => [value, describe(value)]));
}

export function haveLibrariesChanged(before) {
  const now = describeLibraries();
  return [...before].some(([value, text]) => now.get(value) !== text);
}
