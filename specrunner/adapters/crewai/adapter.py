"""Runs a crew, a flow or an agent of CrewAI, and sees its tools wherever it is run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crewai import Agent, Crew, CrewOutput, Flow, TaskOutput
from crewai.events import LLMStreamChunkEvent, crewai_event_bus
from crewai.hooks.dispatch import _global_hooks
from crewai.lite_agent_output import LiteAgentOutput
from crewai.tools.base_tool import BaseTool, Tool
from crewai.tools.structured_tool import CrewStructuredTool
from crewai.utilities.string_utils import sanitize_tool_name

from specrunner.adapters import sdk_messages, telemetry
from specrunner.adapters.base import Mismatch
from specrunner.adapters.sdk import SdkAdapter, SdkDriver, add_tool
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.harness.gateways.agent_scope import AgentScope
from specrunner.harness.gateways.asked_tool import asked, gate_method, gated
from specrunner.harness.own_model import asking
from specrunner.harness.parts import Parts
from specrunner.harness.project import Project
from specrunner.matchers.values import settle
from specrunner.patches import around
from specrunner.phrasing import listed
from specrunner.providers.base import parsed
from specrunner.tree import KEY, KeyPath

_OUTPUT_TOOL = "structured_output"


class _Driver(SdkDriver):
    """A crew and a flow take inputs, of which the context is a part. Only an agent is handed its conversation."""

    is_async, has_step_limit, shows = False, False, frozenset()

    @staticmethod
    def input_schema(agent: Any) -> dict[str, Any]:
        names = sorted(agent.fetch_inputs()) if isinstance(agent, Crew) else ()
        if isinstance(agent, Flow) and hasattr(agent.state, "model_json_schema"):
            known = agent.state.model_json_schema()
            return dict(known, properties={key: each for key, each in known["properties"].items() if key != "id"})
        return {"type": "object", "properties": {each: {"type": "string"} for each in names}} if names else {}

    async def run(self, given: list[SdkMessage], thread: str, at: KeyPath) -> None:
        if isinstance(self.agent, Agent):
            if self.plan.context:
                raise Mismatch("a single agent of CrewAI takes no context", ("context", KEY))
            history = self.threads.setdefault(thread, [])
            history += sdk_messages.written(given, "openai_chat")
            self._kick_off(self.agent.kickoff, list(history), self.agent.llm)
            history.append({"role": "assistant", "content": self._result.raw})
        elif len(given) > 1:
            raise Mismatch("a crew or a flow takes its inputs, not a list of messages", at)
        elif getattr(self.agent, "conversational", False):
            self._kick_off(lambda text: self.agent.handle_turn(text, session_id=thread), given[0].content)
        else:
            known = self.input_schema(self.agent).get("properties", {})
            keys = [key for key in known if key not in (self.plan.context or ())]
            # A flow's state also holds what the flow works out.
            empty = [key for key in keys if known[key].get("type") == "string" and not known[key].get("default")]
            if len(keys := empty if len(empty) == 1 else keys) != 1:
                hint = f"Give input as a mapping. Its keys: {listed(keys)}." if keys else "Write input: {}"
                raise Mismatch("this agent has no single input for the user's text", at, hint)
            await self.run_on_mapping({keys[0]: given[0].content}, thread, at)

    async def run_on_mapping(self, given: dict[str, Any], thread: str, at: KeyPath) -> None:
        if isinstance(self.agent, Agent):
            await super().run_on_mapping(given, thread, at)
        inputs = settle({**(self.plan.context or {}), **given}, self.input_schema(self.agent))
        self._kick_off(self.agent.kickoff, inputs, *(each.llm for each in getattr(self.agent, "agents", ())))

    def _kick_off(self, start: Any, given: Any, *models: Any) -> None:
        with self._streaming(models):
            result = start(given)
            if hasattr(result, "__iter__") and hasattr(type(result), "result"):
                list(result)
                result = result.result
        self._result, self.output = result, _output_in(result)

    @contextmanager
    def _streaming(self, models: tuple[Any, ...]) -> Iterator[None]:
        """As `stream=True` on a crew does, with no thread to read the pieces in."""
        if (streamed := self.streamed) is None:
            yield
            return

        def note(source: Any, event: Any) -> None:
            streamed.append("" if event.tool_call else event.chunk)

        for model in models:
            model.stream = True
        crewai_event_bus.register_handler(LLMStreamChunkEvent, note)
        try:
            yield
        finally:
            crewai_event_bus.off(LLMStreamChunkEvent, note)

    def state(self, thread: str) -> Any:
        if isinstance(self.agent, Crew) and (result := getattr(self, "_result", None)):
            return {"tasks": [{"name": t.name, "agent": t.agent, "output": _output_in(t)} for t in result.tasks_output]}
        return self.agent.state if isinstance(self.agent, Flow) else None


def _output_in(result: Any) -> Any:
    if not isinstance(result, CrewOutput | LiteAgentOutput | TaskOutput):
        return result
    return result.pydantic or getattr(result, "json_dict", None) or result.raw


class CrewAI(SdkAdapter):
    """CrewAI."""

    package, driver, followed = "crewai", _Driver, ("crewai.", "crewai_tools.")
    output_in = staticmethod(_output_in)

    def is_agent(self, value: Any) -> bool:
        return isinstance(value, Agent | Crew | Flow) or (_is_crew_base(value) and not isinstance(value, type))

    def load(self, agent: Any, project: Project) -> Any:
        return super().load(agent.crew() if _is_crew_base(agent) else agent, project)

    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        if isinstance(item, BaseTool | CrewStructuredTool):
            _gate(item)
            schema = item.args_schema.model_json_schema() if item.args_schema else {}
            code = [item.func] if hasattr(item, "func") else [item._run, item._arun]
            add_tool(parts, sanitize_tool_name(item.name), item.description, schema, *code)
        if isinstance(item, Agent | Crew | Flow):
            self.roll_back(parts, item, crewai_event_bus, _global_hooks, logging.root.handlers)
        if isinstance(item, Agent):
            parts.models.append((str(getattr(item.llm, "model", item.llm)), lambda: None))
        return type(item).__name__ != "CrewAIEventsBus"

    def end_test(self) -> None:
        if self.rollbacks:
            crewai_event_bus.shutdown()
        super().end_test()

    def set_tracing(self, enabled: bool) -> None:
        telemetry.turn_off()


def _is_crew_base(value: Any) -> bool:
    return getattr(value, "is_crew_class", False) is True


def work(original: Any, agent: Any, /, *args: Any, **kwargs: Any) -> Any:
    with AgentScope(agent.role.strip(), [_OUTPUT_TOOL]), asking(agent.llm, "call"):
        return original(agent, *args, **kwargs)


async def work_async(original: Any, agent: Any, /, *args: Any, **kwargs: Any) -> Any:
    with AgentScope(agent.role.strip(), [_OUTPUT_TOOL]), asking(agent.llm, "call"):
        return await original(agent, *args, **kwargs)


def _gate(tool: Any) -> None:
    kind = type(tool)
    if isinstance(tool, BaseTool) and kind.run not in (BaseTool.run, Tool.run) and "is_announced" not in vars(kind.run):
        # All of a method that takes the place of CrewAI's own is the tool's code.
        kind.run = around(gated(kind.run), run_tool)
        kind.run.is_announced = True
    if "func" in vars(tool):
        vars(tool)["func"] = gated(tool.func)
    else:
        gate_method(kind, "_run")
        gate_method(kind, "_arun")


def prepare_tool(original: Any, tool: Any) -> Any:
    _gate(tool)
    return original(tool)


def _asked(tool: Any, given: Any) -> Any:
    _gate(tool)
    return asked(sanitize_tool_name(tool.name), parsed(given) if isinstance(given, str) else given)


def run_tool(original: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _asked(tool, args[0] if args else kwargs):
        return original(tool, *args, **kwargs)


async def run_tool_async(original: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _asked(tool, args[0] if args else kwargs):
        return await original(tool, *args, **kwargs)


def invoke_tool(original: Any, tool: Any, /, input: Any, *args: Any, **kwargs: Any) -> Any:
    with _asked(tool, input):
        return original(tool, input, *args, **kwargs)


async def invoke_tool_async(original: Any, tool: Any, /, input: Any, *args: Any, **kwargs: Any) -> Any:
    with _asked(tool, input):
        return await original(tool, input, *args, **kwargs)
