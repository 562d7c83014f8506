"""Gives each thread, and each job of a thread pool, its branch of work."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from specrunner.harness import ordering
from specrunner.harness.session import current_branch
from specrunner.harness.started_work import asked_for
from specrunner.intercept import background

# These start tasks and threads for work that they then wait for, or that is told apart by graph step.
OWN_SCHEDULING = ("langgraph.", "asyncio.", "concurrent.", "anyio.")
_BETWEEN = {"specrunner.patches", *(f"specrunner.intercept.{name}" for name in ("queues", "waits", "waiting"))}
BRANCH = "_specrunner_branch"
"""The attribute in which a thread, a future, a pool or a task group keeps the keys of its branches."""


def called_from(packages: tuple[str, ...], frames: int = 1) -> bool:
    """Whether the patch that asks was called by one of these packages, at most so many calls away."""
    frame: Any = sys._getframe(2)
    while frames and (frame := frame.f_back):
        module = frame.f_globals.get("__name__", "")
        if module.startswith(packages):
            return True
        frames -= 0 if module in _BETWEEN else 1
    return False


def waited_for(work: object) -> None:
    for branch in getattr(work, BRANCH, ()):
        current_branch().waited_for(branch)


def _in_thread(branch: ordering.Branch, function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        ordering.of_thread.branch = branch
        try:
            return function(*args, **kwargs)
        finally:
            ordering.of_thread.branch = None

    return run


def _note_call(branch: ordering.Branch, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
    if isinstance(function, functools.partial):
        return _note_call(branch, function.func, (*function.args, *args), function.keywords | kwargs)
    bound = [getattr(function, name, None) or () for name in ("__defaults__", "__closure__")]
    given = (getattr(function, "__self__", None), *bound[0], *bound[1], *args, *kwargs.values())
    return branch.timeline.started(branch.key, getattr(function, "__code__", function), given)


def start_thread(original: Any, thread: Any) -> None:
    if not called_from(OWN_SCHEDULING):
        branch, fields = current_branch().start_beside(), vars(thread)
        _note_call(branch, fields.get("_target") or thread.run, fields.get("_args", ()), fields.get("_kwargs", {}))
        run = background.noting_errors(thread.run) if background.note(thread) else thread.run
        fields.update({"run": _in_thread(branch, run), BRANCH: [branch.key]})
    original(thread)


def submit(original: Any, pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    parent = current_branch()
    if called_from(("langgraph.pregel.", "asyncio.base_events"), frames=2):
        return original(pool, _in_thread(parent, function), *args, **kwargs)
    branch, submitted = parent.start_beside(), vars(pool).setdefault(BRANCH, [])
    if pool._max_workers == 1 and submitted and submitted[-1][: len(parent.key)] == parent.key:
        branch.waited_for(submitted[-1])
    if not called_from(("langchain",)):
        _note_call(branch, function, args, kwargs)
    future = original(pool, _in_thread(branch, function), *args, **kwargs)
    submitted.append(branch.key)
    setattr(future, BRANCH, [branch.key])
    background.note(future)
    return future


def shutdown(original: Any, pool: Any, wait: bool = True, **options: Any) -> None:
    original(pool, wait, **options)
    if wait:
        waited_for(pool)


def wait_for_one(original: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
    asked_for(work)
    try:
        return original(work, *args, **kwargs)
    finally:
        is_followed = hasattr(work, BRANCH) and not called_from(("langgraph.", "asyncio."))
        if is_followed and (work.done() if hasattr(work, "done") else not work.is_alive()):
            waited_for(work)


def wait_for_each(original: Any, futures: Any, timeout: Any = None, return_when: str = "ALL_COMPLETED") -> Any:
    finished = original(futures, timeout, return_when)
    asked_for(*finished.done, *finished.not_done)
    if return_when == "ALL_COMPLETED" or len(finished.done) + len(finished.not_done) == 1:
        for future in finished.done:
            waited_for(future)
    return finished


def as_completed(original: Any, futures: Any, timeout: Any = None) -> Any:
    asked_for(*(futures := list(futures)))
    return original(futures, timeout)


def read_error(original: Any, future: Any, timeout: Any = None) -> Any:
    asked_for(future)
    return original(future, timeout)
