"""Tells a patch whose code has called it."""

import sys
import threading
from typing import Any

from specrunner.harness.user_code import is_users_file

_THREADING = vars(threading)
_OURS = ("specrunner.patches", "specrunner.intercept.")


def caller(frames: int = 1) -> Any:
    """The frame that called the patch, or one so many calls further out. Other patches on the way do not count."""
    frame: Any = sys._getframe(1)
    for _ in range(frames):
        frame = frame.f_back or frame
        while frame.f_globals.get("__name__", "").startswith(_OURS) and frame.f_back:
            frame = frame.f_back
    return frame


def called_from(packages: tuple[str, ...], frames: int = 1) -> bool:
    return bool(caller(frames).f_globals.get("__name__", "").startswith(packages))


def called_by_user(frames: int = 1) -> bool:
    return is_users_frame(caller(frames))


def is_users_frame(frame: Any) -> bool:
    # Most callers are `threading` itself, and to read a frame's code costs a call of the audit hook.
    return frame.f_globals is not _THREADING and is_users_file(frame.f_code.co_filename)
