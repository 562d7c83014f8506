"""The files that an import or a test has changed. The user's own stay as they are, as a write makes a copy."""

import errno
import hashlib
import itertools
import os
import re
import shutil
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from specrunner.intercept.files import bulk, links, spelling

# They are slow to make again, and native code shares in writing them.
CACHES = re.compile(r"[/\\](__pycache__|site-packages|\.cache[/\\](huggingface|torch|chroma))([/\\]|$)")
_LARGE_FILE = 5_000_000
_MOST_LINKS = 40
DATABASE_PARTS = ("-wal", "-journal", ".wal")
# Windows soon gives a new process the id of one that has ended, whose folders may still be there.
_numbers = itertools.count(time.time_ns() // 1_000_000 % 1_000_000)


class _Own(threading.local):
    """Whether this thread is doing our work, in which each path means itself."""

    is_at_work = False


own, _lock = _Own(), threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@contextmanager
def real_paths() -> Iterator[None]:
    before, own.is_at_work = own.is_at_work, True
    try:
        yield
    finally:
        own.is_at_work = before


@contextmanager
def changing() -> Iterator["Layer"]:
    with _lock, real_paths():
        yield current


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class Layer:
    """A set of changes. A `path` is what the agent knows, and a `place` is where its content really is.

    Paths are absolute, and the methods are called within `real_paths`.
    """

    def __init__(
        self,
        roots: Iterable[str] = (),
        scratch: str = "",
        below: "Layer | None" = None,
        temporary: str = "",
        shares_files: bool = True,
    ) -> None:
        """The first root is the project. `below` is the layer of the import."""
        self.roots, self.scratch, self.pid = list(roots), scratch, os.getpid()
        self.temporary: str = below.temporary if below else temporary
        self.has_links: bool = bool(below and below.has_links)
        self.ignores_case: bool = below.ignores_case if below else any(map(spelling.ignores_case, self.roots[:1]))
        self.changed: dict[str, dict[str, str | None]] = {}
        """By folder and name, the place of each changed file or folder, or None if it is deleted."""
        self.folder = f"{scratch}{os.sep}files-{self.pid}-{next(_numbers)}"
        self._private = [self.folder]
        if below:
            self.changed = {folder: dict(names) for folder, names in below.changed.items()}
            # The process that did the import may hold its files open, and so goes on with those very files.
            self._private += [below.folder] if shares_files and below.pid == self.pid else []
        self.is_used = False
        self.logs: set[str] = set()
        """The places that were opened to append to."""
        self._large_copies: dict[str, tuple[str, int]] = {}

    def covers(self, path: str) -> bool:
        """The folder for temporary files is the agent's to use, unless the project itself lies there."""
        roots = (root for root in self.roots if is_within(path, root))
        is_covered = any(not (is_within(path, self.temporary) and is_within(self.temporary, root)) for root in roots)
        return is_covered and not is_within(path, self.scratch) and (path in self.roots or not CACHES.search(path))

    def resolve(self, path: str, follows: bool = True, depth: int = 0) -> str:
        """The path with no link in it. Unless it `follows`, its last part may be one."""
        folder, name = os.path.split(path)
        if not name:
            return spelling.top_folder(path)
        path = os.path.join(folder := self.resolve(folder, True, depth), name)
        if self.ignores_case:
            name = spelling.among(self.changed.get(folder, ()), name) or spelling.on_disk(self.place_or_link(path))
            path = os.path.join(folder, name)
        if follows and depth < _MOST_LINKS and spelling.is_link(place := self.find(path)):
            return self.resolve(os.path.normpath(os.path.join(folder, os.readlink(place))), True, depth + 1)
        return path

    def find(self, path: str) -> str:
        """For a path that is deleted, a place where nothing is."""
        start, rest = self._nearest_change(path)
        return links.follow(start, rest) if self.has_links else start + rest

    def place_or_link(self, path: str) -> str:
        """As `find`, but it stays in a private folder that only links to the content."""
        return "".join(self._nearest_change(path))

    def _nearest_change(self, path: str) -> tuple[str, str]:
        folder, rest = path, ""
        while self.changed and (parts := os.path.split(folder))[1]:
            folder, name = parts
            if name in self.changed.get(folder, ()):
                return self.changed[folder][name] or os.path.join(self.scratch, "deleted", name), rest
            rest = os.sep + name + rest
        return path, ""

    def path_of(self, place: str) -> str:
        for folder, names in self.changed.items() if is_within(place, self.scratch) else ():
            for name, content in names.items():
                if content and is_within(place, content):
                    return os.path.join(folder, name) + place[len(content) :]
        return place

    def is_private(self, place: str) -> bool:
        return any(is_within(place, each) for each in self._private)

    def names_in(self, path: str) -> list[str]:
        changed = self.changed.get(path, {})
        kept = (name for name in os.listdir(self.find(path)) if name not in changed)
        return [*kept, *(name for name, place in changed.items() if place and os.path.lexists(place))]

    def new_place(self, path: str) -> str:
        self.is_used = True
        os.makedirs(folder := os.path.join(self.folder, f"{os.getpid()}-{next(_numbers)}"))
        return os.path.join(folder, os.path.basename(path))

    def put(self, path: str, place: str | None) -> None:
        """In a private folder it is really done, as a child process may look there."""
        folder, name = os.path.split(path)
        self.changed.get(folder, {}).pop(name, None)
        if self.is_private(parent := self.place_or_link(folder)):
            links.unfold(parent)
            natural = os.path.join(parent, name)
            if os.path.isdir(natural) and not os.path.islink(natural):
                shutil.rmtree(natural)
            elif os.path.lexists(natural):
                os.remove(natural)
            if place is None:
                return
            if self.is_private(place):
                os.rename(place, natural)
                return
            if links.make(place, natural):
                self.has_links = True
                return
        self.changed.setdefault(folder, {})[name] = place

    def take_within(self, path: str) -> dict[str, dict[str, str | None]]:
        """Remove the changes inside a folder, and give them by what follows its path."""
        return {each[len(path) :]: self.changed.pop(each) for each in list(self.changed) if is_within(each, path)}

    def writable(self, path: str, keeps_content: bool = True) -> str:
        """A private place. It holds a copy if there is a file, and nothing if there is none."""
        place = self.find(path)
        # A folder, a pipe or a device is opened as it is.
        if self.is_private(place) or (os.path.lexists(place) and not os.path.isfile(place)):
            return place
        self.require_folder_of(path)
        if self.is_private(parent := self.place_or_link(os.path.dirname(path))):
            links.unfold(parent)
            if self.is_private(place := self.find(path)):
                return place
        private = self.new_place(path)
        if os.path.exists(place) and keeps_content:
            self._copy(place, private)
        elif os.path.exists(place):
            os.close(os.open(private, os.O_CREAT | os.O_WRONLY, stat.S_IMODE(os.stat(place).st_mode)))
        self.put(path, private)
        return self.find(path)

    def require_folder_of(self, path: str) -> None:
        if not stat.S_ISDIR(os.stat(self.find(os.path.dirname(path))).st_mode):
            raise _error(errno.ENOTDIR, path)

    def _copy(self, place: str, private: str) -> None:
        """A database is opened for writing whether or not it is written, so a large one's copy serves many tests."""
        status = os.stat(place)
        mark = hashlib.sha256(os.fsencode(f"{place} {status.st_mtime_ns} {status.st_size}")).hexdigest()
        try:
            os.rename(spare := os.path.join(self.scratch, f"spare-{mark}"), private)
        except FileNotFoundError:
            shutil.copy2(place, private)
        if status.st_size > _LARGE_FILE:
            self._large_copies[private] = spare, status.st_mtime_ns

    def remove(self, path: str, is_folder: bool) -> None:
        if stat.S_ISDIR(os.lstat(self.find(path)).st_mode) != is_folder:
            raise _error(errno.ENOTDIR if is_folder else errno.EISDIR, path)
        if is_folder and self.names_in(path):
            raise _error(errno.ENOTEMPTY, path)
        self.take_within(path)
        self.put(path, None)

    def rename(self, old: str, new: str) -> None:
        is_folder = stat.S_ISDIR(os.lstat(place := self.find(old)).st_mode)
        self.require_folder_of(new)
        if old == new:
            return
        if is_within(new, old):
            raise _error(errno.EINVAL, new)
        if os.path.lexists(self.find(new)):
            self.remove(new, is_folder)
        if self.is_private(place):
            os.rename(place, place := self.new_place(new))
        inside = self.take_within(old)
        self.put(old, None)
        self.put(new, place)
        self.changed |= {new + rest: names for rest, names in inside.items()}

    def clear(self) -> None:
        for private, (spare, stamp) in self._large_copies.items():
            with suppress(OSError):
                is_in_use = any(os.path.exists(private + each) for each in DATABASE_PARTS)
                if os.stat(private).st_mtime_ns == stamp and not is_in_use:
                    os.rename(private, spare)
        if self.is_used:
            bulk.remove_tree(self.folder)


def _error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


current = Layer()
