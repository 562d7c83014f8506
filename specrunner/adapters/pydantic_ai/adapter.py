"""Runs an agent of Pydantic AI, and sees its tools wherever it is run."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import pydantic_ai as ai
from pydantic_ai._output import OutputToolset
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.providers import Provider

from specrunner.adapters import telemetry
from specrunner.adapters.context import setter_of
from specrunner.adapters.sdk import SdkAdapter, SdkDriver, add_tool, approval
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.adapters.subclasses import on_every_subclass
from specrunner.harness.gateways import agent_scope
from specrunner.harness.gateways.asked_tool import AskedRun, asked, gate_method, gated
from specrunner.harness.own_model import asking
from specrunner.harness.parts import Parts
from specrunner.harness.plain_data import to_text
from specrunner.harness.user_code import is_users_module
from specrunner.providers.base import parsed
from specrunner.transcript import Message, ToolCall
from specrunner.tree import KeyPath

_FAKE_MODELS = ("pydantic_ai.models.test", "pydantic_ai.models.function")


class _Driver(SdkDriver):
    """It hands each run the messages of the one before."""

    @staticmethod
    def context_type(agent: Any, parts: Parts) -> Any:
        return None if agent.deps_type in (type(None), object) else agent.deps_type

    async def run(self, given: list[SdkMessage], thread: str, at: KeyPath) -> None:
        is_text = given[-1].role == "user"
        earlier = _as_messages(given[:-1] if is_text else given)
        await self._run(given[-1].content if is_text else None, earlier, thread)

    async def go_on(self, answers: dict[str, Any], thread: str) -> None:
        asking = {call.tool_call_id for call in self.threads[thread].output.approvals}
        approvals = {key: approval(each) for key, each in answers.items() if key in asking}
        results = {key: each for key, each in answers.items() if key not in asking}
        await self._run(
            None, [], thread, deferred_tool_results=ai.DeferredToolResults(approvals=approvals, calls=results)
        )

    async def _run(self, text: str | None, earlier: list[Any], thread: str, **options: Any) -> None:
        last = self.threads.get(thread)
        options |= {"message_history": [*(last.all_messages() if last else ()), *earlier], "deps": self.context(thread)}
        options |= {"usage_limits": ai.UsageLimits(request_limit=self.step_limit)} if self.step_limit else {}
        options |= {} if self.streamed is None else {"event_stream_handler": self._watch_stream}
        self.threads[thread] = result = await self.agent.run(text, infer_name=False, **options)
        for message in result.new_messages():
            self._read(message)
        if isinstance(result.output, ai.DeferredToolRequests):
            for call in (*result.output.approvals, *result.output.calls):
                self.pause(call.tool_call_id, call.tool_name, parsed(call.args_as_json_str()))
        else:
            self.output = result.output

    async def _watch_stream(self, context: Any, events: AsyncIterator[Any]) -> None:
        async def passed_on() -> AsyncIterator[Any]:
            async for event in events:
                piece = event.part if isinstance(event, ai.PartStartEvent) else getattr(event, "delta", None)
                if isinstance(piece, ai.TextPart | ai.TextPartDelta) and self.streamed is not None:
                    self.streamed.append(piece.content if isinstance(piece, ai.TextPart) else piece.content_delta)
                yield event

        stream = passed_on()
        if own := self.agent.event_stream_handler:
            await own(context, stream)
        async for _ in stream:
            pass

    def _read(self, message: Any) -> None:
        if isinstance(message, ai.ModelResponse):
            asking = (each for each in message.tool_calls if each.tool_name not in self.parts.output_tools)
            calls = tuple(
                ToolCall(each.tool_name, parsed(each.args_as_json_str()), each.tool_call_id) for each in asking
            )
            if calls or message.text is not None:
                self.say(message.text or "", calls, self.agent.name)
        for part in message.parts:
            if isinstance(part, ai.ToolReturnPart):
                self.say_result(part.tool_call_id, part.model_response_str(), part.outcome != "success")
            elif isinstance(part, ai.RetryPromptPart):
                self.say_result(part.tool_call_id, part.model_response(), may_be_refused=True)


def _as_messages(messages: list[Any]) -> list[Any]:
    made: list[Any] = []
    for each in messages:
        if getattr(each, "own", None) is not None:
            made += each.own
        elif each.role == "assistant":
            calls = (ai.ToolCallPart(call.name, call.args, call.id) for call in each.tool_calls)
            made.append(ai.ModelResponse([*([ai.TextPart(each.content)] if each.content else ()), *calls]))
        elif each.role == "tool":
            made.append(ai.ModelRequest([ai.ToolReturnPart(each.name, each.content, each.call_id)]))
        else:
            kind = ai.SystemPromptPart if each.role == "system" else ai.UserPromptPart
            made.append(ai.ModelRequest([kind(each.content)]))
    return made


class PydanticAI(SdkAdapter):
    """Pydantic AI."""

    package, driver, followed = "pydantic_ai", _Driver, ("pydantic_ai.",)
    own_messages = staticmethod(_as_messages)

    def is_agent(self, value: Any) -> bool:
        return isinstance(value, AbstractAgent)

    def output_in(self, result: Any) -> Any:
        return result.output if isinstance(result, ai.AgentRunResult) else result

    def read_messages(self, items: list[Any]) -> list[Message] | None:
        if not all(isinstance(each, ai.ModelRequest | ai.ModelResponse) for each in items):
            return None
        roles = {ai.UserPromptPart: "user", ai.TextPart: "assistant"}
        parts = (part for each in items for part in each.parts)
        return [Message(roles[type(part)], to_text(part.content)) for part in parts if type(part) in roles]

    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        if isinstance(item, ai.Agent):
            # Its first run would name it after its variable too, and so leave it changed.
            item.name = item.name or _variable_of(item)
            parts.models += [(str(getattr(item.model, "model_name", item.model)), lambda: None)] if item.model else []
            for toolset in item.toolsets:
                _add_tools(toolset, str, parts)
        elif isinstance(item, Provider):
            # It notes each test's event loop, and would make a new client for the next one.
            self.roll_back(parts, item)
        elif isinstance(item, OutputToolset):
            parts.output_tools.update(each.name for each in item.tool_defs)
        return True

    def is_pause(self, error: BaseException) -> bool:
        return isinstance(error, ai.ApprovalRequired | ai.CallDeferred)

    def set_tracing(self, enabled: bool) -> None:
        telemetry.turn_off()


def _add_tools(toolset: Any, rename: Callable[[str], str], parts: Parts) -> None:
    """Under the names that the model is told."""
    if isinstance(toolset, ai.PrefixedToolset):
        _add_tools(toolset.wrapped, lambda name: rename(f"{toolset.prefix}_{name}"), parts)
    elif isinstance(toolset, ai.RenamedToolset):
        new = {old: new for new, old in toolset.name_map.items()}
        _add_tools(toolset.wrapped, lambda name: rename(new.get(name, name)), parts)
    elif isinstance(toolset, ai.WrapperToolset | ai.CombinedToolset):
        for each in getattr(toolset, "toolsets", None) or [toolset.wrapped]:
            _add_tools(each, rename, parts)
    elif isinstance(toolset, ai.FunctionToolset):
        for name, tool in toolset.tools.items():
            add_tool(parts, rename(name), tool.description, tool.function_schema.json_schema, tool.function)


def _variable_of(agent: Any) -> str | None:
    modules = filter(is_users_module, list(sys.modules.values()))
    return next((name for module in modules for name, each in vars(module).items() if each is agent), None)


@asynccontextmanager
async def _in_scope(run: Any, name: str | None, model: Any) -> AsyncIterator[Any]:
    with agent_scope.AgentScope(name), asking(model, "request", _FAKE_MODELS):
        async with run as running:
            yield running


def iterate(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _in_scope(original(*args, **kwargs), args[0].name, kwargs.get("model") or args[0].model)


def note_output_tools(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    prepared = original(*args, **kwargs)
    if scope := agent_scope.current():
        scope.output_tools.update(each.name for each in prepared[1].output_tools)
    return prepared


async def execute_tool(original: Any, manager: Any, valid: Any, /, **options: Any) -> Any:
    with asked(valid.call.tool_name, parsed(valid.call.args_as_json_str()), setter_of(valid.ctx.deps)):
        return await original(manager, valid, **options)


async def gate_output_function(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The model calls it as a tool, and it may do as much as one."""
    return await gated(original)(*args, **kwargs)


async def gate_function(original: Any, toolset: Any, name: str, tool_args: Any, ctx: Any, tool: Any) -> Any:
    """Inside the tool's timeout."""
    return await original(toolset, name, tool_args, ctx, replace(tool, call_func=gated(tool.call_func, is_async=True)))


class _McpRun(AskedRun):
    """The model is told of an error on the server."""

    async def call_async(self, code: Callable[[], Awaitable[Any]]) -> Any:
        try:
            return await super().call_async(code)
        except RuntimeError as error:
            if self.is_replaced and type(error) is RuntimeError:
                raise ai.ModelRetry(str(error)) from None
            raise


def gate_later_toolsets(base: type) -> None:
    """A toolset that carries out its tools itself. The others only hand a call on."""

    def gate(kind: Any) -> None:
        if issubclass(kind, ai.WrapperToolset) or "call_tool" not in vars(kind):
            return
        if kind.__module__ == "pydantic_ai.mcp":
            gate_method(kind, "call_tool", _McpRun)
        elif not kind.__module__.startswith("pydantic_ai."):
            gate_method(kind, "call_tool")

    on_every_subclass(base, "__init_subclass__", gate)
