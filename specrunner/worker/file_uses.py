"""Notes which of the user's files an agent depends on, for watch mode."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder
from typing import Any

from specrunner.harness.user_code import is_users_file
from specrunner.worker.protocol import FileUse, Use

_ignored = ["/dev/", "/proc/", "/sys/"]
_is_reported: dict[FileUse, bool] = {}


def ignore(folder: str) -> None:
    _ignored.append(folder)


def note(path: Any, use: Use) -> None:
    # A path may be a file descriptor, and the working folder may be gone.
    with suppress(TypeError, OSError):
        path = os.path.abspath(os.fsdecode(path))
        if is_users_file(within := path + os.sep) and not within.startswith(tuple(_ignored)) and path[-4:] != ".pyc":
            _is_reported.setdefault((path, use), False)


def take_new() -> list[FileUse]:
    new = [each for each, is_reported in list(_is_reported.items()) if not is_reported]
    _is_reported.update(dict.fromkeys(new, True))
    return new


def listen(add_hook: Any) -> None:
    add_hook(_on_event)


def _on_event(event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        note(args[0], "written" if args[2] & (os.O_WRONLY | os.O_RDWR) else "read")
        if args[2] & os.O_RDWR:
            note(args[0], "read")
    elif event in ("os.listdir", "os.scandir"):
        # Python lists every folder that it imports from, and most of what appears there is nothing to the agent.
        if not sys._getframe(1).f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            note(args[0] or ".", "listed")
    elif event in ("os.mkdir", "os.rmdir", "os.remove", "os.rename"):
        for path in args[:2]:
            note(path, "written")
    elif event == "sqlite3.connect" and args[0] not in ("", ":memory:"):
        _note_database(os.fsdecode(args[0]))


def _note_database(name: str) -> None:
    """SQLite opens its files where Python does not see it, so each may be read or written."""
    if name.startswith("file:"):
        from urllib.parse import urlsplit
        from urllib.request import url2pathname

        name = url2pathname(urlsplit(name).path)
    for ending in ("", "-wal"):
        note(name + ending, "read")
        note(name + ending, "written")


def probe(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
    note(path, "probed")
    return original(path, *args, **kwargs)


class _MissingModules(MetaPathFinder):
    """The last finder, which is asked only for modules that are nowhere."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        for folder in sys.path if path is None else path:
            stem = os.path.join(folder, name.rpartition(".")[2])
            note(f"{stem}.py", "probed")
            note(os.path.join(stem, "__init__.py"), "probed")


def note_missing_modules(finders: list[Any]) -> None:
    finders.append(_MissingModules())
