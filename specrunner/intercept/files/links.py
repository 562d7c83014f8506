"""Links in a private folder that stand for the user's files, until something is about to change those."""

import os
import shutil
from contextlib import suppress

from specrunner.seccomp import UNASKED

# It tells such a link from one that the user or the agent has made, and means nothing in a path.
_MARK = f"{os.sep}.{os.sep}.{os.sep}"


def make(target: str, link: str) -> bool:
    """Whether there is now a link that can be told again. Windows allows none, or tidies the mark away."""
    if os.name == "nt":
        return False
    with suppress(OSError):
        os.symlink(os.path.dirname(target).rstrip(os.sep) + _MARK + os.path.basename(target), link, dir_fd=UNASKED)
    return _target(link) is not None


def _target(link: str) -> str | None:
    with suppress(OSError):
        return os.path.normpath(target) if _MARK in (target := os.readlink(link)) else None
    return None


def follow(start: str, rest: str) -> str:
    """Where the content of `start + rest` is."""
    for name in rest.split(os.sep)[1:]:
        start = _target(start := os.path.join(start, name)) or start
    return start


def unfold(place: str) -> None:
    """Put a copy in place of each link on the way. That of a folder holds links, so its size makes no difference."""
    if (folder := os.path.dirname(place)) != place:
        unfold(folder)
    if not (target := _target(place)):
        return
    copy = f"{place}.unfolding"
    if os.path.isdir(target):
        os.mkdir(copy)
        for name in os.listdir(target):
            make(os.path.join(target, name), os.path.join(copy, name))
        os.remove(place)
    elif os.path.isfile(target):
        shutil.copy2(target, copy)
    else:
        return
    os.replace(copy, place)
