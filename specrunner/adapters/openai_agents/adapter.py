"""Runs an agent of the OpenAI Agents SDK, and sees its tools wherever it is run."""

import copy
import inspect
import typing
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import agents
from agents import Agent, FunctionTool, Handoff, RunContextWrapper, Runner
from agents.result import RunResultBase

from specrunner.adapters import sdk_messages
from specrunner.adapters.context import setter_of
from specrunner.adapters.mcp_runs import McpRun
from specrunner.adapters.sdk import SdkAdapter, SdkDriver, add_tool, approval
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.harness.gateways.agent_scope import AgentScope
from specrunner.harness.gateways.asked_tool import AskedRun, asked, gate_method, gated
from specrunner.harness.own_model import asking
from specrunner.harness.parts import Parts
from specrunner.harness.plain_data import to_text
from specrunner.providers.base import parsed
from specrunner.transcript import ToolCall
from specrunner.tree import KeyPath

# They run on this machine, but by other ways than a function tool.
_UNSEEN = ("ShellTool", "LocalShellTool", "ApplyPatchTool", "ComputerTool", "CustomTool")


class _Driver(SdkDriver):
    """As the SDK's own examples do, each turn goes to the agent that answered last."""

    @staticmethod
    def context_type(agent: Any, parts: Parts) -> Any:
        declared = [getattr(agent, "__orig_class__", None)]
        for function in (
            *(each for tool in parts.tools.values() for each in tool.functions),
            *parts.functions.values(),
        ):
            with suppress(Exception):
                hints = typing.get_type_hints(function).values()
                declared += [
                    each for each in hints if RunContextWrapper in getattr(typing.get_origin(each), "__mro__", ())
                ]
        kinds = (kind for each in declared for kind in typing.get_args(each))
        return next(
            (kind for kind in kinds if kind not in (Any, type(None)) and type(kind) is not typing.TypeVar), None
        )

    async def run(self, given: list[SdkMessage], thread: str, at: KeyPath) -> None:
        last = self.threads.get(thread)
        items = [*(last.to_input_list() if last else ()), *sdk_messages.written(given, "openai_responses")]
        await self._run(last.last_agent if last else self.agent, items, thread, context=self.context(thread))

    async def go_on(self, answers: dict[str, Any], thread: str) -> None:
        last = self.threads[thread]
        state = last.to_state()
        for item in last.interruptions:
            if item.call_id in answers:
                (state.approve if approval(answers[item.call_id]) else state.reject)(item)
        await self._run(self.agent, state, thread, known=len(last.new_items))

    async def _run(self, agent: Any, given: Any, thread: str, known: int = 0, **options: Any) -> None:
        options |= {"max_turns": self.step_limit} if self.step_limit else {}
        async with AsyncExitStack() as stack:
            # An application connects them before it runs its agent.
            for server in self.parts.connections:
                if getattr(server, "session", True) is None:
                    await stack.enter_async_context(server)
            if self.streamed is None:
                result = await Runner.run(agent, given, **options)
            else:
                async for piece in _text_of(result := Runner.run_streamed(agent, given, **options)):
                    self.streamed.append(piece)
        self.threads[thread], self.output = result, result.final_output
        for item in result.new_items[known:]:
            self._read(item)
        for item in result.interruptions:
            self.pause(item.call_id, item.name, parsed(item.arguments))

    def _read(self, item: Any) -> None:
        raw = item.raw_item if isinstance(item.raw_item, dict) else dict(item.raw_item)
        if item.type == "message_output_item":
            self.say(agents.ItemHelpers.text_message_output(item), name=item.agent.name)
        elif raw.get("type") == "function_call" and item.type != "tool_approval_item":
            self.say("", (ToolCall(raw["name"], parsed(raw["arguments"]), raw["call_id"]),), item.agent.name)
        elif raw.get("type") == "function_call_output":
            said = raw["output"]
            text = "".join(each.get("text", "") for each in said) if isinstance(said, list) else said
            self.say_result(raw["call_id"], text, may_be_refused=True)


async def _text_of(run: Any) -> AsyncIterator[str]:
    async for event in run.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            yield event.data.delta


