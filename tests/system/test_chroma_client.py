"""Searches with Chroma's own client, and the filters that Chroma refuses."""

import sys

from tests.support.serving import assert_as_named, served

AGENT = """
    import chromadb
    from langchain_chroma import Chroma
    from openai import OpenAI


    def embed(texts):
        return [each.embedding for each in OpenAI().embeddings.create(input=texts, model="text-embedding-3-small").data]


    def search(queries: list, index: str = "earlier", where: dict | None = None):
        collection = chromadb.PersistentClient("db").get_or_create_collection(index)
        if index == "new":
            texts = ["the cat sleeps", "the dog barks"]
            collection.add(["1", "2"], embed(texts), documents=texts)
        found = collection.query([embed([each])[0] for each in queries], n_results=1, where=where)
        return "; ".join(text for texts in found["documents"] for text in texts)


    def through_langchain(text):
        return str(Chroma("earlier", persist_directory="db").similarity_search(text, filter={"a": 1, "b": 2}))


    if __name__ == "__main__":
        chromadb.PersistentClient("db").create_collection("earlier").add(["1"], [[1.0] * 1536], documents=["old"])
"""
SPEC = """
    agent: agent.py:search
    tests:
      - name: "fails with made-up vectors: went to an index that was built earlier"
        input: {queries: [my dog]}
        expect: {answer: old}
      - name: passes with an index that the agent builds
        input: {queries: [my dog, my cat], index: new}
        expect: {answer: the dog barks; the cat sleeps, retrievals: [my dog, {query: my cat, k: 1}]}
      - name: passes with mocks
        input: {queries: [my dog, my cat], where: {tenant: a}}
        retriever_mocks: [{when: {query: my dog}, returns: [Woof, Growl]}, {returns: [Purr]}]
        expect: {answer: Woof; Purr, retrievals: [{filter: {tenant: a}}, my cat]}
      - name: passes when Chroma refuses the filter of a mocked search
        input: {queries: [my dog], where: {a: 1, b: 2}}
        retriever_mocks: [{returns: [Woof], optional: true}]
        expect: {error: {message: {contains: exactly one operator}}}
      - name: passes when it refuses one that LangChain hands on
        agent: agent.py:through_langchain
        input: my dog
        retriever_mocks: [{returns: [Woof], optional: true}]
        expect: {error: {message: {contains: exactly one operator}}}
"""


def test_searches_of_a_collection(tmp_path, shell):
    env = {"ANONYMIZED_TELEMETRY": "False"}
    with served(tmp_path / "served") as (project, server):
        agent = project.write("agent.py", AGENT)
        shell("sh", "-c", 'cd "$0" && "$1" agent.py', agent.parent, sys.executable, env=env)
        project.write("spec.yaml", SPEC)

        assert_as_named(project.run("spec.yaml", env=env))
        assert not server.requests
