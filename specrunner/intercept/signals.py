"""Notes what threads and tasks tell each other through events and conditions."""

import dis
import sys
from functools import cache
from types import CodeType
from typing import Any

from specrunner.harness import session
from specrunner.harness.channel import Channel
from specrunner.harness.keys import strand_of
from specrunner.harness.session import current_branch
from specrunner.intercept.callers import called_by_user, caller, is_users_frame
from specrunner.intercept.queues import channel_of
from specrunner.patches import patched_subclass


def set_event(original: Any, event: Any) -> None:
    if channel := channel_of(event):
        channel.puts.append(key := current_branch().tick())
        if not event.is_set():
            channel.set_by = key
    original(event)


def _was_set(channel: Channel | None) -> None:
    if channel:
        current_branch().receive(channel, channel.set_by)


def wait_for_event(original: Any, event: Any, timeout: float | None = None) -> Any:
    if is_set := original(event, timeout):
        _was_set(channel_of(event))
    return is_set


async def await_event(original: Any, event: Any) -> Any:
    channel = channel_of(event)
    is_set = await original(event)
    _was_set(channel)
    return is_set


def make_condition(original: Any, condition: Any, /, *args: Any, **kwargs: Any) -> None:
    """Every event, queue and future has a condition. Only those of the user's own code are followed."""
    original(condition, *args, **kwargs)
    if is_users_frame(sys._getframe(2)):
        patched = {"__enter__": enter_condition, "wait": wait_for_notice, "notify": notify, "notify_all": notify}
        condition.__class__ = patched_subclass(condition.__class__, **patched)


def notify(original: Any, condition: Any, /, *args: Any, **kwargs: Any) -> None:
    original(condition, *args, **kwargs)
    if session.running and called_by_user():
        branch = current_branch()
        branch.timeline.channel(condition).puts.append(branch.tick())


def enter_condition(original: Any, condition: Any) -> Any:
    """Code that waits in a loop never calls `wait` if the notice came first, which must make no difference.

    So each `with` block that has a wait in it hears one notice: at its start, or else when a wait ends.
    """
    entered = original(condition)
    if session.running and called_by_user() and _block_waits((frame := caller()).f_code, frame.f_lasti):
        branch = current_branch()
        branch.timeline.channel(condition).listeners.add(strand_of(branch.key))
        _hear(condition)
    return entered


@cache
def _block_waits(code: CodeType, start: int) -> bool:
    """The body of a `with` is the code that has the same exception handler as what follows its start."""
    ranges = [each for each in vars(dis.Bytecode(code))["exception_entries"] if each.start > start]
    body = [range(each.start, each.end) for each in ranges if each.target == ranges[0].target]
    waits = (each.offset for each in dis.get_instructions(code) if each.argval in ("wait", "wait_for"))
    return any(offset in part for offset in waits for part in body)


def wait_for_notice(original: Any, condition: Any, timeout: float | None = None) -> Any:
    is_notified = original(condition, timeout)
    if is_notified and session.running and called_by_user(frames=2 if caller().f_code.co_name == "wait_for" else 1):
        _hear(condition)
    return is_notified


def _hear(condition: object) -> None:
    branch = current_branch()
    channel = branch.timeline.channel(condition)
    if put := channel.next_notice(strand_of(branch.key)):
        branch.receive(channel, put)
