"""A LangGraph graph, driven through a test's turns."""

import dataclasses
import inspect
import typing
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from specrunner.adapters.base import Agent, Driver, Memory, Mismatch, TurnResult, refuse_unknown_keys
from specrunner.adapters.call_driver import read_output
from specrunner.adapters.langchain import messages as message_format
from specrunner.adapters.langchain import routes, versions
from specrunner.adapters.langchain.context import with_context
from specrunner.adapters.langchain.memory import GraphMemory
from specrunner.adapters.langchain.messages import as_messages, from_input, messages_key, text_of, to_messages
from specrunner.adapters.langchain.pauses import pauses_in, unsaved_snapshot, with_paused_subgraphs
from specrunner.adapters.langchain.schemas import if_possible, key_by_key
from specrunner.adapters.langchain.server import Server
from specrunner.adapters.run_config import run_config
from specrunner.failures import Crash
from specrunner.harness.parts import Parts
from specrunner.harness.plain_data import to_data
from specrunner.harness.project import Project
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Message, Outline, Pause
from specrunner.tree import KeyPath


class GraphAgent(Agent):
    """A compiled graph, with what stays the same from test to test. One that a `server` has built is for one test."""

    observes = frozenset(Signal) - {Signal.STREAM}

    def __init__(self, graph: Any, parts: Parts, project: Project, server: Server | None = None) -> None:
        super().__init__(graph, parts)
        self.project, self.server = project, server
        self.is_async |= bool(project.graph_id)
        builder = getattr(graph, "builder", None)
        self.input_keys: list[str] | None = list(builder.schemas[versions.input_schema(builder)]) if builder else None
        self.has_state = self.input_keys not in (None, ["__root__"])
        self.messages_key, self.nodes = messages_key(graph), routes.node_names(graph)

    def outline(self) -> Outline:
        graph = self.subject
        taken = if_possible(graph.get_input_jsonschema)
        if self.has_state:
            described = taken or key_by_key(versions.input_schema(graph.builder))
            keys = {key: described.get("properties", {}).get(key, {}) for key in self.input_keys or ()}
            taken = {"properties": keys, "$defs": described.get("$defs", {})}
        context = if_possible(lambda: graph.get_context_jsonschema()) or key_by_key(versions.context_schema(graph))
        edges = tuple(routes.declared(graph))
        return dataclasses.replace(self.parts.outline(), nodes=self.nodes, edges=edges, input=taken, context=context)

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        return _GraphDriver(self, plan, test_name, is_async)