class OpenAIAgents(SdkAdapter):
    """The OpenAI Agents SDK."""

    package, driver, followed = "agents", _Driver, ("agents.",)

    def is_agent(self, value: Any) -> bool:
        return isinstance(value, Agent)

    def output_in(self, result: Any) -> Any:
        return result.final_output if isinstance(result, RunResultBase) else result

    def stream_in(self, result: Any) -> Any:
        return _text_of(result) if isinstance(result, agents.RunResultStreaming) and not result.is_complete else result

    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        if isinstance(item, FunctionTool):
            add_tool(parts, item.name, item.description, item.params_json_schema, getattr(item, "__wrapped__", None))
        elif isinstance(item, agents.InputGuardrail | agents.OutputGuardrail):
            parts.guards[f"the guardrail {item.get_name()}"] = partial(_passed_over, item)
        elif isinstance(item, Handoff):
            add_tool(parts, item.tool_name, item.tool_description, item.input_json_schema)
        elif isinstance(item, Agent):
            for each in item.handoffs:
                self.add_part(agents.handoff(each) if isinstance(each, Agent) else each, is_held, parts)
            parts.connections += item.mcp_servers
            model = item.model or agents.models.get_default_model()
            parts.models.append((str(getattr(model, "model", model)), lambda: None))
        return True

    def set_tracing(self, enabled: bool) -> None:
        agents.set_tracing_disabled(True)


def keep_tracing_off(original: Any, provider: Any, disabled: bool) -> None:
    original(provider, True)


async def run_turn(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    agent = (kwargs.get("bindings") or args[1]).public_agent
    unseen = (each.name for each in agent.tools if type(each).__name__ in _UNSEEN)
    with AgentScope(agent.name, unseen_tools=unseen), asking(agent.model, "get_response"):
        return await original(*args, **kwargs)


def gate_function(original: Any, function: Any, /, *args: Any) -> Any:
    function, description = original(function, *args)
    return gated(function) if inspect.isroutine(function) else function, description


def gate_other_tool(original: Any, invoker: Any, code: Any, /, *args: Any, **kwargs: Any) -> None:
    """Such as an agent that is a tool. The SDK's handling of errors lies around this."""
    function = getattr(code, agents.tool._FUNCTION_TOOL_WRAPPED_CALLABLE_MARKER, None)
    has_a_gate = (function and not inspect.isclass(function)) or code.__module__.startswith("agents.mcp")
    original(invoker, code if has_a_gate else gated(code), *args, **kwargs)


async def invoke_tool(original: Any, *, function_tool: Any, context: Any, arguments: str, **options: Any) -> Any:
    if not isinstance(code := function_tool.on_invoke_tool, agents.tool._FailureHandlingFunctionToolInvoker):
        function_tool = copy.copy(function_tool)
        function_tool.on_invoke_tool = gated(code, is_async=True)
    elif (source := getattr(function_tool, "_mcp_server_ref", None)) and (server := source()):
        gate_method(type(server), "call_tool", McpRun)
    with asked(function_tool.name, parsed(arguments), setter_of(context.context)):
        return await original(function_tool=function_tool, context=context, arguments=arguments, **options)


async def hand_off(original: Any, *, run_handoffs: list[Any], **options: Any) -> Any:
    """It is a run of a tool. A mock stands in for its `on_handoff` and its result, and the agent still changes."""
    real, handoff = run_handoffs[0].handoff, copy.copy(run_handoffs[0].handoff)

    async def invoke(wrapper: Any, arguments: str) -> Any:
        run = AskedRun(real.tool_name, parsed(arguments), setter_of(wrapper.context))
        target = real._agent_ref and real._agent_ref()

        async def transfer() -> str:
            nonlocal target
            target = await real.on_invoke_handoff(wrapper, arguments)
            return str(real.get_transfer_message(target))

        if run.is_replaced and target is None:
            run.refuse_mock("it is a hand-off that chooses its agent as it runs")
        said = to_text(await run.call_async(transfer))
        handoff.get_transfer_message = lambda agent: said
        return target

    handoff.on_invoke_handoff = invoke
    return await original(run_handoffs=[replace(run_handoffs[0], handoff=handoff), *run_handoffs[1:]], **options)


def _passed_over(guardrail: Any) -> Iterator[AbstractContextManager[Any]]:
    from unittest.mock import patch

    yield patch.object(guardrail, "guardrail_function", lambda *args: agents.GuardrailFunctionOutput(None, False))
