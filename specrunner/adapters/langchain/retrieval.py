"""The patches on vector stores and retrievers. Neither module of LangChain is imported before an agent needs it."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from langchain_core.documents import Document

from specrunner.adapters import chroma
from specrunner.adapters.langchain.subclasses import wrap_overrides
from specrunner.adapters.parts import find_parts, names_in
from specrunner.adapters.subclasses import on_every_subclass
from specrunner.harness import hooks
from specrunner.harness.embedded import followed_stores
from specrunner.harness.gateways import retrieval as gateway
from specrunner.harness.gateways.retrieval import RunningSearch
from specrunner.harness.plain_data import to_data
from specrunner.harness.user_code import is_users_file
from specrunner.matchers.values import settle
from specrunner.spec.world import MockDocument
from specrunner.transcript import FoundDocument, Retrieval

_SEARCH = re.compile(
    r"a?(similarity|max_marginal_relevance|(semantic_)?hybrid|vector)_search(_with_(relevance_)?scores?|_by_vector)*"
)
_FILTERS = ("filter", "filters", "where", "pre_filter", "expr", "where_document")
_SIZES = ("k", "top_k", "top_k_results")
_BASE = "langchain_core.vectorstores.base"
_CHROMA = ("langchain_chroma.vectorstores", "langchain_community.vectorstores.chroma")
_bases: list[type] = []


def patch_stores(base: type) -> None:
    def patch(cls: type) -> None:
        names = filter(_SEARCH.fullmatch, dir(cls))
        _wrap(cls, base, [name for name in names if inspect.isfunction(inspect.getattr_static(cls, name))])
        if not cls.__module__.startswith("langchain_core."):
            followed_stores.add(cls.__name__)

    _bases.append(base)
    on_every_subclass(base, "__init_subclass__", patch)
    # Its other searches only hand the call on, or refuse it.
    _wrap(base, object, [f"{prefix}similarity_search_with_relevance_scores" for prefix in ("", "a")])


def patch_retrievers(base: type) -> None:
    _bases.append(base)
    names = ["_get_relevant_documents", "_aget_relevant_documents"]
    on_every_subclass(base, "__init_subclass__", partial(_wrap, base=base, names=names))


def _wrap(cls: type, base: type, names: list[str]) -> None:
    kinds = {name: inspect.iscoroutinefunction(getattr(cls, name)) for name in names}
    wrap_overrides(cls, base, {name: _search_async if is_async else _search for name, is_async in kinds.items()})


def _search(original: Any, source: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not hooks.is_test_running() or gateway.is_in_a_store():
        return original(source, *args, **kwargs)
    with (call := _Call(original, source, args, kwargs)).running() as search:
        return call.returned(call.made_of(search.mock()) if call.is_mocked else original(source, *args, **kwargs))


async def _search_async(original: Any, source: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not hooks.is_test_running() or gateway.is_in_a_store():
        return await original(source, *args, **kwargs)
    with (call := _Call(original, source, args, kwargs)).running() as search:
        if call.is_mocked:
            return call.returned(call.made_of(await search.mock_async()))
        return call.returned(await original(source, *args, **kwargs))


class _Call:
    """One call of a method that searches."""

    def __init__(self, method: Any, source: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._source, self._name, self._module = source, method.__name__, method.__module__
        # A call with the wrong arguments raises here, as it would with no mock.
        bound = inspect.signature(method).bind(source, *args, **kwargs)
        bound.apply_defaults()
        self._given = given = {**bound.arguments, **kwargs}
        self._asked = args[0] if args else given.get("query", given.get("embedding"))
        is_retriever = "relevant_documents" in self._name
        self._is_of_a_store = not (is_retriever or is_users_file(inspect.unwrap(method).__code__.co_filename))
        settings = {**vars(source), **given} if is_retriever else given
        size = next((each for each in map(settings.get, _SIZES) if type(each) is int), None)
        chosen = next((each for each in map(settings.get, _FILTERS) if each is not None), None)
        query = self._asked if isinstance(self._asked, str) else None
        if "by_vector" in self._name:
            query = gateway.text_of(to_data(self._asked))
        described = Retrieval(type(source).__name__, query, size, "a function" if callable(chosen) else to_data(chosen))
        self._search = RunningSearch(described, self._is_of_a_store, "by_vector" in self._name and query is not None)
        self.is_mocked = self._search.has_mocks and (self._is_of_a_store or not _leads_to_others(source, method))

    @contextmanager
    def running(self) -> Iterator[RunningSearch]:
        with self._search as search:
            try:
                if self.is_mocked and self._module in _CHROMA:
                    chroma.check_filters(self._given.get("filter"), self._given.get("where_document"))
                yield search
            except Exception:
                search.require_own_index(self._any_document)
                raise
            search.require_own_index(self._any_document)

    def _any_document(self) -> list[FoundDocument]:
        if isinstance(self._asked, str):
            return _found_in(self._source.similarity_search(self._asked, k=1))
        return _found_in(self._source.similarity_search_by_vector(self._asked, k=1))

    def returned(self, output: Any) -> Any:
        self._search.returned(_found_in(output))
        return output

    def made_of(self, mocked: list[MockDocument]) -> list[Any]:
        documents = [Document(str(each.content), metadata=settle(each.metadata), id=each.id) for each in mocked]
        if "score" not in self._name:
            return documents
        is_relevance = self._name.endswith("similarity_search_with_relevance_scores")
        if is_relevance and self._source._similarity_search_with_relevance_scores.__module__ == self._module == _BASE:
            # A store that has no such scores raises here, as it does with no mock.
            self._source._select_relevance_score_fn()
        best, least = (1.0, self._given.get("score_threshold")) if is_relevance else (_best_score(self._source), None)
        scores = (best if each.score is None else each.score for each in mocked)
        return [pair for pair in zip(documents, scores, strict=True) if least is None or pair[1] >= least]


def _found_in(output: Any) -> list[FoundDocument]:
    pairs = (each if isinstance(each, tuple) else (each, None) for each in output) if isinstance(output, list) else ()
    return [
        FoundDocument(document.page_content, to_data(document.metadata), to_data(score))
        for document, score, *_ in pairs
        if isinstance(document, Document)
    ]


def _best_score(store: Any) -> float:
    """Some stores give a distance, and others a likeness."""
    with suppress(Exception):
        return max((1.0, 0.0), key=store._select_relevance_score_fn())
    return 1.0


def _leads_to_others(source: Any, method: Callable[..., Any]) -> bool:
    """Whether it holds or names another store or retriever, as one that reranks or merges does."""
    names = names_in(inspect.unwrap(method).__code__)
    is_extended = "super" in names and any(name.endswith("relevant_documents") for name in names)
    if is_extended or "as_retriever" in names or any(map(_SEARCH.fullmatch, names)):
        return True
    finder: Any = _OtherSources(source)
    find_parts(source, [finder])
    return bool(finder.has_found)


class _OtherSources:
    """It takes an adapter's place in the search for an agent's parts."""

    followed, has_found = ("langchain",), False

    def __init__(self, source: Any) -> None:
        self._source = source

    def add_part(self, item: Any, is_held: bool, parts: object) -> bool:
        kind = item if isinstance(item, type) else type(item)
        is_itself = item is self._source or (kind is item and item in type(self._source).__mro__)
        self.has_found |= not is_itself and any(base in kind.__mro__ for base in _bases)
        return not self.has_found
