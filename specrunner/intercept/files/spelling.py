"""On Windows and macOS one file has many spellings. The layer must take them all for the same, or a write gets past."""

import os
import stat
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_LONG, _LONG_SHARE = "\\\\?\\", "\\\\?\\UNC\\"


def ignores_case(folder: str) -> bool:
    other = folder.swapcase()
    return other != folder and os.path.exists(other) and os.path.samefile(folder, other)


def among(names: Iterable[str], name: str) -> str | None:
    wanted = _folded(name)
    return next((each for each in names if _folded(each) == wanted), None)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def on_disk(place: str) -> str:
    """The last part of the place, as its folder spells it."""
    folder, name = os.path.split(place)
    try:
        found = _spelt(folder, name, os.lstat(place).st_ino)
    except OSError:
        return name
    return found or name


@lru_cache(maxsize=10_000)
def _spelt(folder: str, name: str, file_id: int) -> str | None:
    found = among(os.listdir(folder), name)
    # Windows also has short names, such as PROGRA~1.
    return found or os.path.basename(os.path.realpath(os.path.join(folder, name)))


def without_prefix(path: str) -> str:
    """Windows has one for long paths."""
    if sys.platform == "win32" and path.startswith(_LONG):
        return "\\\\" + path.removeprefix(_LONG_SHARE) if path.startswith(_LONG_SHARE) else path.removeprefix(_LONG)
    return path


@lru_cache
def top_folder(path: str) -> str:
    """On Windows a drive may be written in small letters, or stand for a folder or a share."""
    return os.path.realpath(without_prefix(path)) if sys.platform == "win32" else path


def is_link(place: str) -> bool:
    """A junction of Windows is one too."""
    try:
        status = os.lstat(place)
    except (OSError, ValueError):
        return False
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
