"""Runs an agent, a workflow or an app of Google's Agent Development Kit, and sees its tools wherever it is run."""

import functools
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import InMemoryRunner
from google.adk.tools import BaseTool, FunctionTool
from google.adk.workflow import BaseNode
from google.genai import types

from specrunner.adapters import sdk_messages, telemetry
from specrunner.adapters.base import Mismatch
from specrunner.adapters.mcp_runs import McpRun
from specrunner.adapters.sdk import SdkAdapter, SdkDriver, add_tool, approval
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.adapters.subclasses import on_every_subclass
from specrunner.harness.gateways.agent_scope import AgentScope
from specrunner.harness.gateways.asked_tool import AskedRun, asked, gate_method, gated
from specrunner.harness.own_model import asking
from specrunner.harness.parts import Parts
from specrunner.harness.plain_data import to_data, to_text
from specrunner.matchers.values import settle
from specrunner.providers.base import parsed
from specrunner.providers.gemini import as_json_schema
from specrunner.transcript import ToolCall
from specrunner.tree import KeyPath

_USER, _OUTPUT_TOOL, _CONFIRMATION = "user", "set_model_response", "adk_request_confirmation"


class _Driver(SdkDriver):
    """Each thread is a session of one user. The context is the session's state."""

    @functools.cached_property
    def _runner(self) -> Any:
        return InMemoryRunner(**{"app" if isinstance(self.agent, App) else "node": self.agent})

    async def run(self, given: list[SdkMessage], thread: str, at: KeyPath) -> None:
        if any(each.role == "system" for each in given) or given[-1].role == "assistant":
            raise Mismatch("this agent takes no system message, and the last message must be the user's", at)
        *earlier, last = map(types.Content.model_validate, sdk_messages.written(given, "gemini"))
        await self._run(last, earlier, thread)

    async def go_on(self, answers: dict[str, Any], thread: str) -> None:
        parts = []
        for call_id, answer in answers.items():
            name = self.threads[thread]["waiting"][call_id]
            answer = {"confirmed": approval(answer)} if name == _CONFIRMATION else answer
            response = answer if isinstance(answer, dict) else {"result": answer}
            parts.append(types.Part(function_response=types.FunctionResponse(id=call_id, name=name, response=response)))
        await self._run(types.Content(role=_USER, parts=parts), [], thread)

    async def _run(self, message: Any, earlier: list[Any], thread: str) -> None:
        runner, place = self._runner, {"user_id": _USER, "session_id": thread}
        sessions, given = runner.session_service, settle(self.plan.context or {})
        if thread not in self.threads:
            await sessions.create_session(app_name=runner.app_name, state=given, **place)
            self.threads[thread] = {"context": given, "waiting": {}}
        kept = self.threads[thread]
        changes, kept["context"] = {key: each for key, each in given.items() if kept["context"].get(key) != each}, given
        for content in earlier:
            author = _USER if content.role == _USER else runner.agent.name
            session = await sessions.get_session(app_name=runner.app_name, **place)
            await sessions.append_event(session, Event(author=author, content=content))
        options: dict[str, Any] = {"max_llm_calls": self.step_limit} if self.step_limit else {}
        config = RunConfig(streaming_mode=StreamingMode.NONE if self.streamed is None else StreamingMode.SSE, **options)
        try:
            run = runner.run_async(new_message=message, state_delta=changes or None, run_config=config, **place)
            async with aclosing(run) as events:
                async for event in events:
                    self._read(event, kept["waiting"])
        finally:
            kept["state"] = (await sessions.get_session(app_name=runner.app_name, **place)).state
            await runner.close()

    def _read(self, event: Any, waiting: dict[str, str]) -> None:
        parts = (event.content and event.content.parts) or ()
        text = "".join(each.text or "" for each in parts if not each.thought)
        if event.partial:
            self.streamed = [*(self.streamed or ()), text]
            return
        asking = [each for each in event.get_function_calls() if each.name != _OUTPUT_TOOL]
        calls = tuple(
            ToolCall(each.name, to_data(each.args or {}), each.id) for each in asking if each.name != _CONFIRMATION
        )
        if text or calls:
            self.say(text, calls, event.author)
            self.output = None if calls else parsed(text) if event.author in self.parts.typed_agents else text
        for result in event.get_function_responses():
            if result.id not in event.actions.requested_tool_confirmations:
                self.say_result(result.id, to_text(result.response), "error" in (result.response or ()))
        for call in (each for each in asking if each.id in (event.long_running_tool_ids or ())):
            waiting[call.id], about = call.name, (call.args or {}).get("originalFunctionCall") or dict(call)
            self.pause(call.id, about["name"], about.get("args") or {})
        if getattr(event, "output", None) is not None and not text:
            self.output = event.output

    def state(self, thread: str) -> Any:
        return self.threads.get(thread, {}).get("state")


