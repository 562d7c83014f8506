"""Model calls about cats and about dogs, in threads and tasks that hand each other work or wait for a sign."""

import asyncio
import queue
import random
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import anyio
from anyio.from_thread import start_blocking_portal
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

model = ChatOpenAI(model="gpt-4o")
TOPICS = ["cats", "dogs"]
WAYS = {}


def way(function):
    WAYS[function.__name__] = function


class Chat:
    def __init__(self):
        self.said = []

    def ask(self, topic):
        self.said.append(model.invoke(topic).text)

    async def ask_async(self, topic):
        self.said.append((await model.ainvoke(topic)).text)


def agent(name):
    """Waiting is free, so a long sleep settles who comes first in this run, and proves nothing."""
    chat = Chat()
    if asyncio.iscoroutine(running := WAYS[name](chat)):
        asyncio.run(running)
    return " ".join(chat.said)


def either_way():
    return random.choice([0, 1])


def start(target, *args):
    (thread := threading.Thread(target=target, args=args)).start()
    return thread


def run_threads(target, *args_of_each):
    for thread in [(start(target, *args), time.sleep(either_way()))[0] for args in args_of_each]:
        thread.join()


def after_a_sign(chat, give, wait):
    start(lambda: (time.sleep(0.5), chat.ask("cats"), give()))
    time.sleep(either_way())
    wait()
    chat.ask("dogs")


async def after_an_async_sign(chat, give, wait):
    async def first():
        await asyncio.sleep(0.5)
        await chat.ask_async("cats")
        give()

    task = asyncio.create_task(first())
    await asyncio.sleep(either_way())
    await wait()
    await chat.ask_async("dogs")
    await task


@contextmanager
def background_loop():
    loop = asyncio.new_event_loop()
    thread = start(loop.run_forever)
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


# In order by a real wait.


@way
def debate(chat):
    def speak(topic, inbox, outbox):
        for _ in range(3):
            inbox.get()
            chat.ask(topic)
            outbox.put("your turn")

    left, right = queue.Queue(), queue.Queue()
    left.put("your turn")
    run_threads(speak, ("cats", left, right), ("dogs", right, left))


@way
async def async_debate(chat):
    async def speak(topic, inbox, outbox, opens):
        for turn in range(3):
            if turn or not opens:
                await inbox.get()
            await chat.ask_async(topic)
            await outbox.put("your turn")

    left, right = asyncio.Queue(), asyncio.Queue()
    await asyncio.gather(speak("cats", left, right, True), speak("dogs", right, left, False))


@way
def debate_by_condition(chat):
    condition, floor = threading.Condition(), SimpleNamespace(topic="cats")

    def speak(topic, other):
        for _ in range(3):
            with condition:
                condition.wait_for(lambda: floor.topic == topic)
            chat.ask(topic)
            with condition:
                floor.topic = other
                condition.notify_all()

    run_threads(speak, *random.sample([TOPICS, TOPICS[::-1]], 2))


@way
def queue_for_each_user(chat):
    inboxes = {"ann": queue.Queue(), "bob": queue.Queue()}

    def serve(user):
        while topic := inboxes[user].get():
            chat.ask(topic)

    for user, jobs in {"ann": [*TOPICS, None], "bob": [None]}.items():
        list(map(inboxes[user].put, jobs))
    run_threads(serve, ["ann"], ["bob"])


@way
def list_for_each_user(chat):
    def serve(jobs):
        while jobs:
            chat.ask(jobs.pop(0))

    run_threads(serve, [TOPICS.copy()], [[]])


@way
def workers_one_after_the_other(chat):
    jobs = queue.Queue()

    def work():
        while topic := jobs.get():
            chat.ask(topic)

    for batch in ([], TOPICS):
        list(map(jobs.put, [*batch, None]))
        start(work).join()


@way
def client_from_a_pool(chat):
    clients = queue.Queue()
    list(map(clients.put, ["one", "two"]))

    def serve(topics):
        for topic in topics:
            client = clients.get()
            chat.ask(topic) if topic else None
            clients.put(client)

    run_threads(serve, [TOPICS], [[None]])


@way
def thread_future(chat):
    future = Future()
    after_a_sign(chat, lambda: future.set_result(None), lambda: future.result())


