"""The seam under every chat model: where it would call its provider, the running test answers."""

import asyncio
import functools
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from specrunner.adapters.langchain import offline, plain_tools, seams
from specrunner.adapters.langchain.provider_errors import status_error
from specrunner.adapters.langchain.replies import chunks, shaped
from specrunner.adapters.langchain.requests import read_request
from specrunner.adapters.langchain.wrappers import SEAM, is_wrapper
from specrunner.harness import errors, ordering, session
from specrunner.harness.event_log import StopTest
from specrunner.harness.model.exchange import Reply, Request
from specrunner.intercept import sockets
from specrunner.transcript import Message

_RECENT = 10


def install() -> None:
    for name in SEAM:
        seams.existing(BaseChatModel, name)
    seams.on_every_subclass(BaseChatModel, "__pydantic_init_subclass__", _patch)
    seams.wrap(BaseChatModel, "_generate_with_cache", _uncached)
    seams.wrap(BaseChatModel, "_agenerate_with_cache", _uncached)


def _patch(cls: Any) -> None:
    wrappers = {"_generate": _generate, "_agenerate": _agenerate, "_stream": _stream, "_astream": _astream}
    seams.wrap_overrides(cls, BaseChatModel, wrappers)
    offline.count_tokens_offline(cls)
    # Without these, LangChain builds the same events from _stream.
    for name in ("_stream_chat_model_events", "_astream_chat_model_events"):
        if getattr(cls, name, None):
            setattr(cls, name, None)


def _uncached(original: Any) -> Any:
    """A cache would answer in the script's place, and keep scripted replies for real users."""

    @functools.wraps(original)
    def call(model: Any, *args: Any, **kwargs: Any) -> Any:
        if model.cache or model.rate_limiter or get_llm_cache() is not None:
            is_real = sockets.is_exempt.get() or session.current().is_live
            model = model.model_copy(update={"cache": False, "rate_limiter": model.rate_limiter if is_real else None})
        return original(model, *args, **kwargs)

    return call


def _generate(original: Any) -> Any:
    @functools.wraps(original)
    def generate(model: Any, *args: Any, **kwargs: Any) -> Any:
        if _runs_its_own_code(model, original):
            return original(model, *args, **kwargs)
        return ChatResult(generations=[ChatGeneration(message=respond(model, *args, **kwargs))])

    return generate


def _agenerate(original: Any) -> Any:
    @functools.wraps(original)
    async def generate(model: Any, *args: Any, **kwargs: Any) -> Any:
        if _runs_its_own_code(model, original):
            return await original(model, *args, **kwargs)
        return ChatResult(generations=[ChatGeneration(message=await _respond_async(model, *args, **kwargs))])

    return generate


def _stream(original: Any) -> Any:
    @functools.wraps(original)
    def stream(model: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        own = _runs_its_own_code(model, original)
        yield from original(model, *args, **kwargs) if own else chunks(respond(model, *args, **kwargs), model, kwargs)

    return stream


def _astream(original: Any) -> Any:
    @functools.wraps(original)
    async def stream(model: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        if _runs_its_own_code(model, original):
            async for chunk in original(model, *args, **kwargs):
                yield chunk
        else:
            for chunk in chunks(await _respond_async(model, *args, **kwargs), model, kwargs):
                yield chunk

    return stream


def _runs_its_own_code(model: Any, method: Any) -> bool:
    return sockets.is_exempt.get() or is_wrapper(model, method)


async def _respond_async(model: Any, *args: Any, **kwargs: Any) -> AIMessage:
    if session.current().is_live:
        return await asyncio.to_thread(respond, model, *args, **kwargs)
    return respond(model, *args, **kwargs)


def respond(
    model: Any, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
) -> AIMessage:
    running = session.current()
    if running.log.is_stopped:
        raise StopTest("the test has been stopped")
    request = read_request(model, messages, options, running)
    if mutation := running.options.mutation:
        request = mutation.on_request(request)
    running.log.known_tools.update(dict.fromkeys(request.tools))
    running.log.offered.update(request.tools)
    plain_tools.watch(request.tools, running)
    outcome: dict[str, Any] = {"error": "no response"}
    try:
        payload = _payload(model, messages, stop, options)
        message = None
        if running.is_live:
            from specrunner.adapters.langchain.real_models import answer_for_agent

            reply, message = answer_for_agent(model, messages, stop, options, request, running)
        else:
            reply = running.stand_in.answer(request)
        if reply.error:
            raise _scripted_error(model, reply, running)
        outcome = _answered(reply, request)
        return message or shaped(model, reply, request, options, payload)
    except Exception as error:
        outcome["error"] = f"{type(error).__name__}: {error}"
        raise
    finally:
        running.log.events.append((request.key, replace(request.call, end=running.log.now(), **outcome)))


def _payload(model: Any, messages: list[BaseMessage], stop: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Raises for what the provider's class itself would refuse, such as split system messages."""
    if not hasattr(model, "_get_request_payload"):
        return {}
    if len(messages) > _RECENT:
        # All of a long conversation on every call would cost more than the agent does. The place of a system
        # message is the one rule that spans it.
        earlier = messages[:-_RECENT]
        places = [index for index, each in enumerate(earlier) if each.type == "system"]
        near_system = (
            earlier[index] for index in sorted({0, *places, *(each + 1 for each in places)} - {len(earlier)})
        )
        messages = [*near_system, *messages[-_RECENT:]]
    return model._get_request_payload(messages, stop=stop, **options)  # type: ignore[no-any-return]


def _answered(reply: Reply, request: Request) -> dict[str, Any]:
    if (asked := ordering.current().asked_in_tool) is not None:
        asked.update(call.name for call in reply.tool_calls)
    sent, received = reply.tokens(request)
    message: Message = reply.message
    return {"reply": message, "structured": reply.structured, "input_tokens": sent, "output_tokens": received}


def _scripted_error(model: Any, reply: Reply, running: session.Session) -> Exception:
    assert reply.error
    if reply.error.status:
        return status_error(model, reply.error.status, reply.error.message)
    return errors.build(reply.error, reply.at, running.log)


class ScriptedModel(BaseChatModel):
    """What a factory is handed when no real model is named. Like any other class, it is answered at the seam."""

    model_name: str = "scripted"

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: str | None = None, **kwargs: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice, **kwargs)

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **kwargs: Any) -> Any:
        raise seams.SeamMoved("chat models are no longer answered at _generate")

    _agenerate = _stream = _astream = _generate