class _GraphDriver(Driver):
    """A graph in one test."""

    def __init__(self, agent: GraphAgent, plan: Plan, test_name: str, is_async: bool) -> None:
        self._agent, self._plan, self._test_name, self._is_async = agent, plan, test_name, is_async
        self._graph = agent.subject
        self._server = agent.server or (Server(agent.project, plan, test_name) if agent.project.graph_id else None)
        self._memory = self._server.memory if self._server else GraphMemory.of(agent, plan, agent.project)
        self._streamed: list[str] = []
        self._snapshot: Any = None
        self._states: dict[str, Any] = {}
        self._known: dict[str, dict[Any, Message]] = {}
        self._was_resumed = self._has_structured = False
        self._given: list[BaseMessage] = []
        self._interrupts: dict[str, Any] | None = None

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        agent, self._was_resumed = self._agent, False
        self._given, self._interrupts = [] if isinstance(given, dict) else from_input(given), None
        self._memory.begin_turn(thread)
        if isinstance(given, dict):
            if agent.has_state and agent.input_keys:
                refuse_unknown_keys(given, agent.input_keys, "the graph's input has no key", at, "Its keys")
            value = settle(given)
        elif not agent.has_state:
            value = self._input_without_state(given)
        elif agent.messages_key in (agent.input_keys or ()):
            value = {agent.messages_key: self._given}
        else:
            hint = f"Give input as a mapping. Its keys: {listed(agent.input_keys or ())}."
            raise Mismatch("this graph takes no messages", at, hint)
        await self._run(value, thread)

    def _input_without_state(self, given: Any) -> Any:
        """A graph of the functional API says what it takes by the type of its first parameter."""
        bound = next(iter(self._graph.nodes.values())).bound
        function = getattr(bound, "func", None) or getattr(bound, "afunc", None)
        parameters = inspect.signature(function).parameters if function and not self._agent.input_keys else {}
        takes = next((each.annotation for each in parameters.values()), list)
        if takes in (str, "str") and isinstance(given, str):
            return str(given)
        is_mapping = (
            typing.is_typeddict(takes) or "dict" in str(takes).lower().partition("[")[0] or hasattr(takes, "__total__")
        )
        return {"messages": self._given} if is_mapping else self._given

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        self._given, self._interrupts, self._was_resumed = [], None, True
        self._memory.begin_turn(thread, resumes=True)
        await self._run(versions.resume_with(answers), thread)

    async def _run(self, value: Any, thread: str) -> None:
        self._has_structured, self._snapshot, self._streamed = False, None, []
        if self._server:
            async with self._server.run(self._agent.subject, thread) as (graph, config):
                await self._stream(graph, value, config, thread)
        else:
            await self._memory.fill(self._is_async)
            await self._stream(self._graph, value, run_config(self._plan, self._test_name, thread), thread)

    async def _stream(self, graph: Any, value: Any, config: Any, thread: str) -> None:
        modes = ["values", "updates", "messages"] if self._plan.stream else ["values", "updates"]
        given = self._server.context(graph) if self._server else self._plan.context
        config, options = with_context(graph, given, config, self._agent.parts)
        # Whether production streams what its subgraphs say is not known here, so it counts.
        options |= {"stream_mode": modes, "subgraphs": self._plan.stream}
        if self._agent.has_state:
            # An output schema would hide the rest of the state, the messages too.
            options["output_keys"] = graph.stream_channels_asis
        if self._is_async:
            async for event in graph.astream(value, config, **options):
                self._take(event, thread)
        else:
            for event in graph.stream(value, config, **options):
                self._take(event, thread)
        if self._interrupts is None:
            return
        if not graph.checkpointer:
            self._snapshot = unsaved_snapshot()
        elif self._is_async:
            self._snapshot = await graph.aget_state(config, subgraphs=True)
        else:
            self._snapshot = graph.get_state(config, subgraphs=True)

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        return self._memory.explain(crash, error)

    def _take(self, event: Any, thread: str) -> None:
        *subgraph, mode, payload = event
        if any(subgraph) and mode != "messages":
            return
        if isinstance(payload, dict) and "__interrupt__" in payload:
            self._interrupts = (self._interrupts or {}) | {
                versions.pause_id(each): each.value for each in payload["__interrupt__"]
            }
            rest = {key: value for key, value in payload.items() if key != "__interrupt__"}
            payload = rest or self._states.get(thread)
        if mode == "updates" and self._agent.has_state and isinstance(payload, dict):
            updates = (each for value in payload.values() for each in (value if type(value) is list else [value]))
            self._has_structured |= any(isinstance(each, dict) and "structured_response" in each for each in updates)
        if mode == "messages" and isinstance(payload[0], AIMessage):
            self._streamed.append(text_of(payload[0].content))
        if mode == "values":
            self._states[thread] = payload

    def result(self, thread: str) -> TurnResult:
        state, agent = self._states.get(thread), self._agent
        if agent.has_state:
            said = (state or {}).get(agent.messages_key)
            # The state keeps an earlier turn's.
            structured = (state or {}).get("structured_response") if self._has_structured else None
        else:
            said, structured = read_output(state, self._given, lambda: message_format)
        messages = as_messages(said)
        pauses: list[Pause] = []
        if self._interrupts is not None:
            pauses = [Pause(to_data(value), None, key or None) for key, value in self._interrupts.items()] or [Pause()]
            if self._snapshot:
                pauses = pauses_in(self._snapshot, set(self._interrupts)) or pauses
                messages = with_paused_subgraphs(messages, self._snapshot, agent.messages_key)
        streamed = "".join(self._streamed) if self._plan.stream else None
        return TurnResult(*self._changes(messages, thread), to_data(structured), tuple(pauses), streamed=streamed)

    def memory(self, thread: str) -> Memory:
        state, store = to_data(self._states.get(thread)), self._memory.items()
        if self._agent.has_state:
            return Memory(state or {}, store, tuple(self._graph.stream_channels_list))
        return Memory(state, store)

    def _changes(self, messages: list[BaseMessage], thread: str) -> tuple[tuple[Message, ...], dict[int, Message]]:
        known = self._known.setdefault(thread, {})
        # Without a reducer, a state holds only this turn's messages, however like the last turn's they are.
        if messages and any(messages[0] is each for each in self._given):
            known.clear()
        added, edited = [], {}
        for index, each in enumerate(messages):
            key = each.id or (index, each.type, str(each.content))
            if key not in known:
                added.append(known.setdefault(key, *to_messages([each])))
            elif self._was_resumed:
                # A person may have edited a draft at the pause.
                (edited[id(known[key])],) = to_messages([each])
        return tuple(added), edited
