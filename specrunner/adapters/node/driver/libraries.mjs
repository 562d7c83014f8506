// The names of patches/node.json, which each library hands over as it is loaded.
const patchers = {};

/** Each as it was in the first copy that was loaded. */
export const library = {};

/** Each is given a value of a library and a function that sets it. It may give another value in its place. */
export function addPatches(patches) {
  Object.assign(patchers, patches);
}

export function patch(name, value, set, module) {
  library[name] ??= value;
  const replacement = patchers[name]?.(value, set, module);
  if (!replacement) return;
  set(replacement);
  if (module?.exports === value) module.exports = replacement;
  else if (module && Object.getOwnPropertyDescriptor(module.exports, name)?.value === value)
    module.exports[name] = replacement;
}
