"""Agents that use LangSmith as teams do."""

import os
import threading
import time

from dotenv import load_dotenv
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers import LangChainTracer
from langsmith import Client, traceable

load_dotenv(os.environ.get("SETTINGS", "none.env"))
client = Client(hide_outputs=True)


def shout(text):
    if text == "crash":
        raise ValueError("out of order")
    if text == "hang":
        threading.Event().wait()
    return f"{text.upper()} {os.environ.get('SHOP_API_TOKEN', '')}".strip()


@traceable(name="inner")
def inner(text):
    time.sleep(5)
    return shout(text)


def chain(text):
    return RunnableLambda(inner, name="outer").invoke(text)


def with_own_client(text):
    answer = RunnableLambda(shout, name="own").invoke(text, {"callbacks": [LangChainTracer(client=client)]})
    client.tracing_queue.join()
    return answer
