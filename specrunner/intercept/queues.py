"""Notes what threads and tasks hand each other through queues, anyio's memory streams and semaphores."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from specrunner.harness import session
from specrunner.harness.channel import Channel
from specrunner.harness.session import current_branch
from specrunner.intercept.callers import called_by_user, caller
from specrunner.patches import patched_subclass

_LIBRARIES = (
    *("langgraph.", "langsmith.", "concurrent.", "urllib3.", "logging", "threading"),
    *("anyio._backends.", "anyio.streams.memory"),
)
"""What these pass around is not the agent's work."""


def channel_of(owner: object) -> Channel | None:
    if not session.running or type(owner).__module__.startswith("langgraph."):
        return None
    # `put` may itself be the target of a thread.
    is_library = (frame := caller()).f_globals.get("__name__", "").startswith(_LIBRARIES)
    if is_library and frame.f_code.co_qualname not in ("Thread.run", "Timer.run", "_WorkItem.run"):
        return None
    # Both ends of a memory stream, and their clones, have one state.
    is_stream = type(owner).__module__ == "anyio.streams.memory"
    return current_branch().timeline.channel(vars(owner)["_state"] if is_stream else owner)


@contextmanager
def _putting(channel: Channel | None, item: object) -> Iterator[None]:
    """Noted first, as the item may be taken at once."""
    if channel:
        channel.put(key := current_branch().tick(), item)
    try:
        yield
    except BaseException:
        if channel:
            channel.withdraw(key, item)
        raise


def _asking(channel: Channel | None) -> Channel | None:
    if channel:
        channel.takers.add((branch := current_branch()).key)
        # It shows that the branch is still at work, even if it gets nothing.
        branch.tick()
    return channel


def _took(channel: Channel | None, item: Any) -> Any:
    if channel:
        channel.took(current_branch().receive(channel, channel.put_of(item)), item)
    return item


def put(original: Any, owner: Any, /, item: Any, *args: Any, **kwargs: Any) -> Any:
    if not (channel := channel_of(owner)):
        return original(owner, item, *args, **kwargs)
    with _putting(channel, item):
        return original(owner, item, *args, **kwargs)


async def await_put(original: Any, owner: Any, /, item: Any) -> None:
    with _putting(channel_of(owner), item):
        await original(owner, item)


def get(original: Any, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _took(_asking(channel_of(owner)), original(owner, *args, **kwargs))


async def await_get(original: Any, owner: Any) -> Any:
    return _took(_asking(channel_of(owner)), await original(owner))


async def await_item(original: Any, owner: Any) -> Any:
    """asyncio's `get` calls `get_nowait` only once there is an item, but a taker that gets none is a rival too."""
    _asking(channel_of(owner))
    return await original(owner)


def task_done(original: Any, owner: Any) -> None:
    if channel := channel_of(owner):
        branch = current_branch()
        channel.done[branch.key] = branch.tick()
    original(owner)


def _joined(channel: Channel | None) -> None:
    if channel:
        current_branch().tick(*channel.done.values())


def join(original: Any, owner: Any) -> None:
    original(owner)
    _joined(channel_of(owner))


async def await_join(original: Any, owner: Any) -> None:
    channel = channel_of(owner)
    await original(owner)
    _joined(channel)


def follow_simple_queues(simple: Any) -> None:
    """The class is written in C, so only a subclass can be patched."""
    vars(queue)["SimpleQueue"] = patched_subclass(simple, put=put, put_nowait=put, get=get, get_nowait=get)


def make_semaphore(original: Any, semaphore: Any, value: int = 1) -> None:
    """One that starts above zero only limits how many run at once. Which of them goes first is chance."""
    original(semaphore, value)
    if value == 0 and called_by_user():
        is_sync = hasattr(semaphore, "__enter__")
        taking = {"acquire": acquire, "__enter__": acquire} if is_sync else {"acquire": await_acquire}
        semaphore.__class__ = patched_subclass(semaphore.__class__, release=release, **taking)


def _channel_of_semaphore(semaphore: object) -> Channel | None:
    if channel := channel_of(semaphore):
        channel.is_anonymous = True
    return channel


def release(original: Any, semaphore: Any, /, *args: Any, **kwargs: Any) -> None:
    if channel := _channel_of_semaphore(semaphore):
        for _ in range(args[0] if args else kwargs.get("n", 1)):
            channel.put(current_branch().tick(), None)
    original(semaphore, *args, **kwargs)


def acquire(original: Any, semaphore: Any, /, *args: Any, **kwargs: Any) -> Any:
    channel = _asking(_channel_of_semaphore(semaphore))
    if is_acquired := original(semaphore, *args, **kwargs):
        _took(channel, None)
    return is_acquired


async def await_acquire(original: Any, semaphore: Any) -> Any:
    channel = _asking(_channel_of_semaphore(semaphore))
    is_acquired = await original(semaphore)
    _took(channel, None)
    return is_acquired
