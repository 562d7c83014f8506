"""Gives each task of asyncio and anyio its branch of work, and notes who awaits it."""

import asyncio
import inspect
from contextlib import suppress
from typing import Any

from specrunner.harness.ordering import Branch
from specrunner.harness.session import current_branch
from specrunner.harness.started_work import asked_for
from specrunner.harness.workers import worker_of
from specrunner.intercept import background
from specrunner.intercept.callers import called_by_user, called_from
from specrunner.intercept.futures import causes, waited_for
from specrunner.intercept.threads import OWN_SCHEDULING

# RunnableParallel streams in tasks of its own. LangChain's other tasks are awaited at once.
_AWAIT_AT_ONCE = (*OWN_SCHEDULING, "langchain_core.runnables.utils", "langchain_core.runnables.config")


def _branch_for(args: tuple[Any, ...]) -> Branch:
    branch = current_branch().start_beside()
    for each in filter(inspect.iscoroutine, args):
        branch.runs(worker_of(each))
    return branch


def start_branch(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that begins some work and returns its future."""
    with (branch := _branch_for(args)):
        future = original(*args, **kwargs)
    causes(future).append(branch.key)
    background.note(future)
    return future


def start_task(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    is_own_scheduling = called_from(_AWAIT_AT_ONCE) and not called_from(("asyncio.events",))
    if is_own_scheduling or any(map(asyncio.isfuture, args[:1])):
        return original(*args, **kwargs)
    return start_branch(original, *args, **kwargs)


def start_in_group(original: Any, group: Any, /, *args: Any, **kwargs: Any) -> Any:
    with (branch := _branch_for(args)):
        causes(group).append(branch.key)
        task = original(group, *args, **kwargs)
    causes(task).append(branch.key)
    return task


async def leave_group(original: Any, group: Any, /, *raised: Any) -> Any:
    try:
        return await original(group, *raised)
    finally:
        waited_for(group)


def call_from_thread(original: Any, loop: Any, /, *args: Any, context: Any = None) -> Any:
    """The callback runs beside the rest of its caller, and after the one that the caller handed over before."""
    if context is not None or not (called_by_user() or called_from(("anyio._backends.",))):
        return original(loop, *args, context=context)
    parent = current_branch()
    with (branch := parent.start_callback()):
        previous, parent.last_callbacks[id(loop)] = parent.last_callbacks.get(id(loop)), branch.key
        if previous:
            original(loop, branch.tick, previous)
        return original(loop, *args)


def _as_tasks(work: Any) -> dict[Any, Any]:
    """As in asyncio, all run on the loop of the first."""
    tasks, loop = dict.fromkeys(work), None
    for each in tasks:
        # By this name ensure_future is not patched.
        tasks[each] = task = (
            each if asyncio.isfuture(each) else start_branch(asyncio.tasks.ensure_future, each, loop=loop)
        )
        loop = loop or task.get_loop()
    return tasks


def gather(original: Any, /, *work: Any, return_exceptions: bool = False) -> Any:
    # LangChain gathers each single model call.
    if len(work) > 1 or called_by_user():
        work = tuple(map(_as_tasks(work).get, work))
    whole = original(*work, return_exceptions=return_exceptions)
    causes(whole).extend(filter(asyncio.isfuture, work))
    background.note(whole)
    return whole


def as_completed(original: Any, work: Any, **options: Any) -> Any:
    with suppress(TypeError):
        work = list(_as_tasks(work).values())
        asked_for(*work)
    return original(work, **options)


async def wait(original: Any, work: Any, /, **options: Any) -> Any:
    done, pending = await original(work, **options)
    asked_for(*done, *pending)
    if options.get("return_when", asyncio.ALL_COMPLETED) == asyncio.ALL_COMPLETED or len(done) + len(pending) == 1:
        for task in done:
            waited_for(task)
    return done, pending


def wrap_future(original: Any, inner: Any, /, **options: Any) -> Any:
    """For a function that gives one future the outcome of another."""
    if (outer := original(inner, **options)) is not inner and hasattr(inner, "add_done_callback"):
        causes(outer).append(inner)
    return outer
