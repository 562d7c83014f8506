"""A graph, an agent that is simply called, and a tool, each for the length of one test."""

import re
from dataclasses import replace
from typing import Any

from specrunner.adapters import sdk_messages
from specrunner.adapters.base import Driver, Memory, Mismatch, TurnResult, refuse_unknown_keys
from specrunner.adapters.call_driver import CallDriver, read_output
from specrunner.adapters.memory import MemoryRules, blame
from specrunner.adapters.node.runner import Runner
from specrunner.adapters.sdk import approval
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.failures import Crash
from specrunner.harness.plain_data import to_text
from specrunner.intercept.node.operations import Json
from specrunner.matchers.values import settle
from specrunner.phrasing import listed
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Message, Pause, StoredItem
from specrunner.tree import KEY, KeyPath


class _Messages:
    """The format of messages. Those that the agent has made stay in Node, and are known here by their numbers."""

    from_input, to_message = staticmethod(sdk_messages.from_input), staticmethod(sdk_messages.plain)

    @staticmethod
    def as_messages(value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [value]
        return [each if isinstance(each, Message) else Message("assistant", to_text(each)) for each in items]


def _for_node(message: Message) -> Json:
    if not isinstance(message, SdkMessage):
        return {"role": message.role, "content": message.content}
    if message.own:
        return {"number": message.own[0]}
    more = {"name": message.name, "calls": message.tool_calls, "callId": message.call_id}
    return {"role": message.role, "content": message.blocks or message.content} | {k: v for k, v in more.items() if v}


class GraphDriver(Driver):
    """A graph of LangGraph JS."""

    def __init__(self, runner: Runner, plan: Plan, test_name: str) -> None:
        self._runner, self._plan, self._test_name, self._graph = runner, plan, test_name, runner.described
        self._rules = MemoryRules(plan, self._graph["hasCheckpointer"], self._graph["hasStore"])
        self._unstored = [(each.namespace, each.key, settle(each.value)) for each in plan.store]
        self._known: dict[str, dict[Any, Message]] = {}
        self._given: list[Any] = []
        self._was_resumed = False

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        keys, self._was_resumed, self._runner.result = self._graph.get("inputKeys"), False, {}
        self._given = [] if isinstance(given, dict) else sdk_messages.from_input(given)
        self._rules.begin_turn(thread)
        if isinstance(given, dict):
            refuse_unknown_keys(given if keys else (), keys or (), "the graph's input has no key", at, "Its keys")
            return self._run(thread, at, {"mapping": settle(given)})
        if keys and self._graph["messagesKey"] not in keys:
            raise Mismatch("this graph takes no messages", at, f"Give input as a mapping. Its keys: {listed(keys)}.")
        return self._run(thread, at, {"messages": list(map(_for_node, self._given))})

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        self._given, self._was_resumed, self._runner.result = [], True, {}
        self._rules.begin_turn(thread, resumes=True)
        self._run(thread, ("agent",), {"answers": answers})

    def _run(self, thread: str, at: KeyPath, given: Json) -> None:
        items, self._unstored = self._unstored, []
        self._runner.turn(self._plan, self._test_name, thread, at, given | {"store": items})

    def result(self, thread: str) -> TurnResult:
        self._runner.calls.catch_up()
        seen = self._runner.result
        said, structured = seen.get("messages", []), seen.get("structured")
        if not self._graph.get("inputKeys"):
            said, structured = read_output(seen.get("output"), self._given, _Messages)
        known, added, edited = self._known.setdefault(thread, {}), [], {}
        # Without a reducer, a state holds only this turn's messages, however like the last turn's they are.
        if seen.get("startsAnew", True):
            known.clear()
        for index, each in enumerate(said):
            key = (getattr(each, "own", None) or [0, None])[1] or (index, each.role, each.content)
            if key not in known:
                added.append(known.setdefault(key, sdk_messages.plain(each)))
            elif self._was_resumed:
                # A person may have edited a draft at the pause.
                edited[id(known[key])] = sdk_messages.plain(each)
        pauses = tuple(Pause(each.get("value"), each.get("before"), each.get("id")) for each in seen.get("pauses", ()))
        streamed = seen.get("streamed", "") if self._plan.stream else None
        return TurnResult(tuple(added), edited, structured, pauses, streamed=streamed)

    def memory(self, thread: str) -> Memory:
        seen, keys = self._runner.result, tuple(self._graph.get("stateKeys", ()))
        store = tuple(StoredItem(tuple(namespace), key, value) for namespace, key, value in seen.get("store", ()))
        return Memory(seen.get("state", {} if keys else None), store, keys)

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        said = f"{crash.raised} {crash.frames[-1].code if crash.frames else ''}"
        for part in ("Store", "Checkpointer"):
            if not self._graph[f"has{part}"] and re.search(rf"(?i)(\b|get){part}\b", said):
                return blame(part.lower(), crash)
        return crash


class FunctionDriver(CallDriver):
    """A function, a chain, or an agent of the AI SDK."""

    def __init__(self, runner: Runner, plan: Plan, test_name: str) -> None:
        super().__init__(False, lambda _: False, _Messages)
        self._runner, self._plan, self._test_name = runner, plan, test_name
        if plan.store:
            raise Mismatch("only a graph has a store", ("store", KEY), "Name the graph itself as the agent.")

    def call(self, given: Any, thread: str, at: KeyPath) -> Any:
        order: Json = {"mapping": settle(given)} if isinstance(given, dict) else {}
        if [each.role for each in self._given] == ["user"]:
            order["text"] = self._given[0].content
        order["conversation"] = list(map(_for_node, self.conversation(thread)))
        self._runner.turn(self._plan, self._test_name, thread, at, order)
        output = self._runner.result.get("output")
        if isinstance(output, dict) and "__interrupt__" in output:
            output["__interrupt__"] = [Pause(each.get("value"), id=each.get("id")) for each in output["__interrupt__"]]
        return output

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        if "pauses" not in self._runner.result:
            return await super().resume(answers, thread)
        self._given, self._output = [], None
        order: Json = {"answers": {key: approval(each) for key, each in answers.items()}}
        order["conversation"] = list(map(_for_node, self.conversation(thread)))
        self._runner.turn(self._plan, self._test_name, thread, ("agent",), order)
        self._output = self._runner.result.get("output")
        return None

    def result(self, thread: str) -> TurnResult:
        self._runner.calls.catch_up()
        seen, result = self._runner.result, super().result(thread)
        if "pauses" in seen:
            pauses = tuple(Pause(each["value"], id=each["id"]) for each in seen["pauses"])
            result = replace(result, pauses=pauses, observed=result.observed | {Signal.PAUSES})
        if nodes := tuple(seen.get("nodes", ())):
            result = replace(result, nodes=nodes, observed=result.observed | {Signal.NODES})
        return replace(result, structured=seen.get("structured", result.structured), streamed=seen.get("streamed"))


class ToolDriver(Driver):
    """The tool of a tool test."""

    def __init__(self, runner: Runner, plan: Plan, test_name: str) -> None:
        self._runner, self._plan, self._test_name = runner, plan, test_name

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        (tool,) = self._runner.described["tools"]
        schema = tool.get("parameters", {})
        if "properties" in schema and not schema.get("additionalProperties"):
            refuse_unknown_keys(given, schema["properties"], f"{tool['name']} takes no", at, "It takes")
        self._runner.turn(self._plan, self._test_name, thread, at, {"mapping": settle(given, schema)})

    def result(self, thread: str) -> TurnResult:
        seen = self._runner.result
        return TurnResult(tool_result=to_text(seen["output"]) if "output" in seen else None)
