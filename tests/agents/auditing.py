"""Agents that drop their reply, or that report to a service without waiting for it."""

import asyncio
import threading
import time

import httpx
from langchain_core.tools import tool
from langgraph.graph import MessagesState, StateGraph

AUDIT = "http://127.0.0.1:9/audit"


def from_a_thread(text):
    threading.Thread(target=lambda: time.sleep(0.05) or httpx.post(AUDIT, content=text), daemon=True).start()
    return "Noted"


async def from_a_task(text):
    async def report():
        await asyncio.sleep(0.05)
        await httpx.AsyncClient().post(AUDIT, content=text)

    asyncio.create_task(report())  # noqa: RUF006
    return "Noted"


@tool
def refund(order_id: str, amount: int) -> str:
    """Pay money back."""
    return "refunded"


def reply(state):
    return {"messages": [("ai", "Hello")] if state["messages"][-1].content == "Hi" else []}


forgetful = StateGraph(MessagesState).add_node(reply).set_entry_point("reply").compile()
