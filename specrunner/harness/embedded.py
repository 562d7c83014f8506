"""The texts that have been given vectors. A document that is not among them was indexed by somebody else."""

import array
import re
import sys

_before_tests: set[str] = set()
"""What the agent's import and its start-up embed is in its index in every test."""
_VECTOR_CLIENTS = ("chromadb", "faiss", "qdrant_client", "pinecone", "weaviate", "pymilvus", "lancedb", "llama_index")
followed_stores: set[str] = set()
"""The classes whose searches are seen, other than a framework's own in memory."""


def has_an_unseen_index() -> bool:
    """Whether the agent has the client of a vector database, and no class that is followed around it."""
    return not followed_stores and any(name in sys.modules for name in _VECTOR_CLIENTS)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _key(vector: list[float]) -> int:
    """On its way to a search, a vector may be rounded to 32 bits."""
    return hash(array.array("f", vector).tobytes())


class EmbeddedTexts:
    """Those of one test."""

    def __init__(self) -> None:
        self._documents = _before_tests
        self._queries: dict[int, str] = {}

    def begin_turns(self) -> None:
        self._documents = set()

    def add_documents(self, texts: list[str]) -> None:
        self._documents.update(map(_words, texts))

    def add_query(self, text: str, vector: list[float]) -> None:
        self._queries[_key(vector)] = text

    def text_of(self, vector: list[float]) -> str | None:
        return self._queries.get(_key(vector))

    @property
    def is_empty(self) -> bool:
        return not (_before_tests or self._documents)

    @property
    def are_only_queries(self) -> bool:
        """Whether there are some, and each was embedded alone and during the test."""
        return bool(self._queries) and not _before_tests and self._documents <= set(map(_words, self._queries.values()))

    def has_document(self, text: str) -> bool:
        """An agent may embed a text with a title before it, or only its start."""
        words, known = _words(text), (_before_tests, self._documents)
        return any(words in each for each in known) or any(
            words in other or (len(other) > 100 and other in words) for each in known for other in list(each)
        )
