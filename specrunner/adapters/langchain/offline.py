"""The patches on token counts and embeddings, which would otherwise go to the network."""

import asyncio
import zlib
from typing import Any

from langchain_core.messages import get_buffer_string, utils

from specrunner.adapters.subclasses import on_every_subclass
from specrunner.harness import hooks
from specrunner.harness.gateways.embeddings import size_of
from specrunner.harness.model.exchange import CHARACTERS_PER_TOKEN, estimate_tokens
from specrunner.harness.user_code import is_users_file

_TOKEN_COUNTERS = {
    "get_num_tokens": lambda model, text: estimate_tokens(len(text)),
    "get_num_tokens_from_messages": lambda model, messages, *args, **kwargs: _count(messages),
    "get_token_ids": lambda model, text: [
        zlib.crc32(text[start : start + CHARACTERS_PER_TOKEN].encode(errors="replace")) % 100_000
        for start in range(0, len(text), CHARACTERS_PER_TOKEN)
    ],
}
# These need no network, and an index that was built with one holds vectors of its size.
_RUN_LOCALLY = ("HuggingFaceEmbeddings", "HuggingFaceBgeEmbeddings", "FastEmbedEmbeddings", "LlamaCppEmbeddings")


def _count(messages: Any) -> int:
    if hasattr(utils, "count_tokens_approximately"):
        return utils.count_tokens_approximately(messages)
    return estimate_tokens(len(get_buffer_string(messages)))


def count_tokens_offline(cls: Any) -> None:
    """In live runs too, so that a replay trims and summarises where the recording did."""
    for name, counter in _TOKEN_COUNTERS.items():
        if not is_users_file(getattr(cls, name).__code__.co_filename):
            setattr(cls, name, counter)


def patch_embeddings(base: type) -> None:
    on_every_subclass(base, "__init_subclass__", _patch_embeddings)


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
        return hooks.embed(
            list(texts), _size(model, kwargs), lambda: real["embed_documents"](model, texts, *args, **kwargs)
        )

    def embed_query(model: Any, text: str, *args: Any, **kwargs: Any) -> list[float]:
        return hooks.embed([text], _size(model, kwargs), lambda: [real["embed_query"](model, text, *args, **kwargs)])[0]

    cls.embed_documents, cls.embed_query = embed_documents, embed_query
    cls.aembed_documents, cls.aembed_query = map(_in_a_thread, (embed_documents, embed_query))


def _in_a_thread(function: Any) -> Any:
    async def call(*args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(function, *args, **kwargs)

    return call


def _size(model: Any, options: dict[str, Any]) -> int:
    given = {**(getattr(model, "model_kwargs", None) or {}), **vars(model), **options}
    if asked := next(filter(None, map(given.get, ("dimensions", "output_dimensionality", "output_dimension"))), None):
        return int(asked)
    name = " ".join(str(given.get(key) or "") for key in ("model", "model_id", "model_name", "deployment"))
    return size_of(name)