@way
def semaphore(chat):
    sign = threading.Semaphore(0)
    after_a_sign(chat, lambda: sign.release(), lambda: sign.acquire())


@way
def condition(chat):
    changed, news = threading.Condition(), []

    def give():
        with changed:
            news.append("done")
            changed.notify()

    def wait():
        with changed:
            while not news:
                changed.wait()

    after_a_sign(chat, give, wait)


@way
async def future(chat):
    sign = random.choice([asyncio.Future, asyncio.get_running_loop().create_future])()
    await after_an_async_sign(chat, lambda: sign.set_result(None), lambda: sign)


@way
async def async_semaphore(chat):
    sign = asyncio.Semaphore(0)
    await after_an_async_sign(chat, sign.release, sign.acquire)


@way
async def anyio_event(chat):
    sign = anyio.Event()
    await after_an_async_sign(chat, sign.set, sign.wait)


@way
async def anyio_stream(chat):
    send, receive = anyio.create_memory_object_stream(1)
    with send, receive:
        await after_an_async_sign(chat, lambda: send.send_nowait("done"), lambda: anext(receive))


@way
async def anyio_start(chat):
    async def serve(task_status):
        await chat.ask_async("cats")
        task_status.started()

    async with anyio.create_task_group() as group:
        await group.start(serve)
        await chat.ask_async("dogs")


@way
async def future_set_by_a_thread(chat):
    loop = asyncio.get_running_loop()
    sign = loop.create_future()
    start(lambda: (chat.ask("cats"), loop.call_soon_threadsafe(sign.set_result, None)))
    await sign
    await chat.ask_async("dogs")


@way
async def queue_fed_by_a_thread(chat):
    loop, jobs = asyncio.get_running_loop(), asyncio.Queue()
    start(lambda: [loop.call_soon_threadsafe(jobs.put_nowait, topic) for topic in TOPICS])
    for _ in TOPICS:
        await chat.ask_async(await jobs.get())


@way
async def event_set_by_a_callback(chat):
    sign = asyncio.Event()
    asyncio.create_task(chat.ask_async("cats")).add_done_callback(lambda _: sign.set())
    await sign.wait()
    await chat.ask_async("dogs")


@way
async def shield(chat):
    await asyncio.shield(asyncio.create_task(chat.ask_async("cats")))
    await chat.ask_async("dogs")


@way
def portal(chat):
    with start_blocking_portal() as opened:
        for topic in TOPICS:
            opened.call(chat.ask_async, topic)


@way
def caller_then_portal(chat):
    with start_blocking_portal() as opened:
        chat.ask("cats")
        opened.call(chat.ask_async, "dogs")


@way
def loop_in_a_thread(chat):
    with background_loop() as loop:
        for topic in TOPICS:
            asyncio.run_coroutine_threadsafe(chat.ask_async(topic), loop).result()


# In order by chance, if at all.


@way
def numbered_workers(chat):
    jobs = TOPICS[::-1]

    def work(number):
        with suppress(IndexError):
            while True:
                chat.ask(jobs.pop())

    run_threads(work, [0], [1])


@way
def workers_of_an_object(chat):
    class Crew:
        def __init__(self):
            self.jobs = deque(TOPICS)

        def take(self):
            with suppress(IndexError):
                return self.jobs.popleft()

        def work(self, number):
            while topic := self.take():
                chat.ask(topic)

    run_threads(Crew().work, [0], [1])


@way
async def shared_iterator(chat):
    jobs = iter(TOPICS)

    def work(number):
        time.sleep(number)
        for topic in jobs:
            chat.ask(topic)

    await asyncio.gather(*(asyncio.to_thread(work, number) for number in range(2)))


@way
def other_code_on_the_queue(chat):
    jobs = queue.Queue()

    def work():
        with suppress(queue.Empty):
            while True:
                chat.ask(jobs.get_nowait())

    list(map(jobs.put, TOPICS))
    start(lambda: work())
    start(lambda: (time.sleep(1), work()))


