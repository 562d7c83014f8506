// A LangGraph graph, or an agent of createAgent, driven through a test's turns.
import { forLangChain, fromMessages, isMessage, textOf, toData, toMessages, withMessages } from "./data.mjs";
import { Mismatch } from "./errors.mjs";
import { idOf, isTool, partsOf, schemaOf } from "./langchain.mjs";
import { library } from "./libraries.mjs";
import { test } from "./test.mjs";

const isCompiled = (value) => value?.lg_is_pregel === true;
const isBuilder = (value) => typeof value?.compile === "function" && typeof value.addNode === "function";
export const isGraph = (value) => isCompiled(value) || isBuilder(value) || isCompiled(value?.graph);

/** Each graph, with what the names of its nodes start with. */
function withSubgraphs(graph) {
  const inner = [...graph.getSubgraphs(undefined, true)].map(([name, each]) => [
    `${name.replaceAll("|", "/")}/`,
    each.graph ?? each,
  ]);
  return [["", graph], ...inner];
}

export const nodesOf = (graph) =>
  withSubgraphs(graph).flatMap(([prefix, each]) =>
    Object.keys(each.nodes ?? {})
      .filter((name) => !name.startsWith("__"))
      .map((name) => prefix + name),
  );

function edgesOf({ edges = [], waitingEdges = [], nodes = {}, branches = {} } = {}) {
  const fixed = [
    ...edges,
    ...[...waitingEdges].flatMap(([sources, target]) => sources.map((source) => [source, target])),
  ];
  const byCommand = Object.entries(nodes).flatMap(([name, node]) => (node.ends ?? []).map((target) => [name, target]));
  const byRoute = Object.entries(branches).flatMap(([name, routes]) =>
    Object.values(routes).flatMap((route) => Object.values(route.ends ?? {}).map((target) => [name, target])),
  );
  return [...fixed, ...byCommand, ...byRoute];
}

/** A subgraph that shares the conversation hands its messages up only when it ends. */
function pausedMessages(messages, snapshot, key) {
  let all = messages;
  for (const { state } of snapshot?.tasks ?? []) {
    const [inner, have] = [[state?.values?.[key] ?? []].flat(), new Set(all.map((each) => each.id))];
    if (state?.tasks && (!all.length || inner.some((each) => have.has(each.id)))) {
      all = pausedMessages(all.concat(inner.filter((each) => !have.has(each.id))), state, key);
    }
  }
  return all;
}

const breakpoints = (snapshot) =>
  snapshot.tasks.flatMap((task) =>
    task.state?.tasks ? breakpoints(task.state) : snapshot.next.includes(task.name) ? [task.name] : [],
  );

export class GraphAgent {
  #states = new Map();
  #turn = { thread: "", given: [], pauses: undefined, snapshot: undefined, streamed: "", hasStructured: false };
  #runs = 0;

  /** `factory` builds the graph anew for each later run, as LangGraph's server does. */
  constructor(found, factory = undefined) {
    const { memory, isServed } = test.settings;
    this.factory = factory;
    this.isGivenMemory = memory ? memory === "server" : isServed || isBuilder(found);
    this.given = { checkpointer: new library.MemorySaver(), store: new library.InMemoryStore() };
    this.#take(found);
  }

