// The test that is running, and the part of it that the current code belongs to.
import { AsyncLocalStorage } from "node:async_hooks";
import { exchange } from "./channel.mjs";
import { framesOf } from "./errors.mjs";

export class Test {
  /** The settings are those that Python sends with each load. */
  constructor(settings) {
    this.settings = settings;
    this.turn = 0;
    this.isStopped = false;
    /** Its operations, by their numbers. */
    this.operations = [];
    /** The agent's own message objects, by the numbers that Python knows them by. */
    this.messages = [];
    /** The node that asked, by the id of each pause. */
    this.pausedNodes = new Map();
    /** The names of the tools that a model has been offered. */
    this.offered = [];
    /** Those that have run outside any node or tool. */
    this.graphs = new Set();
    this.built = { tools: [], models: [] };
    this.usesRealService = false;
    /** Whether it may have left something behind in this process. */
    this.leavesTraces = false;
    /** @type {(error: unknown) => void} Ends the turn from outside the agent's own promise. */
    this.fail = () => {};
  }
}

export let test = new Test({});
const scopes = new AsyncLocalStorage();

export function beginTest(settings) {
  test.isStopped = true;
  test = new Test(settings);
}

export const scope = () => scopes.getStore() ?? { test };
export const within = (changes, work) => scopes.run({ ...scope(), ...changes }, work);
export const atTheTop = (work) => scopes.run({ test }, work);

/** Thrown into code that cannot be left waiting, once its test has been stopped. */
export class Stopped extends Error {}

/** `site` is an error made where the agent asked. A fault shows its lines. */
export function call(name, details, site = undefined) {
  if (scope().test.isStopped) throw new Stopped("specrunner has stopped this test");
  const reply = exchange({ call: name, ...details });
  if (!reply.stop) return reply;
  exchange({ call: "stopped", frames: framesOf(site ?? new Error()) });
  test.isStopped = true;
  const stopped = new Stopped("specrunner has stopped this test");
  test.fail(stopped);
  throw stopped;
}

/** After a fault the work is left waiting for ever, so that no retry or handler of the agent runs. */
export function unlessStopped(promise) {
  return promise.catch((error) => (error instanceof Stopped ? new Promise(() => {}) : Promise.reject(error)));
}
