"""The patches under every chat model.

A class that speaks a known protocol runs as it is, and its HTTP request is answered. Any other is answered here, where
it would call its provider. Either way bind_tools, structured output, middleware and callbacks stay real.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, aclosing, closing, nullcontext
from typing import Any

from langchain_core.globals import get_llm_cache
from langchain_core.outputs import ChatGeneration, ChatResult

from specrunner.adapters.langchain import real_models
from specrunner.adapters.langchain.model_call import ChatCall
from specrunner.adapters.langchain.offline import count_tokens_offline
from specrunner.adapters.langchain.plain_replies import chunks
from specrunner.adapters.langchain.scripted_model import ScriptedModel
from specrunner.adapters.langchain.subclasses import wrap_overrides
from specrunner.adapters.langchain.wrappers import is_users_method, is_wrapper, speaks_a_known_protocol
from specrunner.adapters.subclasses import on_every_subclass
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


def _generate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = _Run(original, model, call := ChatCall(model, *args, **kwargs))
    if run.runs_own_code:
        with run.step():
            result = original(model, *args, **kwargs)
        if run.has_answered():
            return result
    return ChatResult(generations=[ChatGeneration(message=hooks.call_model(call.with_attachments()).whole())])


async def _agenerate(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    run = _Run(original, model, call := ChatCall(model, *args, **kwargs))
    if run.runs_own_code:
        with run.step():
            result = await original(model, *args, **kwargs)
        if run.has_answered():
            return result
    answer = await hooks.call_model_async(call.with_attachments())
    return ChatResult(generations=[ChatGeneration(message=answer.whole())])


def _stream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
    run = _Run(original, model, call := ChatCall(model, *args, **kwargs))
    if run.runs_own_code:
        with closing(chunk for chunk in original(model, *args, **kwargs)) as stream:
            while chunk := run.next_of(stream):
                yield chunk
        if run.has_answered():
            return
    yield from chunks(*hooks.call_model(call.with_attachments()))


async def _astream(original: Any, model: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    run = _Run(original, model, call := ChatCall(model, *args, **kwargs))
    if run.runs_own_code:
        async with aclosing(chunk async for chunk in original(model, *args, **kwargs)) as stream:
            while chunk := await run.next_of_async(stream):
                yield chunk
        if run.has_answered():
            return
    for chunk in chunks(*await hooks.call_model_async(call.with_attachments())):
        yield chunk


class _Run:
    """One call of a patched method, and whether the model's own code runs for it."""

    def __init__(self, method: Any, model: Any, call: ChatCall) -> None:
        self._method, self._model = method, model
        self._origin: Origin | None = None
        if hooks.is_own_call.get():
            self.runs_own_code = True
        elif type(model) is ScriptedModel:
            self.runs_own_code = False
        elif speaks_a_known_protocol(model, method):
            self.runs_own_code = True
            self._origin = Origin(call, can_be_replaced=not is_wrapper(model, method))
            if hooks.asks_own_model():
                hooks.require_model(lambda: real_models.require_key(model))
        else:
            self.runs_own_code = is_wrapper(model, method)

    def step(self) -> AbstractContextManager[None]:
        """Only around the model's own code, as a generator shares its context with whoever reads it."""
        return self._origin or nullcontext()

    def next_of(self, stream: Iterator[Any]) -> Any:
        """None at its end, and when the step leaves the model's code because its protocol is not known."""
        with self.step():
            return next(stream, None)
        return None

    async def next_of_async(self, stream: AsyncIterator[Any]) -> Any:
        with self.step():
            return await anext(stream, None)
        return None

    def has_answered(self) -> bool:
        if not self._origin:
            return True
        if self._origin.was_left:
            return False
        # The user's own code may answer without asking, as from a cache.
        if not self._origin.was_heard and not is_users_method(self._model, self._method):
            hooks.stop_for_unseen_model(type(self._model).__name__)
        return True
