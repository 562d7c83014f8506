// Runs one agent for a Python worker. It only forwards: scripts, mocks and checks are all in Python.
import { syncBuiltinESMExports } from "node:module";
import { loadAgent } from "./agents.mjs";
import { exchange } from "./channel.mjs";
import { comeToRest, followBackground, forgetTimers, runUntil, setDate } from "./clock.mjs";
import { describeError, Mismatch } from "./errors.mjs";
import { beginFiles } from "./files.mjs";
import { resetLangChain } from "./langchain.mjs";
import { forgetModules, importFile, takeImports } from "./loader.mjs";
import { learnAllThatEnded } from "./order.mjs";
import { describeLibraries, haveLibrariesChanged } from "./shared.mjs";
import { possibleTools } from "./sources.mjs";
import { hasChangedNode, noteRandomValues, resetSurroundings, setZone, sharedNames } from "./surroundings.mjs";
import { atTheTop, beginTest, Stopped, scope, test } from "./test.mjs";

let agent;
let namesAfterLoad;
let libraries = new Map();

class Exit extends Error {}

process.exit = (code) => {
  const exit = new Exit(String(code ?? process.exitCode ?? 0));
  test.fail(exit);
  throw exit;
};

for (const event of ["uncaughtException", "unhandledRejection"]) {
  const note = (error) => {
    const isAccountedFor = error instanceof Stopped || error instanceof Exit || scope().test.isStopped;
    if (!isAccountedFor && process.listenerCount(event) === 1)
      exchange({ call: "lost_error", error: describeError(error) });
  };
  process.on(event, Object.assign(note, { isOwn: true }));
}

function outcomeOf(error) {
  if (error instanceof Stopped) return {};
  return error instanceof Mismatch
    ? { mismatch: error.details }
    : { error: describeError(error), isExit: error instanceof Exit };
}

/** Runs the agent's code to its end, and says how that went. */
async function attempt(work, clock) {
  setZone(clock);
  setDate(clock);
  const running = new Promise((resolve, reject) => {
    test.fail = reject;
    atTheTop(async () => {
      await undefined;
      learnAllThatEnded();
      return work();
    }).then(resolve, reject);
  });
  return (await runUntil(running)) ? running.then((value) => ({ value }), outcomeOf) : { isHung: true };
}

const COMMANDS = {
  async load(settings) {
    if (settings.isRecorded && !agent) noteRandomValues();
    beginTest(settings);
    forgetTimers();
    resetLangChain();
    resetSurroundings();
    beginFiles(settings.hasChangedFiles);
    const standIns = possibleTools(settings.file);
    for (const [file, keys] of Object.entries(settings.mocks))
      standIns[file] = [...new Set([...(standIns[file] ?? []), ...Object.keys(keys)])];
    forgetModules(standIns);
    const outcome = await attempt(async () => {
      agent = await loadAgent(settings);
      // The agent may import these only when it needs them, and a mock must be known to apply before then.
      for (const file of Object.keys(settings.mocks)) await importFile(file);
      return agent.describe();
    }, settings.clock);
    await takeImports();
    // As when each import adds an interceptor to a client that the library keeps.
    const needsNewProcess = haveLibrariesChanged(libraries);
    libraries = describeLibraries();
    namesAfterLoad = sharedNames();
    return { ...outcome, needsNewProcess };
  },

  async turn(order) {
    test.turn++;
    const outcome = await attempt(() => agent.send(order), order.clock);
    exchange({ call: "answered" });
    await followBackground(order.isLast, order.realSeconds * 1000);
    if (test.isStopped && !(await comeToRest())) test.leavesTraces = true;
    await takeImports();
    test.leavesTraces ||= haveLibrariesChanged(libraries) || describeLibraries().size > libraries.size;
    test.leavesTraces ||= sharedNames() !== namesAfterLoad;
    return { ...outcome, result: await agent.result() };
  },
};

async function serve() {
  syncBuiltinESMExports();
  for (let done = {}; ; ) {
    const { command, ...details } = exchange({ call: "done", ...done });
    done = await COMMANDS[command](details).catch((error) => ({ ownFault: String(error?.stack ?? error) }));
    const holdsSomethingOpen = process.getActiveResourcesInfo().some((kind) => !/^(Immediate|Timeout)$/.test(kind));
    done.leavesTraces = test.leavesTraces || holdsSomethingOpen || hasChangedNode();
  }
}

serve();
