"""A FAISS index that an agent reads from a file and searches by itself. It gives only numbers, so it has no mock."""

from functools import partial
from typing import Any

from specrunner.harness.gateways import retrieval as gateway
from specrunner.intercept.files.native import reads


def read_index(original: Any, *args: Any, **kwargs: Any) -> Any:
    index = reads(original, *args, **kwargs)
    index.search = partial(_search, index.search)
    return index


def _search(search: Any, *args: Any, **kwargs: Any) -> Any:
    gateway.refuse_made_up_query("FAISS")
    return search(*args, **kwargs)
