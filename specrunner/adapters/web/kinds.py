"""Tells an app from other things that can be called."""

import inspect
from typing import Any, Literal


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
