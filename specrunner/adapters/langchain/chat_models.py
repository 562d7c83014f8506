"""The patches under every chat model: where it would call its provider, the running test answers.

So bind_tools, structured output, middleware and callbacks stay real.
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.outputs import ChatGeneration, ChatResult

from specrunner.adapters.langchain.model_call import respond, respond_async
from specrunner.adapters.langchain.offline import count_tokens_offline
from specrunner.adapters.langchain.replies import chunks
from specrunner.adapters.langchain.subclasses import on_every_subclass, wrap_overrides
from specrunner.adapters.langchain.wrappers import is_wrapper
from specrunner.harness import hooks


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


def _generate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _runs_its_own_code(model, original):
        return original(model, *args, **kwargs)
    return ChatResult(generations=[ChatGeneration(message=respond(model, *args, **kwargs))])


async def _agenerate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _runs_its_own_code(model, original):
        return await original(model, *args, **kwargs)
    return ChatResult(generations=[ChatGeneration(message=await respond_async(model, *args, **kwargs))])


def _stream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
    own = _runs_its_own_code(model, original)
    yield from original(model, *args, **kwargs) if own else chunks(respond(model, *args, **kwargs), model, kwargs)


async def _astream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    if _runs_its_own_code(model, original):
        async for chunk in original(model, *args, **kwargs):
            yield chunk
    else:
        for chunk in chunks(await respond_async(model, *args, **kwargs), model, kwargs):
            yield chunk


def _runs_its_own_code(model: Any, method: Any) -> bool:
    return hooks.is_own_call.get() or is_wrapper(model, method)