class GoogleADK(SdkAdapter):
    """Google's Agent Development Kit."""

    package, driver, followed = "google.adk", _Driver, ("google.adk.",)

    def is_agent(self, value: Any) -> bool:
        return isinstance(value, BaseNode | App)

    def output_in(self, result: Any) -> Any:
        if not isinstance(result, Event):
            return result
        return "".join(each.text or "" for each in (result.content and result.content.parts) or () if not each.thought)

    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        if isinstance(item, LlmAgent):
            self.roll_back(parts, item)
            parts.output_tools.add(_OUTPUT_TOOL)
            parts.typed_agents.update([item.name] if item.output_schema else ())
            parts.models += [(str(getattr(item.model, "model", item.model)), lambda: None)] if item.model else []
            for each in filter(callable, item.tools):
                self.add_part(FunctionTool(each), is_held, parts)
        elif isinstance(item, BaseTool):
            with suppress(Exception):
                told = item._get_declaration().model_dump(mode="json", by_alias=True, exclude_none=True)
                schema = told.get("parametersJsonSchema") or as_json_schema(told.get("parameters")) or {}
                add_tool(parts, item.name, item.description, schema, getattr(item, "func", None))
        return True

    def set_tracing(self, enabled: bool) -> None:
        telemetry.turn_off()


async def _in_scope(responses: Any, agent: Any) -> AsyncIterator[Any]:
    scope = AgentScope(agent.name, [_OUTPUT_TOOL])
    async with aclosing(responses):
        # A callback may answer in place of the model.
        with scope, asking(None if agent.before_model_callback else agent.model, "generate_content_async"):
            response = await anext(responses, None)
        while response is not None:
            yield response
            with scope:
                response = await anext(responses, None)


def call_model(original: Any, flow: Any, invocation_context: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _in_scope(original(flow, invocation_context, *args, **kwargs), invocation_context.agent)


class _HandOff(AskedRun):
    """A mock gives its result, and the agent still changes."""

    async def call_async(self, code: Any) -> Any:
        if self.is_replaced:
            await code()
        return await super().call_async(code)


def see_every_tool(base: type) -> None:
    """Tools of these two kinds check a call before they run their code. For any other, all of it is its code."""

    def patch(kind: Any) -> None:
        if (run := vars(kind).get("run_async")) is None:
            return
        if is_mcp := kind.__module__ == "google.adk.tools.mcp_tool.mcp_tool":
            gate_method(kind, "_call_tool_on_session", McpRun)
        behind_a_gate = run if is_mcp or kind is FunctionTool else gated(run)

        @functools.wraps(run)
        async def run_async(tool: Any, *, args: Any, tool_context: Any) -> Any:
            is_called_by_super = type(tool).run_async is not run_async
            if is_called_by_super or tool.name == _OUTPUT_TOOL:
                return await run(tool, args=args, tool_context=tool_context)
            with asked(tool.name, args, lambda values: tool_context.state.update(values)):
                return await behind_a_gate(tool, args=args, tool_context=tool_context)

        kind.run_async = run_async

    on_every_subclass(base, "__init_subclass__", patch)


async def gate_function(original: Any, tool: Any, target: Any, args_to_call: Any) -> Any:
    if target is not tool.func:
        return await original(tool, target, args_to_call)
    return await gated(original, _HandOff if tool.name == "transfer_to_agent" else AskedRun)(tool, target, args_to_call)


async def gate_generator(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    return await gated(original)(*args, **kwargs)
