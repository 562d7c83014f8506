// Any Node can read this file, and so can say that it is too old.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major > 20 || (major === 20 && minor >= 6)) {
  import("./main.mjs");
} else {
  process.stderr.write(`\x1e${JSON.stringify({ call: "done", tooOld: process.versions.node })}\n`);
}
