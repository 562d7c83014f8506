// Tells which operations are certain to have ended before another starts, from which promise waited for which.
// Timing plays no part, so two requests that nothing puts in order count as parallel on every run.
import { createHook, executionAsyncResource } from "node:async_hooks";
import { promiseHooks } from "node:v8";
import { sleep } from "./clock.mjs";
import { call, scope, test, within } from "./test.mjs";

// Knowledge is {test, bits}, with a bit for each operation that has ended. It is never changed, so it can be shared.
const [KNOWN, SETTLED, AWAITED, INPUTS] = ["known", "settled", "awaited", "inputs"].map((name) => Symbol(name));

export function merged(first, second) {
  if (first === second || second?.test !== test) return first;
  if (first?.test !== test) return second;
  const bits = first.bits | second.bits;
  return bits === first.bits ? first : bits === second.bits ? second : { test, bits };
}

export const known = () => executionAsyncResource()[KNOWN];

/** Only after an await: before one, the caller would learn it too. */
export function learn(knowledge) {
  executionAsyncResource()[KNOWN] = merged(known(), knowledge);
}

export function learnAllThatEnded() {
  for (const operation of test.operations) learn(operation.atEnd);
}

createHook({
  init(_id, type, _trigger, resource) {
    if (type !== "PROMISE") resource[KNOWN] = known();
  },
}).enable();

promiseHooks.createHook({
  init(promise, parent) {
    promise[KNOWN] = known();
    promise[AWAITED] = parent;
  },
  before(promise) {
    promise[KNOWN] = merged(promise[KNOWN], promise[AWAITED]?.[SETTLED]);
    promise[AWAITED] = undefined;
  },
  settled(promise) {
    const inputs = promise[INPUTS]?.every((each) => SETTLED in each) ? promise[INPUTS] : [];
    promise[SETTLED] = inputs.reduce((all, each) => merged(all, each[SETTLED]), merged(promise[SETTLED], known()));
  },
});

// These settle while the last of their inputs does, and that one knows nothing of the others.
for (const name of ["all", "allSettled"]) {
  const original = Promise[name];
  Promise[name] = function (values) {
    if (typeof values?.[Symbol.iterator] !== "function") return original.call(this, values);
    const inputs = Array.from(values, (each) => this.resolve(each));
    return Object.assign(original.call(this, inputs), { [INPUTS]: inputs });
  };
}

/** The latest of the operations that are known to have ended. The others came before one of these. */
function latest() {
  const numbers = [];
  let rest = known()?.test === test ? known().bits : 0n;
  for (let number = test.operations.length - 1; rest && number >= 0; number--) {
    if ((rest >> BigInt(number)) & 1n) {
      numbers.push(number);
      rest &= ~test.operations[number].atEnd.bits;
    }
  }
  return numbers;
}

/** A request, a tool run or a node. Python follows it step by step, and `reply` is what it said last. */
export class Operation {
  constructor(kind, details, site = undefined) {
    this.site = site;
    this.atEnd = undefined;
    this.test = scope().test;
    this.number = this.test.operations.length;
    const place = { number: this.number, scope: scope().operation?.number, after: latest() };
    this.test.operations.push(this);
    this.reply = call("begin", { kind, ...place, ...details }, site);
  }

  step(details = {}) {
    this.reply = call("step", { number: this.number, after: latest(), ...details }, this.site);
    return this.reply;
  }

  async waitOutDelay(signal = undefined) {
    while (this.reply.wait !== undefined) {
      await sleep(this.reply.wait * 1000, this.reply.isLook ? undefined : signal);
      this.step({ isAborted: signal?.aborted });
    }
  }

  run(work, changes = {}) {
    return within({ operation: this, modelCall: undefined, ...changes }, work);
  }

  /** From here on, the current code comes after it. */
  end() {
    this.atEnd = merged(known(), { test: this.test, bits: 1n << BigInt(this.number) });
    learn(this.atEnd);
  }
}
