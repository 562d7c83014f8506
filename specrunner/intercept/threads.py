"""Gives each thread, and each job of a thread pool, its branch of work."""

from collections.abc import Callable
from typing import Any

from specrunner.harness import ordering
from specrunner.harness.keys import Key
from specrunner.harness.session import current_branch
from specrunner.harness.started_work import asked_for
from specrunner.harness.workers import worker_of
from specrunner.intercept import background
from specrunner.intercept.callers import called_by_user, called_from
from specrunner.intercept.futures import causes, waited_for

# These start tasks and threads for work that they then wait for, or that is told apart by graph step.
OWN_SCHEDULING = ("langgraph.", "asyncio.", "concurrent.", "anyio.")
# These submit work for which a branch has been made already.
_HAVE_A_BRANCH = ("langgraph.pregel.", "asyncio.base_events")


def _in_thread(branch: ordering.Branch, function: Callable[..., Any], after: list[Key]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        ordering.of_thread.branch = branch
        if after:
            branch.tick(*after)
        try:
            return function(*args, **kwargs)
        finally:
            ordering.of_thread.branch = None

    return run


def start_thread(original: Any, thread: Any) -> None:
    if not called_from(OWN_SCHEDULING):
        branch, fields = current_branch().start_beside(), vars(thread)
        worker = worker_of(fields.get("_target") or thread.run, tuple(fields.get("_args", ())), fields.get("_kwargs"))
        branch.runs(worker)
        run = background.noting_errors(thread.run) if background.note(thread) else thread.run
        fields["run"] = _in_thread(branch, run, [])
        causes(thread).append(branch.key)
    original(thread)


def submit(original: Any, pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    parent = current_branch()
    if called_from(_HAVE_A_BRANCH) or called_from(_HAVE_A_BRANCH, frames=2):
        if called_by_user(frames=2):
            parent.runs(worker_of(function, args, kwargs))
        return original(pool, _in_thread(parent, function, []), *args, **kwargs)
    branch, submitted = parent.start_beside(), causes(pool)
    is_in_line = pool._max_workers == 1 and submitted and submitted[-1][: len(parent.key)] == parent.key
    if not called_from(("langchain",)):
        branch.runs(worker_of(function, args, kwargs))
    future = original(pool, _in_thread(branch, function, submitted[-1:] if is_in_line else []), *args, **kwargs)
    submitted.append(branch.key)
    causes(future).append(branch.key)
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
        is_followed = not called_from(("langgraph.", "asyncio."))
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
