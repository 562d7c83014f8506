"""Python's functions on files, as they work through the layer. Until something is written, reading is left alone."""

import errno
import inspect
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from specrunner.intercept.files import layer
from specrunner.intercept.files.layer import Layer, changing, is_within, own
from specrunner.patches import around

WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NOT_FOLLOWING = ("lstat", "readlink", "islink", "lexists", "isjunction")
# For calls that name a folder by its descriptor, as those of shutil.rmtree do.
_opened: dict[int, str] = {}


def _absolute(given: Any, dir_fd: int | None = None) -> str | None:
    """None for a call that is to go on as it is."""
    if own.is_at_work or not layer.current.roots or not (given and isinstance(given, str | bytes | os.PathLike)):
        return None
    folder = "" if dir_fd is None else _opened.get(dir_fd)
    return None if folder is None else os.path.abspath(os.path.join(folder, os.fsdecode(given)))


def path_to_change(given: Any, dir_fd: int | None = None, follows: bool = False) -> str | None:
    """The path, if a change to it is to stay in the layer."""
    if (path := _absolute(given, dir_fd)) is None:
        return None
    with changing() as files:
        resolved = files.resolve(path, follows)
        is_covered = files.covers(path) or files.covers(resolved) or files.find(resolved) != resolved
        return resolved if is_covered else None


def place_to_read(given: Any, dir_fd: int | None = None, follows: bool = True) -> str | None:
    """The place, if it is not the path itself."""
    if not layer.current.changed or (path := _absolute(given, dir_fd)) is None:
        return None
    with changing() as files:
        place = files.find(files.resolve(path, follows))
        return None if place == path and not _starts_in_layer(files, given) else place


def _starts_in_layer(files: Layer, given: Any) -> bool:
    """From a working folder that is private, `..` does not lead where the agent thinks."""
    return not isinstance(given, int) and not os.path.isabs(given) and is_within(os.getcwd(), files.scratch)


@contextmanager
def _on_behalf_of(given: Any) -> Iterator[Layer]:
    """An error names the file as the agent did."""
    try:
        with changing() as files:
            yield files
    except OSError as error:
        error.filename = os.fspath(given)
        raise


