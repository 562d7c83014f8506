"""Turns LangSmith's tracing on or off, and has every client hand over its traces at once."""

import queue
from typing import Any

import langsmith

from specrunner.harness.traffic import Outgoing
from specrunner.intercept import traces
from specrunner.intercept.callers import called_by_user


def set_tracing(enabled: bool) -> None:
    """This outranks the variables, which an agent may set for itself."""
    langsmith.utils.get_env_var.cache_clear()  # type: ignore[attr-defined]
    if hasattr(langsmith, "configure"):
        langsmith.configure(enabled=enabled)
    else:
        langsmith.utils.tracing_is_enabled = lambda ctx=None: enabled


def build_client(original: Any, client: Any, /, *args: Any, **kwargs: Any) -> None:
    """With no thread and no queue, nothing is left to flush."""
    original(client, *args, **kwargs | {"auto_batch_tracing": False})


def show_an_empty_queue(client: Any) -> None:
    """The agent's own code may wait for the queue."""
    client.tracing_queue = property(lambda _: queue.Queue() if called_by_user(frames=2) else None, lambda *_: None)


def request(original: Any, client: Any, /, method: str, pathname: str, **options: Any) -> Any:
    given = options.get("request_kwargs") or {}
    headers = [(name, value) for name, value in (client._headers | given.get("headers", {})).items() if value]
    if isinstance(body := given.get("data"), bytes) and traces.keep(Outgoing(method, pathname, headers, body)):
        return None
    return original(client, method, pathname, **options)


def no_revision(original: Any) -> None:
    """The SDK would start git in each test. The main process adds the revision."""
