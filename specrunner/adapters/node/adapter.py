"""What the engine sees of an agent in Node."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from specrunner.adapters.base import Adapter, Agent, Driver, Mismatch
from specrunner.adapters.node.drivers import FunctionDriver, GraphDriver, ToolDriver
from specrunner.adapters.node.runner import Runner
from specrunner.harness.parts import Parts, ToolPart
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.intercept.node.calls import current_test
from specrunner.load.test import Setup
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.transcript import Outline, ToolOutline
from specrunner.tree import KEY

_DRIVERS: dict[str, Callable[[Runner, Plan, str], Driver]] = {
    "graph": GraphDriver,
    "call": FunctionDriver,
    "tool": ToolDriver,
}
_OF_ANY = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS))
_OF_A_GRAPH = _OF_ANY | {Signal.TOOL_MESSAGES, Signal.NODES, Signal.STATE, Signal.STORE, Signal.PAUSES}


class Node(Adapter):
    """No Python object is ever one of its agents or their parts."""

    def __init__(self, traces: bool) -> None:
        self._runner: Runner | None = None
        if traces:
            # LangChain then sends each trace before its run ends.
            os.environ["LANGCHAIN_CALLBACKS_BACKGROUND"] = "false"

    def is_agent(self, value: Any) -> bool:
        return False

    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        return True

    def load(self, agent: Setup, project: Project) -> Agent:
        if agent.built or agent.app_args:
            form = "an agent that is built in YAML" if agent.built else "an agent with app"
            raise CannotLoad(
                f"{form} takes only Python", "Name an agent that the file exports, as in src/agent.ts:agent."
            )
        self._runner = Runner(agent, project)
        return NodeAgent(self._runner)

    def tools_named(self, name: str) -> list[ToolPart]:
        return [_as_part({"name": name})] if self._runner and self._runner.calls.sees(name) else []


class NodeAgent(Agent):
    """Node imports the user's files again for each test, so what it says of the agent holds for one test."""

    mocks_functions = True

    def __init__(self, runner: Runner) -> None:
        super().__init__(None, Parts())
        self._runner = runner
        self._load()

    def _load(self) -> None:
        self._runner.load(*current_test())
        described, self.parts = self._runner.described, self._runner.calls.parts
        self.parts.tools = {tool.name: tool for tool in map(_as_part, described["tools"])}
        self.parts.models = [(f"{name} ({kind})", lambda: None) for name, kind in described.get("models", ()) if name]
        self.nodes = tuple(described.get("nodes", ()))
        self.observes = _OF_A_GRAPH if described["kind"] == "graph" else _OF_ANY
        self.tool_under_test = next(iter(self.parts.tools.values())) if described["kind"] == "tool" else None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._load()
        yield

    def outline(self) -> Outline:
        described = self._runner.described
        known = described.get("input", {}).get("properties", {})
        taken = (
            {"properties": {key: known.get(key, {}) for key in keys}} if (keys := described.get("inputKeys")) else {}
        )
        edges = tuple(sorted({(source, target) for source, target in described.get("edges", ())}))
        return replace(
            self.parts.outline(), nodes=self.nodes, edges=edges, input=taken, context=described.get("context", {})
        )

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        self._runner.begin_test(plan)
        if plan.retriever_mocks:
            hint = "Mock the tool or the function that searches."
            raise Mismatch("retriever_mocks work only for agents in Python", ("retriever_mocks", KEY), hint)
        return _DRIVERS[self._runner.described["kind"]](self._runner, plan, test_name)


def _as_part(tool: dict[str, Any]) -> ToolPart:
    name = tool["name"]
    return ToolPart(name, [], partial(ToolOutline, name, tool.get("description") or "", tool.get("parameters") or {}))