def open_file(original: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    is_untouched = not layer.current.changed and not str(mode).strip("rbt")
    if not (is_untouched or own.is_at_work or isinstance(file, int) or len(args) > 5 or kwargs.get("opener")):
        kwargs["opener"] = lambda path, flags: os.open(path, flags, 0o666)
    return original(file, mode, *args, **kwargs)


def open_descriptor(original: Any, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    if flags & WRITES and (changed := path_to_change(path, dir_fd, follows=not flags & os.O_EXCL)):
        with _on_behalf_of(path) as files:
            place = files.find(changed)
            if not (flags & os.O_EXCL and os.path.lexists(place)):
                place = files.writable(changed, keeps_content=not flags & os.O_TRUNC)
            files.logs.update([place] if flags & os.O_APPEND else [])
        # Outside the lock, as opening a pipe waits for its other end.
        descriptor = _at(place, path, original, flags, mode)
    elif found := place_to_read(path, dir_fd):
        descriptor = _at(found, path, original, flags, mode)
    else:
        with layer.real_paths():
            descriptor = original(path, flags, mode, dir_fd=dir_fd)
    _opened.pop(descriptor, None)
    if not flags & WRITES and (absolute := _absolute(path, dir_fd)):
        _opened[descriptor] = absolute
    return int(descriptor)


def _at(place: str, given: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    kwargs.pop("dir_fd", None)
    try:
        with layer.real_paths():
            return function(os.fsencode(place) if isinstance(given, bytes) else place, *args, **kwargs)
    except OSError as error:
        error.filename = os.fspath(given)
        raise


def read(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
    if layer.current.changed:
        follows = kwargs.get("follow_symlinks", not original.__name__.endswith(_NOT_FOLLOWING))
        if place := place_to_read(path, kwargs.get("dir_fd"), follows):
            return _at(place, path, original, *args, **kwargs)
    return original(path, *args, **kwargs)


def working_folder(original: Any) -> str:
    folder: str = original()
    return folder if own.is_at_work or not layer.current.changed else layer.current.path_of(folder)


def ask_natively(paths: Any) -> None:
    """On Windows, these functions of `os.path` do not call `os.stat` or `os.getcwd`."""
    for name in ("exists", "lexists", "isdir", "isfile", "islink", "isjunction"):
        if inspect.isbuiltin(original := getattr(paths, name, None)):
            setattr(paths, name, around(original, read))
    if original := getattr(paths, "_getfullpathname", None):
        paths._getfullpathname = around(original, _full_path)


def _full_path(original: Any, path: Any) -> Any:
    full = original(path)
    if own.is_at_work or not layer.current.changed or not isinstance(path, str) or os.path.isabs(path):
        return full
    # A device such as NUL stays one.
    return full if full.startswith("\\\\.") else original(os.path.join(os.getcwd(), path))


def copy_natively(original: Any, source: Any, target: Any, /, *args: Any) -> Any:
    """From Python 3.12, `shutil.copy2` leaves the work to Windows."""
    source = place_to_read(source) or source
    if changed := path_to_change(target, follows=True):
        with _on_behalf_of(target) as files:
            target = files.writable(changed, keeps_content=False)
    return original(source, target, *args)


def change(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
    """For what changes a file that is there. The mode and the times of the user's own folders are left as they are."""
    if not (changed := path_to_change(path, kwargs.get("dir_fd"), kwargs.get("follow_symlinks", True))):
        return original(path, *args, **kwargs)
    with _on_behalf_of(path) as files:
        os.lstat(files.find(changed))
        place = files.writable(changed)
        return _at(place, path, original, *args, **kwargs) if files.is_private(place) else None


def create(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
    if not (changed := path_to_change(path, kwargs.get("dir_fd"))):
        return original(path, *args, **kwargs)
    with _on_behalf_of(path) as files:
        if os.path.lexists(files.find(changed)):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        return _at(files.writable(changed), path, original, *args, **kwargs)


def symlink(original: Any, src: Any, dst: Any, *args: Any, **kwargs: Any) -> Any:
    return create(lambda place, *more, **options: original(src, place, *more, **options), dst, *args, **kwargs)


def link(original: Any, src: Any, dst: Any, **kwargs: Any) -> Any:
    if changed := path_to_change(src, kwargs.get("src_dir_fd"), follows=True):
        with _on_behalf_of(src) as files:
            src = files.writable(changed)
    return symlink(original, src, dst, **kwargs)


def remove(original: Any, path: Any, *, dir_fd: int | None = None) -> None:
    if not (changed := path_to_change(path, dir_fd)):
        with layer.real_paths():
            original(path, dir_fd=dir_fd)
        return
    with _on_behalf_of(path) as files:
        files.remove(changed, is_folder=original.__name__ == "rmdir")


def rename(original: Any, src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
    old, new = path_to_change(src, src_dir_fd), path_to_change(dst, dst_dir_fd)
    if os.name == "nt" and original.__name__ == "rename" and old != new and os.path.lexists(dst):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(src), None, os.fspath(dst))
    if old and not new:
        copy: Any = shutil.copytree if os.path.isdir(old) else shutil.copy2
        copy(old, _absolute(dst, dst_dir_fd))
    source = _absolute(src, src_dir_fd)
    with _on_behalf_of(src) as files:
        if old and new:
            files.rename(old, new)
        elif old:
            files.take_within(old)
            files.put(old, None)
        elif new and source:
            files.require_folder_of(new)
            files.put(new, shutil.move(source, files.new_place(new)))
        else:
            original(src, dst, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)


def _changed_names(path: Any) -> list[Any] | None:
    if not layer.current.changed or own.is_at_work:
        return None
    if not (folder := _opened.get(path) if isinstance(path, int) else _absolute("." if path is None else path)):
        return None
    with _on_behalf_of(folder if isinstance(path, int) else path or ".") as files:
        resolved = files.resolve(folder)
        if (
            resolved not in files.changed
            and files.find(resolved) == resolved
            and not _starts_in_layer(files, path or ".")
        ):
            return None
        return [os.fsencode(name) if isinstance(path, bytes) else name for name in files.names_in(resolved)]


def list_folder(original: Any, path: Any = None) -> Any:
    return original(path) if (names := _changed_names(path)) is None else names


def scan_folder(original: Any, path: Any = None) -> Any:
    if (names := _changed_names(path)) is None:
        return original(path)
    folder = _opened[path] if isinstance(path, int) else os.fspath(path or ".")
    return _Scan([_Entry(name, os.path.join(folder, name)) for name in names])


class _Scan:
    """What os.scandir gives."""

    def __init__(self, entries: list["_Entry"]) -> None:
        self._entries = iter(entries)

    def __next__(self) -> "_Entry":
        return next(self._entries)

    def __iter__(self) -> Self:
        return self

    def close(self, *raised: object) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


class _Entry:
    """What an os.DirEntry is."""

    def __init__(self, name: Any, path: Any) -> None:
        self.name, self.path = name, path

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def _mode(self, follow_symlinks: bool) -> int:
        with suppress(OSError):
            return self.stat(follow_symlinks=follow_symlinks).st_mode
        return 0

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISDIR(self._mode(follow_symlinks))

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISREG(self._mode(follow_symlinks))

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self._mode(False))

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino
