"""What node:fs asks of the test's private files. Python's own functions know them already, and do most of it."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from specrunner.intercept.files import layer, native
from specrunner.intercept.files.functions import path_to_change, place_to_read
from specrunner.intercept.node.operations import Json


def answer_file(call: Json) -> Json:
    action, files = call["action"], call["files"]
    try:
        if action in _PLACES:
            reply: Json = {"place": _PLACES[action](*files)}
        elif action in _READINGS:
            reply = {"value": _READINGS[action](*files, call)}
        elif any(map(path_to_change, files)):
            reply = {"isDone": True, "value": _CHANGES[action](*files, call)}
        else:
            reply = {}
    except OSError as error:
        reply = {"errno": errno.errorcode.get(error.errno or 0, "EIO")}
    return reply | {"hasChanges": bool(layer.current.changed)}


def _to_read(path: str) -> str | None:
    # Watch mode learns from this event, and from a look at a file, what the agent depends on.
    sys.audit("open", path, None, os.O_RDONLY)
    return place_to_read(path)


def _to_probe(path: str, follows: bool = True) -> str | None:
    os.path.exists(path)
    return place_to_read(path, follows=follows)


def _to_write(path: str) -> str | None:
    if not (changed := path_to_change(path, follows=True)):
        return None
    with layer.changing() as files:
        return files.writable(changed)


def _to_change(path: str) -> str | None:
    """The mode and the times of the user's own folders are left as they are."""
    os.lstat(path)
    with layer.changing() as files:
        if (place := files.find(path)) == path and os.path.isdir(place) and files.covers(path):
            os.mkdir(place := files.new_place(path))
            return place
    return _to_write(path)


def _list(folder: str, call: Json) -> list[tuple[str, str]] | None:
    def entries(path: str, start: str) -> Iterator[tuple[str, str]]:
        for each in sorted(os.scandir(path), key=lambda each: each.name):
            kind = "link" if each.is_symlink() else "folder" if each.is_dir() else "file"
            yield (name := os.path.join(start, each.name)), kind
            if kind == "folder" and call.get("recursive"):
                yield from entries(each.path, name)

    if layer.current.changed:
        return list(entries(folder, ""))
    sys.audit("os.listdir", folder)
    return None


def _make_folder(path: str, call: Json) -> str | None:
    if not call.get("recursive"):
        return os.mkdir(path)  # type: ignore[func-returns-value]
    is_new = not os.path.exists(path)
    os.makedirs(path, exist_ok=True)
    return path if is_new else None


def _remove(path: str, call: Json) -> None:
    with suppress(*[FileNotFoundError] if call.get("force") else []):
        is_tree = call.get("recursive") and os.path.isdir(path) and not os.path.islink(path)
        shutil.rmtree(path) if is_tree else os.remove(path)


def _copy(source: str, target: str, call: Json) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if call.get("recursive") and os.path.isdir(source):
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    elif call.get("force") is not False or not os.path.exists(target):
        shutil.copyfile(source, target)


_PLACES: dict[str, Callable[[str], str | None]] = {
    "read": _to_read,
    "stat": _to_probe,
    "lstat": lambda path: _to_probe(path, follows=False),
    "open": _to_write,
    "change": _to_change,
    "database": lambda path: str(native.writes(str, path)),
}
_READINGS: dict[str, Callable[..., Any]] = {
    "scandir": _list,
    "realpath": lambda path, _: os.path.realpath(path, strict=True),
}
_CHANGES: dict[str, Callable[..., Any]] = {
    "mkdir": _make_folder,
    # The driver adds a letter, as a prefix may end in a slash.
    "mkdtemp": lambda path, _: tempfile.mkdtemp(prefix=os.path.basename(path)[:-1], dir=os.path.dirname(path)),
    "rm": _remove,
    "rmdir": lambda path, call: shutil.rmtree(path) if call.get("recursive") else os.rmdir(path),
    "unlink": lambda path, _: os.remove(path),
    "rename": lambda source, target, _: os.replace(source, target),
    "cp": _copy,
}
