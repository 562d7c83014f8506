"""The patches on LLMs of the older kind, which complete a text. Each prompt counts as one user message."""

from typing import Any

from langchain_core.language_models import BaseLLM
from langchain_core.messages import HumanMessage
from langchain_core.outputs import Generation, GenerationChunk, LLMResult

from specrunner.adapters.langchain.model_call import ChatCall
from specrunner.adapters.langchain.offline import count_tokens_offline
from specrunner.adapters.langchain.subclasses import wrap_overrides
from specrunner.adapters.subclasses import on_every_subclass
from specrunner.harness import hooks


def patch_subclasses(base: type) -> None:
    def patch(cls: Any) -> None:
        count_tokens_offline(cls)
        wrap_overrides(cls, base, {"_generate": _generate, "_stream": _stream})
        # The base class's async methods run the sync ones in a thread.
        cls._agenerate, cls._astream = BaseLLM._agenerate, BaseLLM._astream

    on_every_subclass(base, "__pydantic_init_subclass__", patch)


def _complete(model: Any, prompt: str, stop: Any) -> str:
    return str(hooks.call_model(ChatCall(model, [HumanMessage(prompt)], stop)).whole().content)


def _generate(original: Any, model: Any, prompts: list[str], stop: Any = None, /, *args: Any, **kwargs: Any) -> Any:
    if hooks.is_own_call.get():
        return original(model, prompts, stop, *args, **kwargs)
    return LLMResult(generations=[[Generation(text=_complete(model, prompt, stop))] for prompt in prompts])


def _stream(original: Any, model: Any, prompt: str, stop: Any = None, /, *args: Any, **kwargs: Any) -> Any:
    if hooks.is_own_call.get():
        return original(model, prompt, stop, *args, **kwargs)
    return iter([GenerationChunk(text=_complete(model, prompt, stop))])