  #take(found) {
    const compiled = isBuilder(found) ? found.compile() : found;
    const graph = isCompiled(compiled) ? compiled : compiled.graph;
    this.options = compiled.options;
    this.graph = graph;
    this.runner = test.settings.isServed ? graph : compiled;
    for (const [name, value] of this.isGivenMemory ? Object.entries(this.given) : []) {
      if (test.settings.isServed || typeof graph[name] !== "object") graph[name] = value;
    }
    const { builder, channels } = graph;
    const keys = Object.keys(builder?._schemaDefinitions?.get(builder._inputDefinition) ?? { __root__: true });
    this.inputKeys = keys.includes("__root__") ? undefined : keys;
    const conversation = Object.keys(channels).find((name) => /messages/i.test(channels[name].operator?.name));
    this.messagesKey = "messages" in channels ? "messages" : (conversation ?? "messages");
  }

  describe() {
    const { graph, inputKeys, messagesKey } = this;
    if (!library._runWithRetry)
      throw new Mismatch("specrunner does not work with this version or this bundle of LangGraph");
    const graphs = withSubgraphs(graph);
    const runnables = graphs.flatMap(([, each]) =>
      Object.values(each.builder?.nodes ?? {}).map((node) => node.runnable),
    );
    const context = this.options?.contextSchema ?? graph.builder?._configRuntimeSchema;
    return {
      kind: "graph",
      ...partsOf(runnables.flatMap((each) => each?.tools ?? []).filter(isTool)),
      nodes: nodesOf(graph),
      edges: graphs.flatMap(([prefix, each]) => edgesOf(each.builder).map((edge) => edge.map((name) => prefix + name))),
      inputKeys,
      messagesKey,
      input: schemaOf(graph.builder?._schemaRuntimeDefinition),
      stateKeys: inputKeys && graph.streamChannelsList,
      context: context ? schemaOf(context) : {},
      takesContext: "_validateContext" in graph,
      hasCheckpointer: Boolean(graph.checkpointer),
      hasStore: Boolean(graph.store),
    };
  }

  async #fill(items) {
    for (const [index, [namespace, key, value]] of items.entries()) {
      await this.graph.store.put(namespace, key, value).catch((error) => {
        throw new Mismatch(`the store does not take this item: ${error.message}`, { at: ["store", index] });
      });
    }
  }

  #input({ messages, mapping, answers }) {
    if (messages) {
      const given = fromMessages(messages, forLangChain);
      this.#turn.given = given;
      return this.inputKeys ? { [this.messagesKey]: given } : given;
    }
    if (!answers) return mapping;
    const values = Object.values(answers);
    // Before version 0.3, a pause has no id to answer it by.
    const hasIds = Object.keys(answers).every((id) => /^[0-9a-f]{32}$/.test(id));
    return values.length ? new library.Command({ resume: hasIds ? answers : values[0] }) : null;
  }

  async send(order) {
    const { thread, config, context, streams, store } = order;
    const turn = { thread, given: [], pauses: undefined, snapshot: undefined, streamed: "", hasStructured: false };
    this.#turn = turn;
    if (this.#runs++ && this.factory) this.#take(await this.factory(config, context));
    await this.#fill(store);
    const options = {
      ...config,
      ...(context && { context }),
      streamMode: ["values", "updates", ...(streams ? ["messages"] : [])],
    };
    // An output schema would hide the rest of the state, the messages too.
    if (this.inputKeys) options.outputKeys = this.graph.streamChannelsAsIs;
    for await (const [mode, payload] of await this.runner.stream(this.#input(order), options)) {
      if (payload?.__interrupt__) {
        turn.pauses = new Map([
          ...(turn.pauses ?? []),
          ...payload.__interrupt__.map((each) => [idOf(each), each.value]),
        ]);
      } else if (mode === "values") {
        this.#states.set(thread, payload);
      } else if (mode === "updates") {
        turn.hasStructured ||= Object.values(payload ?? {})
          .flat()
          .some((update) => update?.structuredResponse !== undefined);
      } else if (payload[0]._getType?.() === "ai") {
        turn.streamed += textOf(payload[0].content);
      }
    }
    if (turn.pauses && this.graph.checkpointer) turn.snapshot = await this.graph.getState(config, { subgraphs: true });
  }

  /** Also after a turn that failed. */
  async result() {
    const { thread, given, pauses, snapshot, streamed, hasStructured } = this.#turn;
    const state = this.#states.get(thread);
    const said = this.inputKeys
      ? pausedMessages([state?.[this.messagesKey] ?? []].flat(), snapshot, this.messagesKey)
      : [];
    const asking = [...(pauses ?? [])].map(([id, value]) => ({
      id,
      value: toData(value),
      before: test.pausedNodes.get(id),
    }));
    const stops = pauses && !asking.length ? (snapshot ? breakpoints(snapshot) : [undefined]) : [];
    const items = (await this.graph.store?.batch([{ namespacePrefix: [], limit: 1e6, offset: 0 }]))?.[0] ?? [];
    return {
      state: toData(state),
      output: this.inputKeys ? undefined : withMessages(state),
      startsAnew: !this.inputKeys || given.includes(said[0]),
      messages: toMessages(said.filter((each) => isMessage(each) || typeof each === "string" || Array.isArray(each))),
      structured: hasStructured ? toData(state?.structuredResponse) : undefined,
      pauses: [...asking, ...stops.map((before) => ({ before }))],
      streamed,
      store: items.map(({ namespace, key, value }) => [namespace, key, toData(value)]),
    };
  }
}
