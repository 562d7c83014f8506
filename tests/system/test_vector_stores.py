"""Searches of real Chroma and FAISS stores, with mocks, with made-up vectors and with recorded ones."""

import sys

import faiss
import pytest

from tests.support.serving import KEYS, assert_as_named, served

AGENT = """
    import os

    from langchain_core.embeddings import Embeddings
    from langchain_openai import OpenAIEmbeddings

    TEXTS, TENANTS = ["the cat sleeps", "the dog barks"], [{"tenant": "a"}, {"tenant": "b"}]

    if os.environ["STORE"] == "Chroma":
        from langchain_chroma import Chroma

        def build(folder, embeddings):
            return Chroma.from_texts(TEXTS, embeddings, TENANTS, persist_directory=folder)

        def load(folder, embeddings):
            return Chroma(persist_directory=folder, embedding_function=embeddings)
    else:
        from langchain_community.vectorstores import FAISS

        def build(folder, embeddings):
            FAISS.from_texts(TEXTS, embeddings, TENANTS).save_local(folder)

        def load(folder, embeddings):
            return FAISS.load_local(folder, embeddings, allow_dangerous_deserialization=True)


    class Local(Embeddings):
        def __init__(self, size=3):
            self.size = size

        def embed_query(self, text):
            return [float("cat" in text), float("dog" in text), 1.0] + [0.0] * (self.size - 3)

        def embed_documents(self, texts):
            return list(map(self.embed_query, texts))


    def opened(folder):
        if folder == "new":
            build(folder, OpenAIEmbeddings())
        provider = OpenAIEmbeddings(check_embedding_ctx_length=False)
        return load("small", Local()) if folder == "local" else load(folder, provider)


    def search(given):
        kind, options = given.get("kind", "similarity"), given.get("options", {"k": 1})
        retriever = opened(given["index"]).as_retriever(search_type=kind, search_kwargs=options)
        return "; ".join(each.page_content for each in retriever.invoke("my dog")) or "nothing"


    async def distance(given):
        return str((await opened(given["index"]).asimilarity_search_with_score("my dog", k=1))[0][1])


    def reranked(given):
        from langchain_classic.retrievers import EnsembleRetriever

        both = [opened("large").as_retriever(search_kwargs={"filter": tenant}) for tenant in TENANTS]
        return EnsembleRetriever(retrievers=both).invoke("my dog")[0].page_content


    if __name__ == "__main__":
        build("small", Local())
        build("large", Local(1536))
"""
SCRIPTED = """
    agent: agent.py:search
    tests:
      - name: "fails with made-up vectors: went to an index that was built earlier"
        matrix: {index: [small, large], kind: [similarity, mmr]}
        input: {index: "{{ index }}", kind: "{{ kind }}"}
        expect: {model_calls: 0}
      - name: "fails though a threshold hides all: metadata: {tenant:"
        input: {index: large, kind: similarity_score_threshold, options: {score_threshold: 0.99}}
        expect: {answer: nothing}
      - name: passes with a mock
        matrix: {kind: [similarity, mmr]}
        input: {index: large, kind: "{{ kind }}", options: {k: 2, filter: {tenant: a}}}
        retriever_mocks: [{returns: [Mocked]}]
        expect: {answer: Mocked, retrievals: [{query: my dog, k: 2, filter: {tenant: a}}]}
      - name: passes a threshold over the mock's scores
        input: {index: large, kind: similarity_score_threshold, options: {score_threshold: 0.5}}
        retriever_mocks: [{returns: [Best, {content: Poor, score: 0.2}]}]
        expect: {answer: Best, retrievals: [my dog]}
      - name: passes with no distance by default
        agent: agent.py:distance
        input: {index: large}
        retriever_mocks: [{returns: [Best]}]
        expect: {answer: "0.0"}
      - name: passes through a retriever that merges
        agent: agent.py:reranked
        input: {}
        retriever_mocks:
          - {when: {filter: {tenant: a}}, returns: [Only A, Both]}
          - {when: {filter: {tenant: b}}, returns: [Only B, Both]}
        expect: {answer: Both, retrievals: [{filter: {tenant: a}}, {filter: {tenant: b}}]}
      - name: passes for real
        matrix: {index: [new, local]}
        input: {index: "{{ index }}"}
        expect: {answer: the dog barks, retrievals: [{query: my dog, k: 1}]}
"""
LIVE = """
    agent: agent.py:search
    tests: [{name: passes, live: true, input: {index: small}, expect: {answer: the dog barks, retrievals: [my dog]}}]
"""


@pytest.mark.parametrize("store", ["Chroma", "FAISS"])
def test_searches_of_a_real_store(tmp_path, shell, store):
    env = {"STORE": store, "ANONYMIZED_TELEMETRY": "False"}
    with served(tmp_path / "served") as (project, server):
        agent = project.write("agent.py", AGENT)
        shell("sh", "-c", 'cd "$0" && "$1" agent.py', agent.parent, sys.executable, env=env)
        project.write("scripted.yaml", SCRIPTED)
        project.write("live.yaml", LIVE)

        scripted = project.run("scripted.yaml", "--trace", env=env)
        assert_as_named(scripted)
        assert f'find  {store}(query="my dog", k=1)' in scripted.out
        assert not server.requests

        assert_as_named(project.run("live.yaml", "--record", env=env | KEYS))
        server.requests.clear()
        assert_as_named(project.run("live.yaml", env=env))
        assert project.run("freeze", "live.yaml", "-o", "frozen.yaml", env=env).code == 0
        assert "content: the dog barks" in (project.folder / "frozen.yaml").read_text()
        assert not server.requests


def test_a_search_with_faiss_itself_of_an_index_that_was_built_earlier(project):
    faiss.write_index(faiss.IndexFlatL2(1536), str(project.folder / "old.index"))
    project.write(
        "agent.py",
        """
        import faiss, numpy, openai

        def embed(texts):
            made = openai.OpenAI().embeddings.create(input=texts, model="text-embedding-3-small")
            return numpy.array([each.embedding for each in made.data], "float32")

        def agent(name):
            if name == "new.index":
                (built := faiss.IndexFlatL2(1536)).add(embed(["the cat sleeps", "the dog barks"]))
                faiss.write_index(built, name)
            return str(faiss.read_index(name).search(embed(["my dog"]), 1)[1][0][0])
        """,
    )
    project.write(
        "a.yaml",
        """
        agent: agent.py:agent
        tests:
          - {name: "fails unmocked: a FAISS index that was built earlier", input: old.index, expect: {answer: "-1"}}
          - {name: passes, input: new.index, expect: {answer: "1"}}
        """,
    )

    assert_as_named(project.run("a.yaml"))
