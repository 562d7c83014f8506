"""What code can see of asyncio's futures. Run as a script, it prints what plain asyncio shows."""

import asyncio
import re
import threading
from abc import ABC
from concurrent.futures import ThreadPoolExecutor


def state(future):
    return re.match(r"<\w+ \w+", repr(future))[0], future.cancelled(), isinstance(future, asyncio.Task)


async def cancelled_gather():
    tasks = [asyncio.create_task(asyncio.sleep(60)) for _ in range(2)]
    whole = asyncio.gather(*tasks)
    seen = [whole.cancel(), [task.cancelling() for task in tasks], len(asyncio.all_tasks())]
    await asyncio.wait([whole])
    seen.append(repr(whole.exception()))
    return seen, state(whole), list(map(state, tasks))


async def cancelled_job():
    go_on, ran, loop = threading.Event(), [], asyncio.get_running_loop()
    with ThreadPoolExecutor(1) as pool:
        first, second = (loop.run_in_executor(pool, job) for job in (go_on.wait, lambda: ran.append("second")))
        seen = [second.cancel(), state(second)]
        await asyncio.sleep(0)
        go_on.set()
        await first
    return seen, ran


async def kinds():
    class Own(asyncio.Future, ABC):
        pass

    loop = asyncio.get_running_loop()
    made = [loop.create_future(), Own(), asyncio.create_task(asyncio.sleep(0)), asyncio.gather(), None]
    return [[isinstance(each, kind) for kind in (asyncio.Future, Own, asyncio.Task)] for each in made]


async def callbacks():
    called, future, twice = [], asyncio.Future(), asyncio.sleep(0, "same")
    future.add_done_callback(called.append)
    removed = future.remove_done_callback(called.append)
    future.set_result("set")
    return removed, await future, await asyncio.gather(twice, twice, future), called


async def agent(text):
    return str([await each() for each in (cancelled_gather, cancelled_job, kinds, callbacks)])


if __name__ == "__main__":
    print(asyncio.run(agent("")))
