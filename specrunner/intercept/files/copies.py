"""Copies of whole folders as the test sees them, for code that opens files without Python's help."""

import math
import os
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from specrunner import masking
from specrunner.intercept.files import bulk, links
from specrunner.intercept.files.layer import Layer, is_within
from specrunner.seccomp import UNASKED
from specrunner.source import encoding_of

DOTENV = re.compile(r"\.env(\..+)?|.+\.env")
_MOST_FILES, _MOST_BYTES = 1000, 20_000_000
_ONLY_LINKED = re.compile(r"[/\\](node_modules|__pycache__|specrunner-results|\.git[/\\]objects|\.\w+_cache)$")


def copy_roots(layer: Layer, without_keys: Callable[[str], str] = str) -> None:
    """The nearest files of the project are copied. The rest, and the home folder, are links."""
    project, *others = layer.roots
    around = [each for each in others if os.path.dirname(each) != each and os.path.isdir(each) and layer.covers(each)]
    for top in sorted({project, *around}, key=len):
        if not layer.is_private(layer.place_or_link(top)):
            _copy(layer, top, project, _MOST_FILES, _MOST_BYTES, without_keys)
            # A program may print where it works, which differs in each run. A masked text still replays.
            masking.add(os.path.dirname(layer.find(top)))


def private_folder(layer: Layer, path: str) -> str:
    if any(is_within(root, path) for root in layer.roots[:1]):
        copy_roots(layer)
    elif not layer.is_private(layer.find(path)):
        _copy(layer, path, path, math.inf, math.inf, str)
    return layer.find(path)


def _copy(
    layer: Layer, top: str, wanted: str, files_left: float, bytes_left: float, without_keys: Callable[[str], str]
) -> None:
    """Only what is within `wanted` and the limits is really copied, the nearest first."""
    os.mkdir(copy := layer.new_place(top))
    waiting, entries_left = deque([top]), files_left
    unlinked: dict[str, str] = {}
    while waiting:
        for name in layer.names_in(folder := waiting.popleft()):
            place, twin = layer.find(path := os.path.join(folder, name)), copy + path[len(top) :]
            is_wanted = is_within(path, wanted)
            with suppress(OSError):
                if os.path.islink(place):
                    os.symlink(os.readlink(place), twin)
                elif os.path.isdir(place):
                    is_needed = is_within(wanted, path) or _holds_changes(layer, path, place)
                    # Its entries count from now on, or all the folders of a wide tree would seem to fit.
                    count = 0 if is_needed else _count(layer, path, place, entries_left if is_wanted else 0)
                    if count is not None:
                        entries_left -= count
                        os.mkdir(twin, dir_fd=UNASKED)
                        waiting.append(path)
                elif os.path.isfile(place) and DOTENV.fullmatch(name) and (text := _changed(place, without_keys)):
                    with open(twin, "w", encoding="utf-8", newline="") as file:
                        file.write(text)
                    unlinked[path] = place
                elif layer.is_private(place):
                    # The agent may hold it open.
                    os.link(place, twin)
                elif is_wanted and files_left and os.path.isfile(place) and os.path.getsize(place) <= bytes_left:
                    bulk.copy_file(place, twin)
                    files_left, bytes_left = files_left - 1, bytes_left - os.path.getsize(place)
            if not (os.path.lexists(twin) or links.make(place, twin)):
                unlinked[path] = place
    layer.take_within(top)
    layer.put(top, copy)
    layer.has_links = True
    for path, place in unlinked.items():
        layer.changed.setdefault(os.path.dirname(path), {})[os.path.basename(path)] = place


def _changed(place: str, change: Callable[[str], str]) -> str | None:
    with open(place, encoding=encoding_of(place), errors="replace", newline="") as file:
        return changed if (changed := change(text := file.read())) != text else None


def _holds_changes(layer: Layer, path: str, place: str) -> bool:
    return layer.is_private(place) or any(is_within(each, path) for each in layer.changed)


def _count(layer: Layer, path: str, place: str, room: float) -> int | None:
    """How many entries a folder has, or None if it is to be linked."""
    if room <= 0 or _ONLY_LINKED.search(path) or is_within(layer.scratch, path):
        return None
    names = os.listdir(place)
    return None if len(names) > room or "pyvenv.cfg" in names or "conda-meta" in names else len(names)
