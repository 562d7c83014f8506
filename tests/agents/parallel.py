"""Two model calls, about cats and about dogs, made in every way that agents run things at once or in turn."""

import asyncio
import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from operator import add
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda, RunnableParallel
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Send

model = ChatOpenAI(model="gpt-4o")
TOPICS = ["cats", "dogs"]


def ask(topic):
    # Shuffles which branch gets there first.
    time.sleep(random.random() / 500)
    return model.invoke(topic).text


async def ask_async(topic):
    await asyncio.sleep(random.random() / 500)
    return (await model.ainvoke(topic)).text


class State(TypedDict, total=False):
    way: str
    said: Annotated[list[str], add]


def node(topic):
    return RunnableLambda(lambda state: {"said": [ask(topic)]}, afunc=lambda_async(topic))


def lambda_async(topic):
    async def run(state):
        return {"said": [await ask_async(topic)]}

    return run


def graph_of(*edges):
    builder = StateGraph(State).add_node("cats", node("cats")).add_node("dogs", node("dogs"))
    for edge in edges:
        builder.add_edge(*edge)
    return builder.compile()


side_by_side = graph_of((START, "cats"), (START, "dogs"))
in_a_row = graph_of((START, "cats"), ("cats", "dogs"))
sends = (
    StateGraph(State)
    .add_node("one", lambda topic: {"said": [ask(topic)]})
    .add_conditional_edges(START, lambda state: [Send("one", topic) for topic in TOPICS])
    .compile()
)
pair = RunnableParallel({topic: RunnableLambda(lambda _, topic=topic: topic) | model for topic in TOPICS})
ask_task, ask_task_async, idle_task = task(ask), task(ask_async), task(name="idle")(lambda: None)


def in_thread(said, index):
    thread = threading.Thread(target=lambda: said.__setitem__(index, ask(TOPICS[index])))
    thread.start()
    return thread


def threads():
    said = [None, None]
    for thread in [in_thread(said, 0), in_thread(said, 1)]:
        thread.join()
    return said


def threads_in_turn():
    said = [None, None]
    in_thread(said, 0).join()
    in_thread(said, 1).join()
    return said


def thread_and_caller():
    said = [None, None]
    thread = in_thread(said, 0)
    said[1] = ask("dogs")
    thread.join()
    return said


def thread_then_queue():
    results = queue.Queue()
    thread = threading.Thread(target=lambda: results.put(ask("cats")))
    thread.start()
    said = [results.get(), ask("dogs")]
    thread.join()
    return said


def with_pool(use, workers=2):
    with ThreadPoolExecutor(workers) as pool:
        return use(pool)


def pool_waited(pool):
    first = pool.submit(ask, "cats")
    wait([first])
    second = ask("dogs")
    return [first.result(), second]


def pool_left():
    first = with_pool(lambda pool: pool.submit(ask, "cats"))
    second = ask("dogs")
    return [first.result(), second]


def tasks_overlapping():
    idle, first = idle_task(), ask_task("cats")
    idle.result()
    second = ask_task("dogs")
    return [first.result(), second.result()]


def tasks_beside_an_idle_one():
    idle = idle_task()
    said = [ask_task(topic).result() for topic in TOPICS]
    idle.result()
    return said


def texts(messages):
    return [message.text for message in messages]


def streamed(chunks):
    return ["".join(chunk[topic].text for chunk in chunks if topic in chunk) for topic in TOPICS]


