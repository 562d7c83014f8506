"""Agents that read the clock, wait, set deadlines and leave work running. The input names the way."""

import asyncio
import concurrent.futures as futures
import contextlib
import hashlib
import queue
import sched
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from datetime import UTC, date, datetime
from time import monotonic, sleep

import aiohttp
import anyio
import boto3
import botocore.config
import httpx
import requests
import tenacity
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain.chat_models import init_chat_model
from langchain_core.tools import tool

IMPORTED = datetime.now()
STOCK, CHARGE = "https://stock.test/bolts", "https://pay.test/charge"


def run(way):
    return str(globals()[way]())


async def arun(way):
    return str(await globals()[way]())


def start(target, *args):
    (thread := threading.Thread(target=target, args=args, daemon=True)).start()
    return thread


def now():
    assert date.today() == datetime.now().date() and datetime.now() >= IMPORTED and "pytest" not in sys.modules
    return f"{datetime.now().astimezone():%F %H:%M %z}, {datetime.now(UTC):%H} UTC, imported {IMPORTED:%F %H:%M}"


def an_hour_later():
    sleep(3600)
    return now()


def clocks_agree():
    class Timer:
        read = time.monotonic

    clocks = (time.time, monotonic, time.perf_counter, lambda: time.monotonic_ns() / 1e9, Timer().read)
    before = [clock() for clock in clocks]
    sleep(600)
    return {round((clock() - then) / 60) for clock, then in zip(clocks, before, strict=True)}


def event():
    threading.Event().wait(600)


def empty_queues():
    for kind in (queue.Queue, queue.SimpleQueue):
        with contextlib.suppress(queue.Empty):
            kind().get(timeout=300)


def timer():
    threading.Timer(600, (rang := threading.Event()).set).start()
    assert rang.wait(601)


def join():
    (thread := start(sleep, 600)).join(100)
    assert thread.is_alive()
    thread.join()


def pool():
    with futures.ThreadPoolExecutor(2) as workers:
        jobs = [workers.submit(sleep, 300) for _ in range(4)]
        assert not futures.wait(jobs, 10).done
        assert len(list(futures.as_completed(jobs, 700))) == 4


def locks():
    def in_turn(lock):
        with lock:
            sleep(100)

    for lock in (threading.Lock(), threading.RLock()):
        for thread in [start(in_turn, lock) for _ in range(3)]:
            thread.join()


def scheduler():
    (plan := sched.scheduler()).enter(600, 1, int)
    plan.run()


def retries():
    with contextlib.suppress(tenacity.RetryError):
        tenacity.Retrying(wait=tenacity.wait_fixed(200), stop=tenacity.stop_after_delay(500))(lambda: 1 / 0)


async def timers():
    await asyncio.gather(asyncio.sleep(200), asyncio.to_thread(sleep, 100))
    with anyio.move_on_after(200):
        await anyio.sleep_forever()
    await anyio.to_thread.run_sync(sleep, 200)


def computes():
    with futures.ThreadPoolExecutor() as workers:
        workers.submit(hashlib.pbkdf2_hmac, "sha256", b"", b"", 300_000).result(timeout=20)


def polls_a_child():
    child, deadline = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.3)"]), monotonic() + 20
    while child.poll() is None:
        assert monotonic() < deadline
        sleep(0.05)


async def awaits_a_child():
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", "import time; time.sleep(0.3)")
    await asyncio.wait_for(child.wait(), 20)


def hands_over():
    """Each side is woken by the other a thousand times, and must never find its timeout passed."""

    def echo(there, back):
        for _ in range(1000):
            back.put(there.get(timeout=20))

    start(echo, there := queue.SimpleQueue(), back := queue.Queue())
    with futures.ThreadPoolExecutor(1) as workers:
        for number in range(1000):
            workers.submit(there.put, number).result(20)
            back.get(timeout=20)
            start(int).join(20)


async def hands_over_to_threads():
    for _ in range(500):
        await asyncio.wait_for(asyncio.to_thread(int), 20)


def alarm():
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    sleep(600)


def by_httpx():
    return httpx.get(STOCK, timeout=40).text


def by_requests():
    return requests.get(STOCK, timeout=(3, 40)).text


def by_urllib():
    return urllib.request.urlopen(STOCK, timeout=40).read().decode()


def by_boto():
    config = botocore.config.Config(read_timeout=40, retries={"total_max_attempts": 1})
    client = boto3.Session("id", "key", region_name="us-east-1").client("s3", config=config)
    return client.get_object(Bucket="stock", Key="bolts")["Body"].read().decode()


async def by_async_httpx():
    async with httpx.AsyncClient(timeout=40) as client:
        return (await asyncio.gather(client.get(STOCK), client.get(STOCK)))[0].text


async def by_aiohttp():
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=40)) as client:
        return await (await client.get(STOCK)).text()


def ask(name):
    return init_chat_model(name, timeout=40, max_retries=1).invoke("Hello").text


@tool
def stock() -> str:
    """Count the bolts."""
    return "real"


agent = create_agent("openai:gpt-4o", [stock], middleware=[ModelRetryMiddleware(initial_delay=20, jitter=False)])


async def with_deadline(text):
    return await asyncio.wait_for(agent.ainvoke({"messages": text}), 40)


async def count():
    return 0


async def counts_twice():
    return await asyncio.gather(count(), count())


def charge(after=200):
    sleep(after)
    httpx.post(CHARGE)


def fail(after=3):
    sleep(after)
    raise ValueError("no such account")


async def async_fail():
    await asyncio.sleep(3)
    raise ValueError("no such account")


def sweep():
    while True:
        sleep(1)


def charges_in_a_thread():
    start(sweep)
    start(lambda: start(charge))


def charges_by_timer():
    threading.Timer(200, charge, [0]).start()


def charges_in_a_pool():
    futures.ThreadPoolExecutor().submit(charge)


def charges_too_late():
    start(charge, 400)


async def charges_in_a_task():
    return bool(asyncio.create_task(asyncio.to_thread(charge)))


async def charges_by_callback():
    asyncio.get_running_loop().call_later(200, charge, 0)


async def sweeps_in_a_task():
    async def sweep():
        while True:
            await asyncio.sleep(1)

    return bool(asyncio.create_task(sweep()))


def fails_in_a_thread():
    start(fail)


async def fails_in_a_gather():
    asyncio.gather(async_fail(), asyncio.sleep(1))


def fails_in_a_pool():
    futures.ThreadPoolExecutor().submit(fail, 0)


async def fails_in_a_task():
    return bool(asyncio.create_task(async_fail()))


async def fails_in_a_callback():
    asyncio.get_running_loop().call_later(3, fail, 0)


def handles_a_pool():
    with futures.ThreadPoolExecutor() as workers, contextlib.suppress(ValueError):
        return [job.result() for job in [workers.submit(fail) for _ in range(3)]]


async def handles_tasks():
    with contextlib.suppress(ValueError):
        await asyncio.gather(async_fail(), async_fail())
    with contextlib.suppress(ValueError):
        for task in [asyncio.create_task(async_fail()) for _ in range(3)]:
            await task
