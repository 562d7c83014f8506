"""AnyIO keeps an idle thread for ten seconds, which would cost each test of a sync tool its worker."""

import sys


def end_idle_threads() -> None:
    if pool := getattr(sys.modules.get("anyio._backends._asyncio"), "_threadpool", None):
        with pool.lock:
            idle, pool.idle_workers = pool.idle_workers, {}
        for thread in idle:
            thread.queue.put_nowait(None)
            thread.join()
