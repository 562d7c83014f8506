"""Follows the standard library's ways to do several things at once, and gives each piece of work its branch."""

import asyncio
import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from specrunner.harness import background, ordering
from specrunner.harness.session import current_branch

Function = Callable[..., Any]
# These start tasks and threads for work that they then wait for, or that is told apart by graph step.
_OWN_SCHEDULING = ("langgraph.", "asyncio.", "concurrent.", "anyio.")
# RunnableParallel streams in tasks of its own. LangChain's other tasks are awaited at once.
_AWAIT_AT_ONCE = (*_OWN_SCHEDULING, "langchain_core.runnables.utils", "langchain_core.runnables.config")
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


def start_branch(original: Function, unless_from: tuple[str, ...] = ()) -> Function:
    """For a function that begins some work and returns its future."""

    @functools.wraps(original)
    def start(*args: Any, **kwargs: Any) -> Any:
        if unless_from and _called_from(unless_from):
            return original(*args, **kwargs)
        parent = current_branch()
        branch = parent.start_beside()
        with branch:
            future = original(*args, **kwargs)
        if asyncio.isfuture(future):
            parent.awaits(branch.key, future)
        else:
            setattr(future, _BRANCH, branch.key)
        background.note(future)
        return future

    return start


start_task = functools.partial(start_branch, unless_from=_AWAIT_AT_ONCE)


def _in_thread(branch: ordering.Branch, function: Function) -> Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        ordering.of_thread.branch = branch
        try:
            return function(*args, **kwargs)
        finally:
            ordering.of_thread.branch = None

    return run


def start_thread(original: Function) -> Function:
    def start(thread: Any) -> None:
        if not _called_from(_OWN_SCHEDULING):
            branch = current_branch().start_beside()
            vars(thread).update({"run": _in_thread(branch, thread.run), _BRANCH: branch.key})
        original(thread)
        background.note(thread)

    return start


def submit(original: Function) -> Function:
    def submit(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        parent = current_branch()
        if _called_from(("langgraph.pregel.", "asyncio.base_events"), frames=2):
            return original(pool, _in_thread(parent, function), *args, **kwargs)
        submitted = vars(pool).setdefault(_BRANCH, {})
        if pool._max_workers == 1 and (before := submitted.pop(parent, None)):
            parent.waited_for(before[0])
        branch = parent.start_beside()
        future = original(pool, _in_thread(branch, function), *args, **kwargs)
        submitted.setdefault(parent, []).append(branch.key)
        setattr(future, _BRANCH, branch.key)
        background.note(future)
        return future

    return submit


def shutdown(original: Function) -> Function:
    def shutdown(pool: Any, wait: bool = True, **options: Any) -> None:
        parent = current_branch()
        for branch in vars(pool).get(_BRANCH, {}).get(parent, ()) if wait else ():
            parent.waited_for(branch)
        original(pool, wait, **options)

    return shutdown


def wait_for_one(original: Function) -> Function:
    @functools.wraps(original)
    def wait(work: Any, *args: Any, **kwargs: Any) -> Any:
        if (branch := getattr(work, _BRANCH, None)) and not _called_from(("langgraph.", "asyncio.")):
            current_branch().waited_for(branch)
        return original(work, *args, **kwargs)

    return wait


def wait_for_each(original: Function) -> Function:
    def wait(futures: Any, timeout: Any = None, return_when: str = "ALL_COMPLETED") -> Any:
        finished = original(futures, timeout, return_when)
        for future in finished.done if return_when == "ALL_COMPLETED" else ():
            current_branch().waited_for(getattr(future, _BRANCH, ()))
        return finished

    return wait


def wait_for_any(original: Function) -> Function:
    """Such a wait does not say what it is for. Taking it for all keeps work in sequence from being called a race."""

    @functools.wraps(original)
    def wait(*args: Any, **kwargs: Any) -> Any:
        if not _called_from((*_OWN_SCHEDULING, "threading", "urllib3.")):
            current_branch().waited_for_all()
        return original(*args, **kwargs)

    return wait


def _side_by_side(work: Any) -> list[Any]:
    parent = current_branch()
    fork, tasks = parent.tick(), []
    for index, each in enumerate(work):
        with parent.child(fork, (0, index)):
            # By this name it is not patched.
            tasks.append(asyncio.tasks.ensure_future(each))
    return tasks


def gather(original: Function) -> Function:
    def gather(*work: Any, return_exceptions: bool = False) -> Any:
        is_several = len(set(map(id, work))) >= max(len(work), 2)
        return original(*(_side_by_side(work) if is_several else work), return_exceptions=return_exceptions)

    return gather


def as_completed(original: Function) -> Function:
    def as_completed(work: Any, **options: Any) -> Any:
        with suppress(TypeError):
            work = _side_by_side(dict.fromkeys(work))
        return original(work, **options)

    return as_completed
