// fetch and node:http hand each request to Python. Any other connection must be one that the test allows.
import dgram from "node:dgram";
import dns from "node:dns";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { nextRound } from "./clock.mjs";
import { buildError } from "./errors.mjs";
import { addPatches } from "./libraries.mjs";
import { known, learn, merged, Operation } from "./order.mjs";
import { call, scope, test, unlessStopped, within } from "./test.mjs";

const realFetch = globalThis.fetch;
const MOST_REDIRECTS = 20;
const FAILURES = {
  connection: ["ECONNREFUSED", "connect ECONNREFUSED"],
  disconnect: ["ECONNRESET", "socket hang up"],
  timeout: ["ETIMEDOUT", "connect ETIMEDOUT"],
};

const failure = (kind) => Object.assign(new Error(FAILURES[kind][1]), { code: FAILURES[kind][0] });
const pairs = (flat) => flat.flatMap((name, index) => (index % 2 ? [] : [[name, flat[index + 1]]]));

/** One call of a model object or of the AI SDK. Its requests follow each other, and the same one again is a retry. */
export class ModelCall {
  asked = new Set();
  /** What its next request comes after, and what its tools do. */
  known = undefined;
  answered = undefined;
  /** @type {((error: Error) => void) | undefined} Carries a scripted error past the SDK, which would wrap it. */
  fail = undefined;

  constructor(agent = undefined) {
    this.agent = agent;
  }
}

/**
 * Gives Python's last word: an answer, a failure, an error, or nothing if the request is to go out untouched.
 * `send` really sends it, and reads all of the answer.
 */
async function forward(request, send, signal, site) {
  const { modelCall, model } = scope();
  const body = request.body.toString("base64");
  const isRetry = modelCall?.asked.has(request.url + body);
  modelCall?.asked.add(request.url + body);
  if (model) model.wasHeard = true;
  await undefined;
  learn(modelCall?.known);
  const operation = new Operation(
    "request",
    { ...request, body, isRetry, isOfAModel: Boolean(modelCall || model), agent: modelCall?.agent },
    site,
  );
  for (await operation.waitOutDelay(signal); operation.reply.send; await operation.waitOutDelay(signal)) {
    operation.step(
      await send().then(
        ({ body, ...head }) => ({ answer: { ...head, body: body.toString("base64") } }),
        (error) => ({ failure: kindOf(error), message: String(error.cause ?? error) }),
      ),
    );
  }
  await nextRound();
  operation.end();
  if (modelCall) modelCall.answered = modelCall.known = merged(modelCall.known, known());
  const { reply } = operation;
  test.offered = reply.offered ?? test.offered;
  if (reply.error && modelCall?.fail) return new Promise(() => modelCall.fail(buildError(reply.error)));
  return reply.answer ? { answer: { ...reply.answer, body: Buffer.from(reply.answer.body, "base64") } } : reply;
}

function kindOf(error) {
  const said = `${error.name} ${error.code} ${error.cause?.code}`;
  return /timeout|timedout|abort/i.test(said)
    ? "timeout"
    : /ECONNRESET|UND_ERR_SOCKET/.test(said)
      ? "disconnect"
      : "connection";
}

function asResponse({ status, headers, body, breaksWith }, url, redirected) {
  const parts = [body];
  const pull = (stream) => (parts.length ? stream.enqueue(parts.pop()) : stream.error(buildError(breaksWith)));
  const content = [204, 205, 304].includes(status)
    ? null
    : breaksWith
      ? new ReadableStream({ pull }, { highWaterMark: 0 })
      : body;
  const response = new Response(content, { status, statusText: http.STATUS_CODES[status], headers });
  return Object.defineProperties(response, { url: { value: url }, redirected: { value: redirected } });
}

async function fetchOnce(request, init, site, redirects) {
  const { method, url, signal } = request;
  signal.throwIfAborted();
  const [headers, body] = [[...request.headers], Buffer.from(await request.arrayBuffer())];
  const options = { ...init, method, headers, signal, body: body.length ? body : undefined };
  const send = async () => {
    const response = await realFetch(url, { ...options, redirect: "manual" });
    const kept = [...response.headers].filter(([name]) => !/^content-(encoding|length)$/.test(name));
    return { status: response.status, headers: kept, body: Buffer.from(await response.arrayBuffer()) };
  };
  const reply = await forward({ method, url, headers, body }, send, signal, site);
  signal.throwIfAborted();
  if (reply.error) throw buildError(reply.error);
  if (reply.failure === "timeout" && init?.signal)
    throw new DOMException("The operation was aborted due to timeout", "TimeoutError");
  if (reply.failure) throw new TypeError("fetch failed", { cause: failure(reply.failure) });
  const response = reply.answer
    ? asResponse(reply.answer, url, redirects > 0)
    : await realFetch(url, { ...options, redirect: "manual" });
  const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
  if (!location || request.redirect === "manual") return response;
  if (request.redirect === "error" || redirects === MOST_REDIRECTS)
    throw new TypeError("fetch failed", { cause: new Error("unexpected redirect") });
  const next = new URL(location, url);
  const becomesGet = response.status === 303 ? method !== "HEAD" : response.status < 303 && method === "POST";
  const isDropped = (name) =>
    (becomesGet && name.startsWith("content-")) ||
    (next.origin !== new URL(url).origin && /^(authorization|cookie)$/.test(name));
  const changes = {
    headers: headers.filter(([name]) => !isDropped(name)),
    ...(becomesGet && { method: "GET", body: undefined }),
  };
  return fetchOnce(new Request(next, { ...options, ...changes }), init, site, redirects + 1);
}