WAYS = {
    "nodes": lambda: side_by_side.invoke({})["said"],
    "send": lambda: sends.invoke({})["said"],
    "batch": lambda: texts(model.batch(TOPICS)),
    "runnable_parallel": lambda: texts(pair.invoke("").values()),
    "runnable_parallel_streamed": lambda: streamed(list(pair.stream(""))),
    "pool": lambda: with_pool(lambda pool: list(pool.map(ask, TOPICS))),
    "threads": threads,
    "thread_and_caller": thread_and_caller,
    "tasks": lambda: [future.result() for future in [ask_task(topic) for topic in TOPICS]],
    "tasks_overlapping": tasks_overlapping,
    "calls_in_turn": lambda: [ask(topic) for topic in TOPICS],
    "nodes_in_turn": lambda: in_a_row.invoke({})["said"],
    "batch_in_turn": lambda: texts(model.batch(TOPICS, {"max_concurrency": 1})),
    "pool_in_turn": lambda: with_pool(lambda pool: [pool.submit(ask, topic).result() for topic in TOPICS]),
    "pool_completed_in_turn": lambda: with_pool(
        lambda pool: [next(as_completed([pool.submit(ask, topic)])).result() for topic in TOPICS]
    ),
    "pool_waited": lambda: with_pool(pool_waited),
    "pool_left": pool_left,
    "threads_in_turn": threads_in_turn,
    "thread_then_queue": thread_then_queue,
    "tasks_in_turn": lambda: [ask_task(topic).result() for topic in TOPICS],
    "tasks_beside_an_idle_one": tasks_beside_an_idle_one,
}


async def said_by(running):
    return (await running)["said"]


async def each_of(started):
    return [await each for each in started]


async def abatch():
    return texts(await model.abatch(TOPICS))


async def task_group():
    async with asyncio.TaskGroup() as group:
        started = [group.create_task(ask_async(topic)) for topic in TOPICS]
    return await each_of(started)


async def completed():
    return sorted([await each for each in asyncio.as_completed(map(ask_async, TOPICS))])


async def runnable_parallel():
    return texts((await pair.ainvoke("")).values())


async def runnable_parallel_streamed():
    return streamed([chunk async for chunk in pair.astream("")])


def in_executor(topic):
    return asyncio.get_running_loop().run_in_executor(None, ask, topic)


ASYNC_WAYS = {
    "nodes": lambda: said_by(side_by_side.ainvoke({})),
    "send": lambda: said_by(sends.ainvoke({})),
    "batch": abatch,
    "runnable_parallel": runnable_parallel,
    "runnable_parallel_streamed": runnable_parallel_streamed,
    "gather": lambda: asyncio.gather(*map(ask_async, TOPICS)),
    "gather_threads": lambda: asyncio.gather(*(asyncio.to_thread(ask, topic) for topic in TOPICS)),
    "executor": lambda: asyncio.gather(*map(in_executor, TOPICS)),
    "create_task": lambda: each_of([asyncio.create_task(ask_async(topic)) for topic in TOPICS]),
    "ensure_future": lambda: each_of([asyncio.ensure_future(ask_async(topic)) for topic in TOPICS]),
    "task_group": task_group,
    "as_completed": completed,
    "tasks": lambda: each_of([ask_task_async(topic) for topic in TOPICS]),
    "calls_in_turn": lambda: each_of(map(ask_async, TOPICS)),
    "nodes_in_turn": lambda: said_by(in_a_row.ainvoke({})),
    "create_task_in_turn": lambda: each_of(asyncio.create_task(ask_async(topic)) for topic in TOPICS),
    "wait_for_in_turn": lambda: each_of(asyncio.wait_for(ask_async(topic), 20) for topic in TOPICS),
    "executor_in_turn": lambda: each_of(map(in_executor, TOPICS)),
    "tasks_in_turn": lambda: each_of(map(ask_task_async, TOPICS)),
}


@entrypoint()
def agent(way: str):
    return " ".join(WAYS[way]())


@entrypoint()
async def async_agent(way: str):
    return " ".join(await ASYNC_WAYS[way]())


helper = create_agent(model, name="helper")


@tool
def delegate(topic: str) -> str:
    """Hand a topic to a helper."""
    return helper.invoke({"messages": [topic]})["messages"][-1].text


delegating = create_agent(model, [delegate], name="lead")
