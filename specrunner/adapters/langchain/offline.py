"""Token counts, embeddings and legacy LLMs, which would otherwise go round the chat seam to the network."""

import array
import asyncio
import base64
import functools
import hashlib
import math
import re
import zlib
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseLanguageModel
from langchain_core.language_models.llms import BaseLLM
from langchain_core.messages import HumanMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import Generation, GenerationChunk, LLMResult

from specrunner.adapters.langchain import seams
from specrunner.harness import session
from specrunner.harness.model.exchange import CHARACTERS_PER_TOKEN, estimate_tokens
from specrunner.harness.user_code import is_users_file
from specrunner.intercept import sockets
from specrunner.result import Finding

_TOKEN_COUNTERS = {
    "get_num_tokens": lambda model, text: estimate_tokens(len(text)),
    "get_num_tokens_from_messages": lambda model, messages, *args, **kwargs: count_tokens_approximately(messages),
    "get_token_ids": lambda model, text: [
        zlib.crc32(text[start : start + CHARACTERS_PER_TOKEN].encode(errors="replace")) % 100_000
        for start in range(0, len(text), CHARACTERS_PER_TOKEN)
    ],
}
# These need no network, and an index that was built with one holds vectors of its size.
_RUN_LOCALLY = ("HuggingFaceEmbeddings", "HuggingFaceBgeEmbeddings", "FastEmbedEmbeddings", "LlamaCppEmbeddings")


def install() -> None:
    count_tokens_offline(BaseLanguageModel)
    seams.on_every_subclass(Embeddings, "__init_subclass__", _patch_embeddings)
    seams.on_every_subclass(BaseLLM, "__pydantic_init_subclass__", _patch_llm)


def count_tokens_offline(cls: Any) -> None:
    """In live runs too, so that a replay trims and summarises where the recording did."""
    for name, counter in _TOKEN_COUNTERS.items():
        if not is_users_file(seams.existing(cls, name).__code__.co_filename):
            setattr(cls, name, counter)


def embed(text: str, size: int) -> list[float]:
    """Texts that share words lie close together, so that a search still finds the plain match."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", _as_on_any_run(text).casefold()) or [""]:
        vector[zlib.crc32(word.encode(errors="replace")) % size] += 1
    length = math.hypot(*vector)
    return [each / length for each in vector]


def _as_on_any_run(text: str) -> str:
    """A query often holds an id that a tool has just made up, or the time."""
    from specrunner.harness.recording.normalizer import Normalizer

    normalizer = Normalizer(())
    return normalizer.steady(text) if normalizer.tells_the_time(text) else normalizer.without_ids(text)


def _patch_embeddings(cls: Any) -> None:
    # These only hand the text on, to a function or to other embeddings.
    if cls.__module__.startswith(("langgraph.", "langchain_core.")) or cls.__name__ == "CacheBackedEmbeddings":
        return
    if any(base.__name__ in _RUN_LOCALLY for base in cls.__mro__):
        return
    real = {name: getattr(cls, name) for name in ("embed_documents", "embed_query")}
    if is_users_file(real["embed_query"].__code__.co_filename):
        return

    def embed_documents(model: Any, texts: list[str], *args: Any, **kwargs: Any) -> list[list[float]]:
        return _embedded(model, list(texts), lambda: real["embed_documents"](model, texts, *args, **kwargs))

    def embed_query(model: Any, text: str, *args: Any, **kwargs: Any) -> list[float]:
        return _embedded(model, [text], lambda: [real["embed_query"](model, text, *args, **kwargs)])[0]

    cls.embed_documents, cls.embed_query = embed_documents, embed_query
    cls.aembed_documents, cls.aembed_query = map(_in_a_thread, (embed_documents, embed_query))


def _in_a_thread(function: Any) -> Any:
    async def call(*args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(function, *args, **kwargs)

    return call


def _embedded(model: Any, texts: list[str], really: Any) -> list[list[float]]:
    if sockets.is_exempt.get():
        return really()  # type: ignore[no-any-return]
    if not (session.running and session.running.plan.live):
        name = str(getattr(model, "model", ""))
        size = getattr(model, "dimensions", None) or (3072 if name.endswith("3-large") else 1536)
        return [embed(text, size) for text in texts]
    running = session.current()
    digests = [hashlib.sha256(_as_on_any_run(text).encode(errors="replace")).hexdigest()[:16] for text in texts]
    if running.is_live:
        from specrunner.adapters.langchain.real_models import call_for_real

        # Rounded as they are stored, so that a replay ranks results the same way.
        vectors = [array.array("f", each) for each in call_for_real(really, "the embedding model", running, ())]
        if running.recorder:
            running.recorder.embeddings |= {
                d: base64.b64encode(v).decode() for d, v in zip(digests, vectors, strict=True)
            }
        return [vector.tolist() for vector in vectors]
    recorded = running.options.recording.embeddings if running.options.recording else {}
    for digest, text in zip(digests, texts, strict=True):
        if digest not in recorded:
            running.log.stop(
                Finding("the recording is out of date: it has no embedding of a text", actual=text), "stale"
            )
    return [array.array("f", base64.b64decode(recorded[digest])).tolist() for digest in digests]


def _patch_llm(cls: Any) -> None:
    count_tokens_offline(cls)
    seams.wrap_overrides(
        cls,
        BaseLLM,
        {"_generate": _generate_text, "_agenerate": _without, "_stream": _stream_text, "_astream": _without},
    )


def _complete(model: Any, prompt: str, stop: Any) -> str:
    from specrunner.adapters.langchain.chat_models import respond

    return str(respond(model, [HumanMessage(prompt)], stop).text)


def _generate_text(original: Any) -> Any:
    @functools.wraps(original)
    def generate(model: Any, prompts: list[str], stop: Any = None, *args: Any, **kwargs: Any) -> Any:
        if sockets.is_exempt.get():
            return original(model, prompts, stop, *args, **kwargs)
        return LLMResult(generations=[[Generation(text=_complete(model, prompt, stop))] for prompt in prompts])

    return generate


def _stream_text(original: Any) -> Any:
    def stream(model: Any, prompt: str, stop: Any = None, *args: Any, **kwargs: Any) -> Any:
        if sockets.is_exempt.get():
            return original(model, prompt, stop, *args, **kwargs)
        return iter([GenerationChunk(text=_complete(model, prompt, stop))])

    return stream


def _without(original: Any) -> Any:
    """The base class's async method, which runs the sync one in a thread."""
    return getattr(BaseLLM, "_astream" if "stream" in original.__name__ else "_agenerate")
