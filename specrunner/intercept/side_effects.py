"""Tells when the agent is about to do what would outlast its test, on a path that no spec has asked for."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from specrunner.intercept.files import layer

_ON_A_FILE = ("remove", "rename", "rmdir", "mkdir", "truncate", "chmod", "chown", "utime")
_ON_A_PROCESS = (
    "os.system",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
    "os.startfile",
    "os.kill",
    "os.killpg",
)
_PATHS = {
    **dict.fromkeys((*(f"os.{name}" for name in _ON_A_FILE), "open", "sqlite3.connect"), slice(1)),
    **dict.fromkeys(("os.link", "os.symlink"), slice(1, 2)),
    "os.rename": slice(2),
}
_listeners: list[Callable[[str], None]] = []


@contextmanager
def reported_to(listener: Callable[[str], None]) -> Iterator[None]:
    """It is given the action in words, and prevents it by raising."""
    _listen()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


def refuse(what: str) -> None:
    raise PermissionError(f"specrunner mutate does not let the broken agent {what}")


@cache
def _listen() -> None:
    """A hook cannot be removed, so only processes that need it have this one."""
    sys.addaudithook(_hear)


def _hear(event: str, args: tuple[Any, ...]) -> None:
    if _listeners and (what := _effect_of(event, args)):
        _listeners[-1](what)


def _effect_of(event: str, args: tuple[Any, ...]) -> str | None:
    if event in (*_ON_A_PROCESS, "subprocess.Popen"):
        return "start or end a program"
    if event not in _PATHS or (event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)):
        return None
    paths = (os.fsdecode(each) for each in args[_PATHS[event]] if not isinstance(each, int))
    return next((f"change {each}" for each in paths if not _is_harmless(each)), None)


def _is_harmless(path: str) -> bool:
    private = layer.current and layer.current.scratch
    is_private = bool(private and private in path) or "__pycache__" in path
    return is_private or path in (os.devnull, "") or ":memory:" in path
