"""Two model calls, about cats and about dogs, made in every way that agents run things at once or in turn."""

import asyncio
import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from operator import add
from typing import Annotated, TypedDict

import anyio
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda, RunnableParallel
from langchain_core.tools import StructuredTool, tool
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


def queue_of_workers(kind=queue.Queue, workers=2):
    jobs, said = kind(), {}

    def work(number):
        while topic := jobs.get():
            said[topic] = ask(topic)

    for job in [*TOPICS, *[None] * workers]:
        jobs.put(job)
    started = []
    for number in range(workers):
        started.append(threading.Thread(target=work, args=[number]))
        started[-1].start()
        # Long enough for the first worker to do every job.
        time.sleep(random.choice([0, 0.05]))
    for thread in started:
        thread.join()
    return [said[topic] for topic in TOPICS]


def list_of_workers():
    jobs, said = TOPICS[::-1], {}

    def work():
        with suppress(IndexError):
            while topic := jobs.pop():
                said[topic] = ask(topic)

    with ThreadPoolExecutor(2) as pool:
        for _ in TOPICS:
            pool.submit(work)
            time.sleep(random.choice([0, 0.05]))
    return [said[topic] for topic in TOPICS]


def two_producers():
    jobs = queue.Queue()
    for topic in TOPICS:
        threading.Thread(target=jobs.put, args=[topic]).start()
    return sorted(ask(jobs.get()) for _ in TOPICS)


def other_threads_item():
    results, said = queue.Queue(), [None, None]
    thread = in_thread(said, 0)
    threading.Thread(target=lambda: results.put(time.sleep(0.05))).start()
    results.get()
    said[1] = ask("dogs")
    thread.join()
    return said


def left_running_by_a_tool():
    said, started = [None, None], []
    StructuredTool.from_function(
        lambda: started.append(in_thread(said, 0)), name="start", description="Starts."
    ).invoke({})
    time.sleep(0.05)
    said[1] = ask("dogs")
    started[0].join()
    return said


def thread_then_event():
    said, ready = [], threading.Event()
    threading.Thread(target=lambda: (said.append(ask("cats")), ready.set())).start()
    ready.wait()
    return [*said, ask("dogs")]


def one_job_at_a_time():
    jobs, said = queue.Queue(), []

    def work():
        while topic := jobs.get():
            said.append(ask(topic))
            jobs.task_done()

    for _ in TOPICS:
        threading.Thread(target=work).start()
    for topic in TOPICS:
        jobs.put(topic)
        jobs.join()
    for _ in TOPICS:
        jobs.put(None)
    return said


WAYS = {
    "queue": queue_of_workers,
    "simple_queue": lambda: queue_of_workers(queue.SimpleQueue),
    "list": list_of_workers,
    "two_producers": two_producers,
    "other_threads_item": other_threads_item,
    "left_running_by_a_tool": left_running_by_a_tool,
    "one_worker": lambda: queue_of_workers(workers=1),
    "thread_then_event": thread_then_event,
    "one_job_at_a_time": one_job_at_a_time,
    "nodes": lambda: side_by_side.invoke({"said": []})["said"],
    "send": lambda: sends.invoke({"said": []})["said"],
    "batch": lambda: texts(model.batch(TOPICS)),
    "runnable_parallel": lambda: texts(pair.invoke("").values()),
    "runnable_parallel_streamed": lambda: streamed(list(pair.stream(""))),
    "pool": lambda: with_pool(lambda pool: list(pool.map(ask, TOPICS))),
    "threads": threads,
    "thread_and_caller": thread_and_caller,
    "tasks": lambda: [future.result() for future in [ask_task(topic) for topic in TOPICS]],
    "tasks_overlapping": tasks_overlapping,
    "calls_in_turn": lambda: [ask(topic) for topic in TOPICS],
    "nodes_in_turn": lambda: in_a_row.invoke({"said": []})["said"],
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


async def anyio_group(size=2):
    said = {}

    async def note(topic):
        said[topic] = await ask_async(topic)

    for start in range(0, len(TOPICS), size):
        async with anyio.create_task_group() as group:
            for topic in TOPICS[start : start + size]:
                group.start_soon(note, topic)
    return [said[topic] for topic in TOPICS]


async def async_queue(workers=2):
    jobs, said = asyncio.Queue(), {}

    async def work(number):
        await asyncio.sleep(number * random.choice([0, 0.05]))
        while not jobs.empty():
            topic = await jobs.get()
            said[topic] = await ask_async(topic)

    for topic in TOPICS:
        jobs.put_nowait(topic)
    await asyncio.gather(*map(work, range(workers)))
    return [said[topic] for topic in TOPICS]


async def done_but_not_awaited(start):
    first = start("cats")
    await asyncio.sleep(0.05)
    second = await ask_async("dogs")
    return [await first, second]


async def task_then_queue():
    results = asyncio.Queue()

    async def work():
        await results.put(await ask_async("cats"))

    started = asyncio.create_task(work())
    said = [await results.get(), await ask_async("dogs")]
    await started
    return said


async def gather_then_call():
    first, _ = await asyncio.gather(ask_async("cats"), asyncio.to_thread(int, "x"), return_exceptions=True)
    return [first, await ask_async("dogs")]


ASYNC_WAYS = {
    "anyio": anyio_group,
    "queue": async_queue,
    "task_and_caller": lambda: done_but_not_awaited(lambda topic: asyncio.create_task(ask_async(topic))),
    "executor_and_caller": lambda: done_but_not_awaited(in_executor),
    "anyio_in_turn": lambda: anyio_group(size=1),
    "one_worker": lambda: async_queue(workers=1),
    "task_then_queue": task_then_queue,
    "gather_then_call": gather_then_call,
    "nodes": lambda: said_by(side_by_side.ainvoke({"said": []})),
    "send": lambda: said_by(sends.ainvoke({"said": []})),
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
    "nodes_in_turn": lambda: said_by(in_a_row.ainvoke({"said": []})),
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
