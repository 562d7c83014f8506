"""Gives each task of asyncio and anyio its branch of work, and notes who awaits it."""

import asyncio
import inspect
from contextlib import suppress
from typing import Any

from specrunner.harness.ordering import Branch
from specrunner.harness.session import current_branch
from specrunner.harness.started_work import asked_for
from specrunner.harness.timeline import Key
from specrunner.intercept import background
from specrunner.intercept.threads import BRANCH, OWN_SCHEDULING, called_from, waited_for

# RunnableParallel streams in tasks of its own. LangChain's other tasks are awaited at once.
_AWAIT_AT_ONCE = (*OWN_SCHEDULING, "langchain_core.runnables.utils", "langchain_core.runnables.config")


class _Task(asyncio.Task[Any]):
    """A task that tells when it is awaited. That it is done says nothing, as it may be so by chance."""

    def __await__(self) -> Any:
        try:
            return (yield from super().__await__())
        finally:
            if self.done():
                waited_for(self)

    def result(self) -> Any:
        if self.done():
            waited_for(self)
        return super().result()


def follow_awaits(task: type) -> None:
    # By this name the event loop makes its tasks. asyncio.Task stays the class that they all belong to.
    vars(asyncio.tasks)["Task"] = _Task


async def _outcome_of(future: Any) -> Any:
    return await future


def _followed(future: Any, branches: list[Key]) -> Any:
    if asyncio.isfuture(inner := future) and not isinstance(future, asyncio.Task):
        future = _Task(_outcome_of(inner), loop=inner.get_loop())
        future.add_done_callback(lambda _: inner.cancel())
    with suppress(AttributeError):
        setattr(future, BRANCH, branches)
    return future


def _note_coroutines(branch: Branch, given: Any) -> None:
    for each in filter(inspect.iscoroutine, given):
        branch.timeline.started(branch.key, each.cr_code, tuple(inspect.getcoroutinelocals(each).values()))


def start_branch(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that begins some work and returns its future."""
    with (branch := current_branch().start_beside()):
        _note_coroutines(branch, args)
        future = _followed(original(*args, **kwargs), [branch.key])
    background.note(future)
    return future


def start_task(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    if called_from(_AWAIT_AT_ONCE) or any(map(asyncio.isfuture, args[:1])):
        return original(*args, **kwargs)
    return start_branch(original, *args, **kwargs)


def start_in_group(original: Any, group: Any, /, *args: Any, **kwargs: Any) -> Any:
    with (branch := current_branch().start_beside()):
        _note_coroutines(branch, args)
        vars(group).setdefault(BRANCH, []).append(branch.key)
        return _followed(original(group, *args, **kwargs), [branch.key])


async def leave_group(original: Any, group: Any, /, *raised: Any) -> Any:
    try:
        return await original(group, *raised)
    finally:
        waited_for(group)


def _as_task(work: Any) -> Any:
    # By this name ensure_future is not patched.
    return work if asyncio.isfuture(work) else start_branch(asyncio.tasks.ensure_future, work)


def gather(original: Any, /, *work: Any, return_exceptions: bool = False) -> Any:
    if len(set(map(id, work))) < max(len(work), 2):
        return original(*work, return_exceptions=return_exceptions)
    tasks = list(map(_as_task, work))
    # asyncio asks each task for its result whether or not the caller is waiting by then. Only the whole is awaited.
    branches = [branch for task in tasks for branch in getattr(task, BRANCH, ())]
    for task, given in zip(tasks, work, strict=True):
        if task is not given:
            setattr(task, BRANCH, ())
    background.note(whole := _followed(original(*tasks, return_exceptions=return_exceptions), branches))
    return whole


def as_completed(original: Any, work: Any, **options: Any) -> Any:
    with suppress(TypeError):
        work = list(map(_as_task, dict.fromkeys(work)))
        asked_for(*work)
    return original(work, **options)


async def wait(original: Any, work: Any, /, **options: Any) -> Any:
    done, pending = await original(work, **options)
    asked_for(*done, *pending)
    if options.get("return_when", asyncio.ALL_COMPLETED) == asyncio.ALL_COMPLETED or len(done) + len(pending) == 1:
        for task in done:
            waited_for(task)
    return done, pending


def wrap_future(original: Any, future: Any, /, **options: Any) -> Any:
    wrapped = original(future, **options)
    return _followed(wrapped, getattr(future, BRANCH)) if hasattr(future, BRANCH) else wrapped
