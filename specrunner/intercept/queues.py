"""Notes what threads and tasks tell each other through queues and events."""

import queue
import threading
from typing import Any

from specrunner.harness import session
from specrunner.harness.session import current_branch
from specrunner.intercept.threads import called_from
from specrunner.patches import around

# What these pass around is not the agent's work.
_LIBRARIES = ("langgraph.", "concurrent.", "urllib3.", "logging", "langsmith.")


def _is_followed(channel: object) -> bool:
    # A thread tells its own start by an event.
    libraries = (*_LIBRARIES, "threading") if isinstance(channel, threading.Event) else _LIBRARIES
    return bool(session.running) and not (called_from(libraries) or type(channel).__module__.startswith(_LIBRARIES))


def put(original: Any, channel: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Noted first, as the item may be taken at once."""
    if not _is_followed(channel):
        return original(channel, *args, **kwargs)
    branch = current_branch()
    (puts := branch.timeline.queue(channel).puts).append(key := branch.tick())
    try:
        return original(channel, *args, **kwargs)
    except BaseException:
        puts.remove(key)
        raise


def get(original: Any, channel: Any, /, *args: Any, **kwargs: Any) -> Any:
    item = original(channel, *args, **kwargs)
    if _is_followed(channel):
        branch = current_branch()
        branch.timeline.queue(channel).gets.append(branch.tick())
    return item


def task_done(original: Any, channel: Any) -> None:
    if _is_followed(channel):
        branch = current_branch()
        branch.timeline.queue(channel).done.append(branch.tick())
    original(channel)


def _has_waited(channel: object, for_all: bool) -> None:
    if _is_followed(channel):
        branch = current_branch()
        sent = branch.timeline.queue(channel)
        branch.timeline.signalled(sent.done if for_all else sent.puts[-1:], branch.tick())


def join(original: Any, channel: Any) -> None:
    original(channel)
    _has_waited(channel, for_all=True)


async def await_join(original: Any, channel: Any) -> None:
    await original(channel)
    _has_waited(channel, for_all=True)


def wait_for_signal(original: Any, event: Any, timeout: float | None = None) -> Any:
    if is_set := original(event, timeout):
        _has_waited(event, for_all=False)
    return is_set


async def await_signal(original: Any, event: Any) -> Any:
    is_set = await original(event)
    _has_waited(event, for_all=False)
    return is_set


def follow_simple_queues(simple: Any) -> None:
    """The class is written in C, so only a subclass can be patched."""
    patched = {"put": put, "put_nowait": put, "get": get, "get_nowait": get}
    methods = {name: around(getattr(simple, name), patch) for name, patch in patched.items()}
    vars(queue)["SimpleQueue"] = type("SimpleQueue", (simple,), {"__module__": "queue", **methods})
