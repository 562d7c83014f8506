"""Notes who sets a future, and who waits for it. The agent keeps the very futures and tasks that asyncio makes."""

import asyncio
from abc import ABCMeta
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from specrunner.harness.keys import Key
from specrunner.harness.session import current_branch
from specrunner.intercept.callers import called_by_user, called_from

_CAUSES = "_specrunner_causes"
_Future = asyncio.Future


def causes(work: object) -> list[Any]:
    """What is over when this thread, future, pool or task group is: branches, events and other futures."""
    if not hasattr(work, _CAUSES):
        with suppress(AttributeError):
            setattr(work, _CAUSES, [])
    return getattr(work, _CAUSES, [])


def waited_for(work: object) -> None:
    if keys := list(_keys_of(work)):
        current_branch().tick(*keys)


def _keys_of(work: Any) -> Iterator[Key]:
    error = work._exception if isinstance(work, _Future) else None
    for cause in list(getattr(work, _CAUSES, ())):
        if isinstance(cause, tuple):
            yield cause
        # A gather ends with its first error, and the other tasks go on.
        elif not isinstance(error, Exception) or getattr(cause, "_exception", error) is error:
            yield from _keys_of(cause)


def _note_set(future: Any) -> None:
    if not future.done():
        causes(future).append(current_branch().tick())


def set_outcome(original: Any, future: Any, /, *args: Any, **kwargs: Any) -> None:
    """A library may use a future as a lock, which puts nothing in order."""
    is_of_a_portal = not isinstance(future, _Future) and called_from(("anyio.",))
    is_users_callback = called_from(("asyncio.events",)) and current_branch().is_callback
    if is_of_a_portal or is_users_callback or called_by_user():
        _note_set(future)
    original(future, *args, **kwargs)


def task_started(original: Any, status: Any, value: object = None) -> None:
    _note_set(status._future)
    original(status, value)


class _Followed:
    """It tells when it is awaited. That it is done says nothing, as it may be so by chance."""

    def __await__(self: Any) -> Any:
        try:
            return (yield from _Future.__await__(self))
        finally:
            if self.done():
                waited_for(self)

    def result(self: Any) -> Any:
        # A callback asks for the result in the name of whoever added it, who may not be waiting by then.
        if hasattr(self, _CAUSES) and self.done() and not (asyncio._get_running_loop() and not asyncio.current_task()):
            waited_for(self)
        return _Future.result(self)

    def add_done_callback(self: Any, callback: Any, /, *, context: Any = None) -> None:
        if context is not None:
            return _Future.add_done_callback(self, callback, context=context)
        if not called_by_user():
            return _Future.add_done_callback(self, callback)
        with current_branch().start_callback():
            _Future.add_done_callback(self, waited_for)
            return _Future.add_done_callback(self, callback)


class _FutureType(ABCMeta):
    """It lets `asyncio.Future` go on standing for every future and task."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Future) if cls is Future else super().__instancecheck__(instance)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, _Future) if cls is Future else super().__subclasscheck__(subclass)


class Future(_Followed, asyncio.Future[Any], metaclass=_FutureType):
    """What `asyncio.Future()` and the event loop make."""

    __module__ = _Future.__module__

    def set_result(self, result: Any, /) -> None:
        set_outcome(_Future.set_result, self, result)

    def set_exception(self, exception: Any, /) -> None:
        set_outcome(_Future.set_exception, self, exception)


def follow_awaits(gathering: type) -> None:
    """The classes are written in C, so only subclasses can be patched. By these names asyncio makes its own."""
    vars(asyncio)["Future"] = vars(asyncio.futures)["Future"] = Future
    for kind in (asyncio.Task, gathering):
        vars(asyncio.tasks)[kind.__name__] = type(kind.__name__, (_Followed, kind), {"__module__": kind.__module__})