@way
def nodes_on_a_queue(chat):
    jobs, builder = queue.Queue(), StateGraph(dict)

    def work(delay):
        time.sleep(delay)
        with suppress(queue.Empty):
            while True:
                chat.ask(jobs.get_nowait())

    list(map(jobs.put, TOPICS))
    builder.add_node("quick", lambda state: work(0)).add_node("slow", lambda state: work(1))
    builder.add_edge(START, "quick").add_edge(START, "slow").compile().invoke({})


def in_turns(chat, take, give_back):
    def work(topic):
        time.sleep(TOPICS.index(topic))
        held = take()
        chat.ask(topic)
        give_back(held)

    run_threads(work, ["cats"], ["dogs"])


@way
def semaphore_as_a_lock(chat):
    lock = threading.Semaphore(first := either_way())
    first or lock.release()
    in_turns(chat, lambda: lock.acquire(), lambda _: lock.release())


@way
def queue_as_a_lock(chat):
    clients = queue.Queue()
    clients.put("client")
    in_turns(chat, clients.get, clients.put)


@way
def condition_as_a_lock(chat):
    changed = threading.Condition()

    def first():
        chat.ask("cats")
        with changed:
            changed.notify()

    start(first)
    time.sleep(1)
    with changed:
        chat.ask("dogs")
    with changed:
        changed.wait(0)


@way
def event_of_two_setters(chat):
    sign = threading.Event()
    start(lambda: (time.sleep(2 * either_way()), sign.set()))
    after_a_sign(chat, sign.set, lambda: (time.sleep(1), sign.wait()))


@way
async def async_lock(chat):
    lock = asyncio.Lock()

    async def work(topic):
        async with lock:
            await chat.ask_async(topic)

    await asyncio.gather(*map(work, TOPICS))


@way
async def sign_before_the_call(chat):
    loop = asyncio.get_running_loop()
    sign = loop.create_future()
    # The loop is held up, so the callback runs after the thread's call.
    start(lambda: (loop.call_soon_threadsafe(sign.set_result, None), chat.ask("cats")))
    time.sleep(1)
    await sign
    await chat.ask_async("dogs")


@way
async def future_set_by_a_timer(chat):
    loop = asyncio.get_running_loop()
    sign = loop.create_future()

    async def first():
        loop.call_later(1, sign.set_result, None)
        await chat.ask_async("cats")

    task = asyncio.create_task(first())
    await sign
    await chat.ask_async("dogs")
    await task


@way
async def result_read_by_a_callback(chat):
    task = asyncio.create_task(chat.ask_async("cats"))
    task.add_done_callback(lambda done: done.result())
    whole = asyncio.gather(task, asyncio.sleep(0))
    await asyncio.sleep(1)
    await chat.ask_async("dogs")
    await whole


@way
async def gather_that_failed(chat):
    async def fail():
        await asyncio.sleep(1)
        raise ValueError

    with suppress(ValueError):
        await asyncio.gather(chat.ask_async("cats"), fail())
    await chat.ask_async("dogs")


@way
def portal_at_once(chat):
    with start_blocking_portal() as opened:
        for each in [(opened.start_task_soon(chat.ask_async, topic), time.sleep(1))[0] for topic in TOPICS]:
            each.result()


@way
def loop_in_a_thread_at_once(chat):
    with background_loop() as loop:
        for each in [asyncio.run_coroutine_threadsafe(chat.ask_async(topic), loop) for topic in TOPICS]:
            each.result()


# They wait for ever once the worker has died.


@way
def joins_a_queue(chat):
    jobs = queue.Queue()
    jobs.put("cats")
    start(lambda: (chat.ask(jobs.get()), jobs.task_done()))
    jobs.join()


@way
async def joins_an_async_queue(chat):
    jobs = asyncio.Queue()
    jobs.put_nowait("cats")
    await after_an_async_sign(chat, jobs.task_done, jobs.join)


@way
def asks_again_and_again(chat):
    start(chat.ask, "cats")
    while not chat.said:
        time.sleep(0.1)


@way
def spins(chat):
    start(chat.ask, "cats")
    while not chat.said:
        pass


@way
def loses_its_worker(chat):
    jobs = queue.Queue()
    jobs.put("cats")
    start(lambda: (int(jobs.get()), jobs.task_done()))
    jobs.join()
