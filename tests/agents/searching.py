"""Agents that search. Each gives the texts that it found."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import OpenAIEmbeddings

TEXTS = ["Returns take thirty days", "Shipping is free", "We are closed on Sunday"]
embeddings = OpenAIEmbeddings()
store = InMemoryVectorStore.from_texts(TEXTS, embeddings)


def shown(documents):
    return "; ".join(each.page_content for each in documents) or "nothing"


@tool
def look_up(question: str) -> str:
    """Search the handbook."""
    return shown(store.as_retriever(search_kwargs={"k": 1}).invoke(question))


def plain(text):
    return look_up.func(text)


async def awaited(text):
    return shown(await store.as_retriever(search_type="mmr", search_kwargs={"k": 2}).ainvoke(text))


def by_vector(text):
    return shown(store.similarity_search_by_vector(embeddings.embed_query(text), k=1))


def with_scores(text):
    return "; ".join(f"{each.page_content} {score}" for each, score in store.similarity_search_with_score(text))


def with_a_threshold(text):
    options = {"score_threshold": 0.5}
    return shown(store.as_retriever(search_type="similarity_score_threshold", search_kwargs=options).invoke(text))


def built_now(text):
    return shown(
        InMemoryVectorStore.from_texts(["Pets are welcome", "No smoking"], embeddings).similarity_search(text, 1)
    )


def _built_earlier(size=1536):
    earlier = InMemoryVectorStore(embeddings)
    earlier.store["1"] = {"id": "1", "vector": [0.5] * size, "text": "Old text", "metadata": {"source": "faq"}}
    return earlier


def prebuilt(text):
    try:
        return shown(_built_earlier().similarity_search(text))
    except Exception:
        return "swallowed"


def prebuilt_and_filtered(text):
    return shown(_built_earlier().similarity_search(text, filter=lambda each: False))


def prebuilt_by_vector(text):
    return shown(_built_earlier().similarity_search_by_vector(embeddings.embed_query(text)))


class Service(BaseRetriever):
    top_k: int = 3

    def _get_relevant_documents(self, query, *, run_manager):
        return [Document("from the real service")]


class Merged(BaseRetriever):
    sources: list

    def _get_relevant_documents(self, query, *, run_manager):
        return [each for source in self.sources for each in source.invoke(query)]


class Reversed(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return inner.invoke(query.lower())[::-1]


class OfTenant(InMemoryVectorStore):
    def similarity_search(self, query, k=4, **kwargs):
        return super().similarity_search(query, k, filter={"tenant": "acme"})


inner = store.as_retriever()


def service(text):
    return shown(Service().invoke(text))


async def service_awaited(text):
    return shown(await Service().ainvoke(text))


def merged(text):
    return shown(Merged(sources=[Service(), inner]).invoke(text))


def reranked(text):
    return shown(Reversed().invoke(text))


def of_tenant(text):
    return shown(OfTenant(embeddings).as_retriever().invoke(text))


def retrying(text):
    try:
        return plain(text)
    except TimeoutError:
        return plain(text)


async def impatient(text):
    try:
        return await asyncio.wait_for(awaited(text), 5)
    except TimeoutError:
        return "too slow"


def in_parallel(text):
    with ThreadPoolExecutor() as pool:
        return " | ".join(pool.map(plain, text.split()))
