"""The patches under every chat model.

A class that speaks a known protocol runs as it is, and its HTTP request is answered. Any other is answered here, where
it would call its provider. Either way bind_tools, structured output, middleware and callbacks stay real.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.outputs import ChatGeneration, ChatResult

from specrunner.adapters.langchain import real_models
from specrunner.adapters.langchain.model_call import ChatCall
from specrunner.adapters.langchain.offline import count_tokens_offline
from specrunner.adapters.langchain.plain_replies import chunks
from specrunner.adapters.langchain.subclasses import on_every_subclass, wrap_overrides
from specrunner.adapters.langchain.wrappers import is_users_method, is_wrapper, speaks_a_known_protocol
from specrunner.harness import hooks
from specrunner.harness.model.origin import Origin


def patch_subclasses(base: type) -> None:
    def patch(cls: Any) -> None:
        wrappers = {"_generate": _generate, "_agenerate": _agenerate, "_stream": _stream, "_astream": _astream}
        wrap_overrides(cls, base, wrappers)
        count_tokens_offline(cls)
        # Without these, LangChain builds the same events from _stream.
        for name in ("_stream_chat_model_events", "_astream_chat_model_events"):
            if getattr(cls, name, None):
                setattr(cls, name, None)

    on_every_subclass(base, "__pydantic_init_subclass__", patch)


def without_cache(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A cache would answer in the script's place, and keep scripted replies for real users."""
    if model.cache or model.rate_limiter or get_llm_cache() is not None:
        is_real = hooks.is_own_call.get() or hooks.is_live()
        model = model.model_copy(update={"cache": False, "rate_limiter": model.rate_limiter if is_real else None})
    return original(model, *args, **kwargs)


class _Unwatched(Origin):
    """For code that leads to no request of the agent's by itself."""

    def __enter__(self) -> None:
        self.was_heard = True

    def __exit__(self, *raised: object) -> None:
        pass


def _origin(method: Any, model: Any, call: ChatCall) -> Origin | None:
    """None if the model's own code is not to run."""
    if hooks.is_own_call.get():
        return _Unwatched(call)
    if not speaks_a_known_protocol(model, method):
        return _Unwatched(call) if is_wrapper(model, method) else None
    if hooks.asks_own_model():
        hooks.require_model(lambda: real_models.require_key(model))
    return Origin(call)


def _require_heard(origin: Origin, method: Any, model: Any) -> None:
    """The user's own code may answer without asking, as from a cache."""
    if not origin.was_heard and not is_users_method(model, method):
        hooks.stop_for_unseen_model(type(model).__name__)


def _generate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (origin := _origin(original, model, call := ChatCall(model, *args, **kwargs))):
        return ChatResult(generations=[ChatGeneration(message=hooks.call_model(call.with_attachments()).whole())])
    with origin:
        result = original(model, *args, **kwargs)
    _require_heard(origin, original, model)
    return result


async def _agenerate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (origin := _origin(original, model, call := ChatCall(model, *args, **kwargs))):
        answer = await hooks.call_model_async(call.with_attachments())
        return ChatResult(generations=[ChatGeneration(message=answer.whole())])
    with origin:
        result = await original(model, *args, **kwargs)
    _require_heard(origin, original, model)
    return result


def _stream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
    if not (origin := _origin(original, model, call := ChatCall(model, *args, **kwargs))):
        yield from chunks(*hooks.call_model(call.with_attachments()))
        return
    with origin:
        stream = (chunk for chunk in original(model, *args, **kwargs))
    with closing(stream):
        while True:
            # Only while the model's code runs, as a generator shares its context with whoever reads it.
            with origin:
                chunk = next(stream, None)
            if chunk is None:
                break
            yield chunk
    _require_heard(origin, original, model)


async def _astream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    if not (origin := _origin(original, model, call := ChatCall(model, *args, **kwargs))):
        for each in chunks(*await hooks.call_model_async(call.with_attachments())):
            yield each
        return
    async with aclosing(chunk async for chunk in original(model, *args, **kwargs)) as stream:
        while True:
            with origin:
                chunk = await anext(stream, None)
            if chunk is None:
                break
            yield chunk
    _require_heard(origin, original, model)
