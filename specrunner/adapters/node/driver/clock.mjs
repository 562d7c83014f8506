// The agent's clock. When Node has nothing left to do but wait for timers, it jumps to the earliest of them.
import { AsyncResource } from "node:async_hooks";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { promisify } from "node:util";
import { news } from "./channel.mjs";
import { scope, test } from "./test.mjs";

const real = {
  ...timers,
  Date,
  dateNow: Date.now,
  now: performance.now.bind(performance),
  hrtime: process.hrtime.bigint,
};
const LONGEST_TIMER = 2 ** 31 - 1;
const FOLLOWED_FOR = 300_000;
// How long background work may really take, and how long an open socket or a child keeps its timers waiting.
const [REAL_FOLLOWING, REAL_PATIENCE] = [10_000, 500];
const IS_AT_WORK = /^(FSReq|CloseReq|Immediate|GetAddr|.*ConnectWrap|.*WriteWrap)/;

let skipped = 0;
let date = { startsAt: real.dateNow(), since: real.now(), ticks: true };
let lastId = 0;
/** @type {Timer[]} The earliest comes first. */
let waiting = [];
/** @type {(isIdle?: boolean) => void} */
let wake = () => {};

const now = () => real.now() + skipped;
const dateNow = () => Math.floor(date.startsAt + (date.ticks ? now() - date.since : 0));
export const nextRound = () => new Promise((resolve) => real.setImmediate(resolve));

export function skip(milliseconds) {
  skipped += milliseconds;
  news.skipped += milliseconds / 1000;
}

export function setDate({ seconds, ticks }) {
  date = { startsAt: seconds * 1000, since: now(), ticks };
}

export function forgetTimers() {
  waiting = [];
}

class Timer {
  #resource = new AsyncResource("Timeout");
  #test = scope().test;
  #hasRef = true;
  #isCleared = false;
  #id = ++lastId;
  due = 0;
  turn = test.turn;
  /** A deadline ends other work, and is not worth waiting for alone. */
  isDeadline = false;

  constructor(callback, delay, repeats) {
    this.callback = callback;
    this.repeats = repeats;
    this.delay = delay >= 1 && delay <= LONGEST_TIMER ? Number(delay) : 1;
    this.refresh();
  }

  refresh() {
    if (this.#isCleared || this.#test.isStopped) return this;
    this.#leave();
    this.due = now() + this.delay;
    const place = waiting.findLastIndex((each) => each.due <= this.due) + 1;
    waiting.splice(place, 0, this);
    if (place === 0) wake();
    return this;
  }

  fire() {
    this.repeats ? this.refresh() : this.#leave();
    // From a callback of Node's own, so that an error in it is uncaught, as it would be.
    real.setImmediate(() => this.#isCleared || this.#resource.runInAsyncScope(this.callback, this));
  }

  #leave() {
    const place = waiting.indexOf(this);
    if (place >= 0) waiting.splice(place, 1);
  }

  close() {
    this.#isCleared = true;
    this.#leave();
    return this;
  }

  ref() {
    this.#hasRef = true;
    return this;
  }

  unref() {
    this.#hasRef = false;
    return this;
  }

  hasRef() {
    return this.#hasRef;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

/** It ends early, and without an error, if the signal is aborted. */
export function sleep(milliseconds, signal = undefined) {
  return new Promise((resolve) => {
    const end = () => {
      timer.close();
      signal?.removeEventListener("abort", end);
      resolve(undefined);
    };
    const timer = new Timer(end, milliseconds, false);
    signal?.aborted ? end() : signal?.addEventListener("abort", end);
  });
}

function starter(repeats) {
  return (callback, delay, ...args) => {
    if (typeof callback !== "function") return real.setTimeout(callback);
    return new Timer(args.length ? () => callback(...args) : callback, delay, repeats);
  };
}

function clear(timer) {
  const own = typeof timer === "object" ? timer : waiting.find((each) => Number(each) === Number(timer));
  own instanceof Timer ? own.close() : real.clearTimeout(timer);
}

async function promisedTimeout(delay, value, options = {}) {
  await sleep(delay, options.signal);
  // Node's own raises its usual error for a signal that is aborted.
  return options.signal?.aborted ? timerPromises.setImmediate(value, options) : value;
}

async function* promisedInterval(delay, value, options) {
  for (;;) yield await promisedTimeout(delay, value, options);
}

const replaced = {
  setTimeout: Object.assign(starter(false), { [promisify.custom]: promisedTimeout }),
  setInterval: starter(true),
  clearTimeout: clear,
  clearInterval: clear,
};
Object.assign(globalThis, replaced);
Object.assign(timers, replaced);
Object.assign(timerPromises, { setTimeout: promisedTimeout, setInterval: promisedInterval });
timerPromises.scheduler.wait = (delay, options) => promisedTimeout(delay, undefined, options);

AbortSignal.timeout = (delay) => {
  const controller = new AbortController();
  const abort = () => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
  new Timer(abort, delay, false).isDeadline = true;
  return controller.signal;
};

performance.now = now;
const nanoseconds = () => real.hrtime() + BigInt(Math.round(skipped * 1e6));
const hrtime = ([seconds, rest] = [0, 0]) => {
  const passed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
  return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
};
Object.assign(process, { hrtime: Object.assign(hrtime, { bigint: nanoseconds }) });
real.Date.now = dateNow;
globalThis.Date = real.Date.prototype.constructor = new Proxy(real.Date, {
  construct: (kind, args, target) => Reflect.construct(kind, args.length ? args : [dateNow()], target),
  apply: () => new real.Date(dateNow()).toString(),
});
const formats = Intl.DateTimeFormat.prototype;
const [formatter, formatToParts] = [Object.getOwnPropertyDescriptor(formats, "format").get, formats.formatToParts];
Object.defineProperty(formats, "format", {
  get() {
    return (moment = dateNow()) => formatter.call(this)(moment);
  },
});
formats.formatToParts = function (moment = dateNow()) {
  return formatToParts.call(this, moment);
};

// Node says this when no file, socket, child or thread is left to wait for. The agent's own listeners must not hear it.
const emit = process.emit;
Object.assign(process, {
  emit(event, ...args) {
    if (event !== "beforeExit") return emit.call(this, event, ...args);
    real.setImmediate(() => wake(true));
    return true;
  },
});

/** Gives true if Node fell idle within the time. */
function rest(milliseconds, keepsAlive) {
  return new Promise((resolve) => {
    const timer = real.setTimeout(() => wake(), Math.min(milliseconds, LONGEST_TIMER));
    if (!keepsAlive) timer.unref();
    wake = (isIdle = false) => {
      wake = () => {};
      real.clearTimeout(timer);
      resolve(isIdle);
    };
  });
}

async function fireIfDue() {
  if (!(waiting[0]?.due <= now())) return false;
  waiting[0].fire();
  await nextRound();
  return true;
}

const skipsNothing = () => test.settings.isLive || test.usesRealService;

/** Runs the timers until the promise settles. It gives false if that can never happen. */
export async function runUntil(promise) {
  let isSettled = false;
  const settle = () => {
    isSettled = true;
    wake();
  };
  promise.then(settle, settle);
  while (!isSettled) {
    if (await fireIfDue()) continue;
    const isIdle = !isSettled && (await rest((waiting[0]?.due ?? Infinity) - now(), skipsNothing() && waiting.length));
    if (!isIdle || isSettled) continue;
    const pause = (waiting[0]?.due ?? Infinity) - now();
    if (pause > (test.settings.isAboutTime ? LONGEST_TIMER : FOLLOWED_FOR)) return false;
    skip(Math.max(0, pause));
  }
  return true;
}

/** After a fault, what is under way must come to rest before the next test begins. It gives whether it did. */
export function comeToRest() {
  forgetTimers();
  return rest(REAL_PATIENCE, false);
}

/** Lets the work that a turn has left running finish. Older timers count only after the last turn. */
export async function followBackground(isLast, realLimit) {
  const started = real.now();
  const limit = Math.min(REAL_FOLLOWING, realLimit);
  const end = now() + (test.settings.isLive ? limit : FOLLOWED_FOR);
  const isFollowed = (timer) =>
    timer.due <= end &&
    !timer.isDeadline &&
    (isLast || timer.turn === test.turn) &&
    (timer.hasRef() || !skipsNothing());
  while (!test.isStopped && real.now() - started < limit) {
    if (await fireIfDue()) continue;
    const isPatient = real.now() - started < Math.min(REAL_PATIENCE, limit / 2);
    const isIdle = await rest(isPatient ? 10 : 1, false);
    const isUnfinished = test.operations.some((each) => !each.atEnd);
    if (!isIdle && process.getActiveResourcesInfo().some((kind) => IS_AT_WORK.test(kind))) continue;
    if (!waiting.some(isFollowed)) {
      if (isIdle || !(isUnfinished || isPatient)) return;
    } else if (test.settings.isLive) {
      await rest(waiting[0].due - now(), true);
    } else if (isIdle || !(isPatient || isUnfinished)) {
      skip(Math.max(0, waiting[0].due - now()));
    }
  }
}
