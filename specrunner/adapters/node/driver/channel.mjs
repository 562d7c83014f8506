// The line to Python. Each call blocks until it is answered, so no timing decides what the agent sees first.
// Calls go out on stderr, behind a mark, and answers come in on stdin. The agent gets other streams for both.
import fs from "node:fs";
import { Readable } from "node:stream";

const { readSync, writeSync } = fs;
const { parse, stringify } = JSON;
const exit = process.exit.bind(process);
const chunk = Buffer.alloc(1 << 16);
const NEWLINE = 10;

/** What has come up since the last call. It goes out with the next. */
export const news = { skipped: 0, made: [], tools: [], outputTools: [], functions: [] };

// An open pipe would count as something that the test has left behind, and so cost each test a new Node.
for (const stream of [process.stdout, process.stderr]) stream.unref?.();
Object.defineProperty(process, "stderr", { get: () => process.stdout, configurable: true });
Object.defineProperty(process, "stdin", { value: Readable.from([]), configurable: true });

export function exchange(message) {
  const bytes = Buffer.from(`\x1e${stringify({ ...message, news })}\n`);
  Object.assign(news, { skipped: 0, made: [], tools: [], outputTools: [], functions: [] });
  for (let sent = 0; sent < bytes.length; ) sent += patiently(() => writeSync(2, bytes, sent));
  const parts = [];
  do {
    const size = patiently(() => readSync(0, chunk, 0, chunk.length, null));
    if (!size) exit(0);
    parts.push(Buffer.from(chunk.subarray(0, size)));
  } while (parts.at(-1).at(-1) !== NEWLINE);
  return parse(Buffer.concat(parts).toString());
}

/** A worker thread or a child that shares the pipe may have made it non-blocking. */
function patiently(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (error.code !== "EAGAIN" && error.code !== "EINTR") exit(1);
    }
  }
}
