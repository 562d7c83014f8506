"""Agents that between them do all that the HTML report can show."""

import os

import httpx
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.graph import END, START, MessagesState, StateGraph

RULES = [f"Rule {number}: answer from the tools, and say where each fact comes from." for number in range(1, 61)]
RULES[30] = "Be polite. " * 20 + f"Refunds take {os.environ.get('REFUND_DAYS', 'thirty')} days. Say so."
WORKERS = [f"{name}_specialist_agent" for name in ("billing", "shipping", "returns", "warranty", "loyalty", "accounts")]

model = ChatOpenAI(model="gpt-4o", temperature=0.2)
handbook = InMemoryVectorStore(OpenAIEmbeddings()).as_retriever()


@tool
def track_order(order: str) -> str:
    """Where an order is."""
    return httpx.get(f"https://post.example.test/parcels/{order}").text


@tool
def search_handbook(question: str) -> str:
    """Looks a question up."""
    return "\n".join(each.page_content for each in handbook.invoke(question))


shop = create_agent(model, [track_order, search_handbook], system_prompt="\n".join(RULES))


def choose(state):
    choice = model.invoke([SystemMessage("Choose who answers."), *state["messages"]])
    return {"messages": [choice]}


graph = StateGraph(MessagesState).add_node("supervisor", choose).add_edge(START, "supervisor")
for name in WORKERS:
    graph.add_node(name, create_agent(model, [], system_prompt=f"You are the {name}.", name=name))
    graph.add_edge(name, "supervisor")
graph.add_conditional_edges("supervisor", lambda state: state["messages"][-1].content, [*WORKERS, END])
team = graph.compile()

app = FastAPI()


@app.post("/chat")
def chat(body: dict):
    return {"reply": model.invoke(body["message"]).content, "ticket": "T-77"}
