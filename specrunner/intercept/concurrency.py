"""Follows the standard library's ways to do several things at once, and gives each piece of work its lane."""

import asyncio
import concurrent.futures
import functools
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from specrunner.harness import background, ordering

# These start tasks and threads for work that they then wait for, or that is told apart by graph step.
_OWN_SCHEDULING = ("langgraph.", "asyncio.", "concurrent.", "anyio.")
_BRANCH = "_specrunner_branch"


def _called_from(packages: tuple[str, ...], frames: int = 1) -> bool:
    """Whether the function that asks was called by one of these packages, at most so many calls away."""
    frame: Any = sys._getframe(1)
    for _ in range(frames):
        if (frame := frame.f_back) is None:
            return False
        if frame.f_globals.get("__name__", "").startswith(packages):
            return True
    return False


def forking(start: Callable[..., Any], unless_from: tuple[str, ...] = ()) -> Callable[..., Any]:
    """`start`, which begins some work and returns its future, with that work in a lane of its own."""

    @functools.wraps(start)
    def started(*args: Any, **kwargs: Any) -> Any:
        if unless_from and _called_from(unless_from):
            return start(*args, **kwargs)
        parent = ordering.current()
        lane = parent.fan_out()
        with ordering.entered(lane):
            future = start(*args, **kwargs)
        if asyncio.isfuture(future):
            parent.awaits(lane.key, future)
        else:
            setattr(future, _BRANCH, lane.key)
        background.note(future)
        return future

    return started


def _in_thread(lane: ordering.Lane, function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        ordering.in_thread.lane = lane
        try:
            return function(*args, **kwargs)
        finally:
            ordering.in_thread.lane = None

    return run


def _waiting_for_one(wait: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(wait)
    def waited(work: Any, *args: Any, **kwargs: Any) -> Any:
        if (branch := getattr(work, _BRANCH, None)) and not _called_from(("langgraph.", "asyncio.")):
            ordering.current().waited_for(branch)
        return wait(work, *args, **kwargs)

    return waited


def _waiting_for_any(wait: Callable[..., Any]) -> Callable[..., Any]:
    """Such a wait does not say what it is for. Taking it for all keeps work in sequence from being called a race."""

    @functools.wraps(wait)
    def waited(*args: Any, **kwargs: Any) -> Any:
        if not _called_from((*_OWN_SCHEDULING, "threading", "urllib3.")):
            ordering.current().waited_for_all()
        return wait(*args, **kwargs)

    return waited


def _follow_threads() -> list[tuple[Any, str, Any]]:
    submit, shutdown, start = ThreadPoolExecutor.submit, ThreadPoolExecutor.shutdown, threading.Thread.start
    wait = concurrent.futures.wait

    def submit_in_lane(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if _called_from(("langgraph.pregel.", "asyncio.base_events"), frames=2):
            return submit(pool, _in_thread(ordering.current(), function), *args, **kwargs)
        parent, branches = ordering.current(), vars(pool).setdefault(_BRANCH, {})
        if pool._max_workers == 1 and (before := branches.pop(parent, None)):
            parent.waited_for(before[0])
        lane = parent.fan_out()
        future = submit(pool, _in_thread(lane, function), *args, **kwargs)
        branches.setdefault(parent, []).append(lane.key)
        setattr(future, _BRANCH, lane.key)
        background.note(future)
        return future

    def shutdown_and_wait(pool: Any, wait: bool = True, **options: Any) -> None:
        parent = ordering.current()
        for branch in vars(pool).get(_BRANCH, {}).get(parent, ()) if wait else ():
            parent.waited_for(branch)
        shutdown(pool, wait, **options)

    def wait_for_each(futures: Any, timeout: Any = None, return_when: str = "ALL_COMPLETED") -> Any:
        finished = wait(futures, timeout, return_when)
        for future in finished.done if return_when == "ALL_COMPLETED" else ():
            ordering.current().waited_for(getattr(future, _BRANCH, ()))
        return finished

    def start_in_lane(thread: Any) -> None:
        if not _called_from(_OWN_SCHEDULING):
            lane = ordering.current().fan_out()
            vars(thread).update({"run": _in_thread(lane, thread.run), _BRANCH: lane.key})
        start(thread)
        background.note(thread)

    return [
        (ThreadPoolExecutor, "submit", submit_in_lane),
        (ThreadPoolExecutor, "shutdown", shutdown_and_wait),
        (concurrent.futures, "wait", wait_for_each),
        (threading.Thread, "start", start_in_lane),
        (threading.Thread, "join", _waiting_for_one(threading.Thread.join)),
        (Future, "result", _waiting_for_one(Future.result)),
        (queue.Queue, "get", _waiting_for_any(queue.Queue.get)),
        (queue.Queue, "join", _waiting_for_any(queue.Queue.join)),
        (threading.Event, "wait", _waiting_for_any(threading.Event.wait)),
    ]


def _follow_tasks() -> list[tuple[Any, str, Any]]:
    gather, as_completed, ensure_future = asyncio.gather, asyncio.as_completed, asyncio.ensure_future
    # RunnableParallel streams in tasks of its own. LangChain's other tasks are awaited at once.
    libraries = (*_OWN_SCHEDULING, "langchain_core.runnables.utils", "langchain_core.runnables.config")

    def side_by_side(work: Any) -> list[Any]:
        parent = ordering.current()
        fork, tasks = parent.tick(), []
        for index, each in enumerate(work):
            with ordering.entered(parent.branch(fork, (0, index))):
                tasks.append(ensure_future(each))
        return tasks

    def gather_in_lanes(*work: Any, return_exceptions: bool = False) -> Any:
        is_several = len(set(map(id, work))) >= max(len(work), 2)
        return gather(*(side_by_side(work) if is_several else work), return_exceptions=return_exceptions)

    def complete_in_lanes(work: Any, **options: Any) -> Any:
        with suppress(TypeError):
            work = side_by_side(dict.fromkeys(work))
        return as_completed(work, **options)

    return [
        (asyncio, "gather", gather_in_lanes),
        (asyncio, "as_completed", complete_in_lanes),
        (asyncio, "create_task", forking(asyncio.create_task, libraries)),
        (asyncio, "ensure_future", forking(ensure_future, libraries)),
        (asyncio.TaskGroup, "create_task", forking(asyncio.TaskGroup.create_task)),
        (asyncio.BaseEventLoop, "create_task", forking(asyncio.BaseEventLoop.create_task, libraries)),
        (asyncio.BaseEventLoop, "run_in_executor", forking(asyncio.BaseEventLoop.run_in_executor, libraries)),
    ]


def install() -> None:
    for owner, name, replacement in (*_follow_threads(), *_follow_tasks()):
        setattr(owner, name, replacement)
