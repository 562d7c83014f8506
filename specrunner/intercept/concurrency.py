"""Follows the standard library's ways to do several things at once, and gives each piece of work its branch."""

import asyncio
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
    """Whether the patch that asks was called by one of these packages, at most so many calls away."""
    frame: Any = sys._getframe(2)
    for _ in range(frames):
        if (frame := frame.f_back) is None:
            return False
        if frame.f_globals.get("__name__", "").startswith(packages):
            return True
    return False


def start_branch(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that begins some work and returns its future."""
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


def start_task(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs) if _called_from(_AWAIT_AT_ONCE) else start_branch(original, *args, **kwargs)


def _in_thread(branch: ordering.Branch, function: Function) -> Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        ordering.of_thread.branch = branch
        try:
            return function(*args, **kwargs)
        finally:
            ordering.of_thread.branch = None

    return run


def start_thread(original: Any, thread: Any) -> None:
    if not _called_from(_OWN_SCHEDULING):
        branch = current_branch().start_beside()
        vars(thread).update({"run": _in_thread(branch, thread.run), _BRANCH: branch.key})
    original(thread)
    background.note(thread)


def submit(original: Any, pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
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


def shutdown(original: Any, pool: Any, wait: bool = True, **options: Any) -> None:
    parent = current_branch()
    for branch in vars(pool).get(_BRANCH, {}).get(parent, ()) if wait else ():
        parent.waited_for(branch)
    original(pool, wait, **options)


def wait_for_one(original: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (branch := getattr(work, _BRANCH, None)) and not _called_from(("langgraph.", "asyncio.")):
        current_branch().waited_for(branch)
    return original(work, *args, **kwargs)


def wait_for_each(original: Any, futures: Any, timeout: Any = None, return_when: str = "ALL_COMPLETED") -> Any:
    finished = original(futures, timeout, return_when)
    for future in finished.done if return_when == "ALL_COMPLETED" else ():
        current_branch().waited_for(getattr(future, _BRANCH, ()))
    return finished


def wait_for_any(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Such a wait does not say what it is for. Taking it for all keeps work in sequence from being called a race."""
    if not _called_from((*_OWN_SCHEDULING, "threading", "urllib3.")):
        current_branch().waited_for_all()
    return original(*args, **kwargs)


def _side_by_side(work: Any) -> list[Any]:
    parent = current_branch()
    fork, tasks = parent.tick(), []
    for index, each in enumerate(work):
        with parent.child(fork, (0, index)):
            # By this name it is not patched.
            tasks.append(asyncio.tasks.ensure_future(each))
    return tasks


def gather(original: Any, *work: Any, return_exceptions: bool = False) -> Any:
    is_several = len(set(map(id, work))) >= max(len(work), 2)
    return original(*(_side_by_side(work) if is_several else work), return_exceptions=return_exceptions)


def as_completed(original: Any, work: Any, **options: Any) -> Any:
    with suppress(TypeError):
        work = _side_by_side(dict.fromkeys(work))
    return original(work, **options)
