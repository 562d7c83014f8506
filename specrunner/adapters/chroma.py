"""Searches that an agent makes with Chroma's own client."""

import importlib
import inspect
from typing import Any

from specrunner.harness import hooks
from specrunner.harness.gateways import retrieval as gateway
from specrunner.harness.plain_data import to_data
from specrunner.matchers.values import settle
from specrunner.spec.world import MockDocument
from specrunner.transcript import FoundDocument, Retrieval

_NOT_ASKED_FOR = dict.fromkeys(("documents", "metadatas", "distances", "embeddings", "uris", "data"))


def query(original: Any, collection: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Each of its queries is one search."""
    if not hooks.is_test_running() or gateway.is_in_a_store():
        return original(collection, *args, **kwargs)
    bound = inspect.signature(original).bind(collection, *args, **kwargs)
    bound.apply_defaults()
    given = dict(list(bound.arguments.items())[1:])
    key = "query_texts" if given["query_embeddings"] is None else "query_embeddings"
    if not (asked := to_data(given[key])):
        return original(collection, *args, **kwargs)
    is_one = isinstance(asked, str) or isinstance(asked[0], int | float)
    first, *others = (_search(original, collection, given | {key: [each]}) for each in ([asked] if is_one else asked))
    for name in (name for name, value in first.items() if value is not None and name != "included"):
        first[name] = [*first[name], *(other[name][0] for other in others)]
    return first


def _search(original: Any, collection: Any, given: dict[str, Any]) -> Any:
    vectors = given["query_embeddings"]
    text = gateway.text_of(vectors[0]) if vectors else given["query_texts"][0]
    described = Retrieval("Chroma", text, given["n_results"], to_data(given["where"] or given["where_document"]))
    with gateway.RunningSearch(described, True, bool(vectors) and text is not None) as search:
        try:
            if search.has_mocks:
                check_filters(given["where"], given["where_document"])
                result = _result_of(search.mock(), given["include"])
            else:
                result = original(collection, **given)
            search.returned(_found_in({key: value[0] for key, value in result.items() if value}))
        finally:
            search.require_own_index(lambda: _found_in(collection.get(limit=1)))
    return result


def check_filters(where: Any, where_document: Any) -> None:
    """Chroma refuses a filter such as one with two keys, and a mock must not hide that."""
    types = importlib.import_module("chromadb.api.types")
    if where:
        types.validate_where(where)
    if where_document:
        types.validate_where_document(where_document)


def _result_of(mocked: list[MockDocument], include: list[str]) -> dict[str, Any]:
    columns = {
        "documents": [str(each.content) for each in mocked],
        "metadatas": [settle(each.metadata) or None for each in mocked],
        "distances": [each.score or 0.0 for each in mocked],
    }
    ids = [each.id or str(number) for number, each in enumerate(mocked, 1)]
    chosen = {name: [column] for name, column in columns.items() if name in include}
    return {"ids": [ids], **_NOT_ASKED_FOR, **chosen, "included": include}


def _found_in(columns: dict[str, Any]) -> list[FoundDocument]:
    documents = columns.get("documents") or []
    metadatas = columns.get("metadatas") or [None] * len(documents)
    return [FoundDocument(text or "", to_data(data or {})) for text, data in zip(documents, metadatas, strict=True)]
