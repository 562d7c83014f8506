"""An agent whose import starts a worker and a sweeper."""

import queue
import threading
import time

import httpx

jobs = queue.Queue()
STARTED = time.monotonic()


def work():
    while True:
        time.sleep(jobs.get())
        httpx.post("https://pay.test/charge")


def sweep():
    while True:
        time.sleep(1)


for target in (work, sweep):
    threading.Thread(target=target, daemon=True).start()


def answer(text):
    jobs.put(int(text))
    return f"{(time.monotonic() - STARTED) // 120:.0f}"