async function fetch(input, init = undefined) {
  const site = new Error();
  const request = new Request(input, init);
  return /^https?:/.test(request.url) && !scope().isOwn
    ? unlessStopped(fetchOnce(request, init, site, 0))
    : realFetch(request);
}
globalThis.fetch = fetch;
addPatches({
  fetchImpl: (_original, _set, module) => {
    module.exports.fetch = (input, init) => globalThis.fetch(input, { ...init, dispatcher: undefined });
  },
});

/** One end of a connection within this process. */
class Pipe extends Duplex {
  other = undefined;
  #timer;

  _read() {}

  _write(chunk, _encoding, done) {
    this.other.push(chunk);
    done();
  }

  _final(done) {
    this.other.push(null);
    done();
  }

  _destroy(error, done) {
    clearTimeout(this.#timer);
    this.other.push(null);
    done(error);
  }

  setTimeout(milliseconds, listener) {
    clearTimeout(this.#timer);
    this.timeout = milliseconds;
    if (milliseconds)
      this.#timer = Object.assign(
        setTimeout(() => this.emit("timeout"), milliseconds),
        { isDeadline: true },
      );
    return listener && milliseconds ? this.once("timeout", listener) : this;
  }
}
for (const name of ["setNoDelay", "setKeepAlive", "ref", "unref"]) {
  Pipe.prototype[name] = function () {
    return this;
  };
}

// Node's own server reads what the client writes, so the client's code runs as it does in production.
const agents = /** @type {any} */ (http.Agent.prototype);
const addRequest = agents.addRequest;
agents.addRequest = function (outgoing, options, ...rest) {
  if (scope().isSending || outgoing.getHeader("upgrade")) return addRequest.call(this, outgoing, options, ...rest);
  const [client, server, site, closed] = [new Pipe(), new Pipe(), new Error(), new AbortController()];
  [client.other, server.other] = [server, client];
  client.once("close", () => closed.abort());
  const serve = async (request, response) => {
    const { method, rawHeaders } = request;
    const url = /^https?:/.test(request.url)
      ? request.url
      : `${outgoing.protocol}//${request.headers.host}${request.url}`;
    const body = await buffer(request);
    const send = () =>
      sendAgain(
        { ...options, agent: this, path: request.url, headers: rawHeaders, signal: closed.signal },
        outgoing.protocol,
        body,
      );
    const reply = await forward({ method, url, headers: pairs(rawHeaders), body }, send, closed.signal, site);
    if (reply.failure === "timeout" && client.timeout) client.emit("timeout");
    if (reply.failure || reply.error) throw reply.error ? buildError(reply.error) : failure(reply.failure);
    const answer = reply.answer ?? (await send());
    const headers = answer.headers.filter(([name]) => !/^(connection|transfer-encoding)$/i.test(name));
    response.writeHead(answer.status, [...headers.flat(), "connection", "close"]);
    answer.breaksWith ? response.write(answer.body, () => server.destroy()) : response.end(answer.body);
  };
  const handle = (request, response) => unlessStopped(serve(request, response)).catch((error) => client.destroy(error));
  http.createServer({ maxHeaderSize: 1 << 20 }, handle).emit("connection", server);
  client.setTimeout(outgoing.timeout ?? 0);
  outgoing.onSocket(client);
};

function sendAgain(options, protocol, body) {
  return new Promise((resolve, reject) => {
    const read = (response) =>
      buffer(response).then(
        (body) => resolve({ status: response.statusCode, headers: pairs(response.rawHeaders), body }),
        reject,
      );
    const request = within({ isSending: true }, () => (protocol === "https:" ? https : http).request(options, read));
    request.on("error", reject).end(body);
  });
}

function guard(owner, name, addressOf, isLookup = false) {
  const original = owner[name];
  const guarded = function (...args) {
    const [host, port] = addressOf(args);
    if (typeof host === "string") {
      call("connect", { host, port, isLookup });
      test.leavesTraces = test.usesRealService ||= !isLookup;
    }
    return original.apply(this, args);
  };
  owner[name] = Object.defineProperties(guarded, Object.getOwnPropertyDescriptors(original));
}

guard(net.Socket.prototype, "connect", (args) => {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const options =
    typeof first === "object" ? first : Number(first) >= 0 ? { port: first, host: second } : { path: first };
  return options.path
    ? [options.path]
    : [typeof options.host === "string" ? options.host : "localhost", Number(options.port)];
});
for (const name of ["send", "connect"]) {
  guard(dgram.Socket.prototype, name, (args) => {
    const port = args.findLast((each) => typeof each === "number");
    return port ? [args.slice(1).findLast((each) => typeof each === "string") ?? "localhost", port] : [];
  });
}
for (const owner of [dns, dns.promises]) {
  const names = Object.keys(owner).filter((name) => /^(lookup$|resolve)/.test(name));
  for (const name of names) guard(owner, name, ([host]) => (net.isIP(host) ? [] : [host]), true);
}
