"""Tells an app from other things that can be called."""

import inspect
from typing import Any, Literal

from specrunner.harness.user_imports import CannotLoad


def interface_of(value: Any) -> Literal["ASGI", "WSGI"] | None:
    if inspect.isclass(value) or not callable(value):
        return None
    try:
        names = tuple(inspect.signature(value).parameters)
    except (TypeError, ValueError):
        return None
    if names[:1] == ("scope",) or names[1:3] == ("receive", "send"):
        return "ASGI"
    return "WSGI" if names[:1] == ("environ",) or names[1:2] == ("start_response",) else None


def refuse_an_app(value: Any) -> None:
    """For what a spec names as its agent with no request."""
    if interface_of(value):
        how = "agent: {app: FILE:NAME, request: {path: /chat, json: {message: $input}}, answer: reply}"
        raise CannotLoad("it is a web app, so the spec must say which request to send", f"Write it like this: {how}")
