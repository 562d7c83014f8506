"""Begins and ends the private files of an import and of each test."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from specrunner.harness import session
from specrunner.harness.errors import current_frames
from specrunner.harness.user_imports import CannotLoad
from specrunner.intercept.files import functions, layer
from specrunner.intercept.files.layer import Layer, changing, is_within, own
from specrunner.load.find import folders_above
from specrunner.result import Finding

# They take their own names for Python's functions when they are imported, which may be before the patches.
_EARLY_MODULES = ("tempfile", "glob", "pathlib", "bz2", "lzma", "tarfile", "tokenize", "sqlite3.dbapi2")


class PrivateFiles:
    """The layers of one agent."""

    def __init__(self, working_folder: str, scratch: str, seeds: str) -> None:
        """`seeds` is the `files` setting as JSON. The folder of the command may be more of the same project."""
        folder, home = _real(working_folder), _real(os.path.expanduser("~"))
        repository = next(
            (each for each in folders_above(folder) if os.path.exists(os.path.join(each, ".git"))), folder
        )
        project = folder if is_within(home, repository) else repository
        paths = {
            os.path.normpath(os.path.join(folder, os.path.expanduser(path))): each
            for path, each in json.loads(seeds or "{}").items()
        }
        roots = [project, _real(os.getcwd()), home, *paths]
        temporary = _real(tempfile.gettempdir())
        self._of_import = layer.current = Layer(roots, _real(scratch), temporary=temporary)
        self._imported: dict[str, tuple[int, int]] | None = None
        self._of_libraries: Layer | None = None
        for path, seed in paths.items():
            try:
                _seed(path, seed)
            except (OSError, sqlite3.Error) as error:
                raise CannotLoad(f"{os.path.basename(path)} under files cannot be made: {error}") from None
        self.roots = self._of_import.roots, temporary, home

    def begin_import(self) -> None:
        """After libraries were imported ahead. What they and the seeds have made stays, for every import to come."""
        if self._of_libraries is None:
            self._of_libraries = self._of_import
        elif self._of_import.pid == os.getpid():
            with layer.real_paths():
                self._of_import.clear()
        below, self._imported = self._of_libraries, None
        self._of_import = layer.current = Layer(below.roots, below.scratch, below, shares_files=False)

    def begin_test(self) -> None:
        if self._imported is None:
            self._imported = self._stamps()
        layer.current = Layer(self._of_import.roots, self._of_import.scratch, self._of_import)

    def end_test(self) -> bool:
        """Whether the files are as the import left them. A log that the agent holds open is cut back."""
        with changing() as files:
            files.clear()
            # A thread that is still running must not find the user's files unprotected.
            files.changed = {}
            before = self._imported or {}
            changed = {place for place, _ in self._stamps().items() ^ before.items()}
            for place in changed & self._of_import.logs & before.keys():
                with suppress(OSError):
                    os.truncate(place, before[place][0])
                    os.utime(place, ns=(before[place][1],) * 2)
        return changed <= self._of_import.logs

    def _stamps(self) -> dict[str, tuple[int, int]]:
        if not (self._of_import.is_used and self._of_import.pid == os.getpid()):
            return {}
        with layer.real_paths():
            places = (
                os.path.join(folder, name) for folder, _, names in os.walk(self._of_import.folder) for name in names
            )
            return {place: ((status := os.lstat(place)).st_size, status.st_mtime_ns) for place in places}


def _real(folder: str) -> str:
    """On macOS, a real path may still be spelt in another case than on the disk."""
    with layer.real_paths():
        return Layer([folder := os.path.realpath(folder)]).resolve(folder)


def _seed(path: str, seed: dict[str, Any]) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    for each in (path, *(path + part for part in layer.DATABASE_PARTS)):
        with suppress(FileNotFoundError):
            os.remove(each)
    if seed.get("exists") is False:
        return
    with changing() as files:
        # Also outside the project, a missing folder is made in the layer.
        files.roots += [each for each in folders_above(os.path.dirname(path)) if not os.path.exists(each)]
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if "from" in seed:
        with changing() as files:
            files.put(files.resolve(path, follows=False), os.path.realpath(seed["from"], strict=True))
    if "sql" in seed:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(seed["sql"])
    if "text" in seed:
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(seed["text"])


def refuse_real_write(event: str, args: tuple[Any, ...]) -> None:
    """An audit hook, for the few ways in Python that go round the patches."""
    if own.is_at_work or (event == "open" and not args[2] & functions.WRITES):
        return
    if not isinstance(args[0], str | bytes | os.PathLike) or os.fsdecode(args[0]) in ("", ":memory:"):
        return
    if sys._getframe(2).f_globals is vars(functions):
        return
    path = os.path.abspath(os.fsdecode(args[0]))
    with layer.real_paths():
        is_covered = layer.current.covers(path)
    if is_covered:
        session.current().log.stop(replace(refused_write(path), frames=current_frames()), "error")


def refused_write(path: str, who: str = "the agent") -> Finding:
    cause = f"{who} tried to change {path} in a way that specrunner cannot keep to this test"
    hint = "The file is unchanged. Mock the tool that does it, or use env to point it at a temporary folder."
    return Finding(cause, hint=hint, kind="error")


def follow_early_names(modules: dict[str, Any]) -> None:
    """Put each patched function wherever the standard library has kept the original."""
    every = (open, sqlite3.connect, *vars(os).values())
    patched = {id(each.args[0]): each for each in every if isinstance(each, partial)}
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        abilities |= {patched[id(each)] for each in abilities if id(each) in patched}
    for module in filter(None, map(modules.get, _EARLY_MODULES)):
        classes = [
            each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__
        ]
        for owner in (module, *classes):
            for name, value in list(vars(owner).items()):
                if replacement := patched.get(id(getattr(value, "__func__", value))):
                    setattr(owner, name, replacement)
                elif isinstance(value, FunctionType) and value.__defaults__:
                    value.__defaults__ = tuple(patched.get(id(each), each) for each in value.__defaults__)
