"""Another program knows nothing of the test's layer, so it works in a copy of the project."""

import os
import re
import shutil
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from specrunner.intercept.files.layer import Layer, changing, is_within

_MOST_FILES, _MOST_BYTES = 1000, 20_000_000
_ONLY_LINKED = re.compile(r"[/\\](node_modules|__pycache__|\.git[/\\]objects|\.\w+_cache)$")


def in_a_copy(folder: str, words: list[str], without_keys: Callable[[str], str]) -> tuple[str, list[str]]:
    """The working folder and the words of a command, as the child is to get them."""
    with changing() as layer:
        if not layer.roots:
            return folder, words
        project, folder = layer.roots[0], layer.resolve(folder)
        named = re.compile(rf"(?<![\w./-]){re.escape(project)}(?![\w.-])")
        is_involved = is_within(folder, project) or any(map(named.search, words))
        if is_involved and not layer.is_private(layer.find(project)):
            _copy(layer, project, without_keys)

        def moved(word: str) -> str:
            if (os.path.isabs(word) or word.startswith("..")) and not word.count(" "):
                place = layer.find(layer.resolve(os.path.normpath(os.path.join(folder, word)), follows=False))
                if not is_within(os.path.normpath(os.path.join(folder, word)), project):
                    return place if layer.is_private(place) or word.startswith("..") else word
            return named.sub(lambda _: layer.find(project), word)

        # The program itself stays where it is, as a virtual environment knows its own place.
        program = words[0] if os.path.isabs(words[0]) and os.path.isfile(words[0]) else moved(words[0])
        return layer.find(folder), [program, *map(moved, words[1:])]


def _copy(layer: Layer, project: str, without_keys: Callable[[str], str]) -> None:
    """The nearest files first. What is past the limits is linked, and so is not safe from the child."""
    os.mkdir(copy := layer.new_place(project))
    waiting, files_left, bytes_left = deque([project]), _MOST_FILES, _MOST_BYTES
    elsewhere: dict[str, str] = {}
    while waiting:
        for name in layer.names_in(folder := waiting.popleft()):
            place, twin = layer.find(path := os.path.join(folder, name)), copy + path[len(project) :]
            files_left -= 1
            try:
                if os.path.islink(place):
                    os.symlink(os.readlink(place), twin)
                elif os.path.isdir(place) and _is_entered(layer, path, place, files_left):
                    os.mkdir(twin)
                    waiting.append(path)
                elif os.path.isfile(place) and layer.is_private(place):
                    # The agent may hold it open.
                    os.link(place, twin)
                elif os.path.isfile(place) and re.fullmatch(r"\.env(\..+)?|.+\.env", name):
                    with open(place, "rb") as source, open(twin, "wb") as target:
                        target.write(os.fsencode(without_keys(os.fsdecode(source.read()))))
                    elsewhere[path] = place
                elif os.path.isfile(place) and files_left > 0 and (size := os.path.getsize(place)) <= bytes_left:
                    shutil.copy2(place, twin)
                    bytes_left -= size
                else:
                    elsewhere[path] = place
                    os.symlink(place, twin)
            except OSError:
                elsewhere[path] = place
    layer.take_within(project)
    layer.put(project, copy)
    for path, place in elsewhere.items():
        layer.changed.setdefault(os.path.dirname(path), {})[os.path.basename(path)] = place


def _is_entered(layer: Layer, path: str, place: str, files_left: int) -> bool:
    if layer.is_private(place) or any(is_within(each, path) for each in layer.changed):
        return True
    is_installed = any(os.path.exists(os.path.join(place, each)) for each in ("pyvenv.cfg", "conda-meta"))
    with suppress(OSError), os.scandir(place) as entries:
        fits = not any(number >= files_left for number, _ in enumerate(entries))
        return fits and not (is_installed or _ONLY_LINKED.search(path) or is_within(layer.scratch, path))
    return False
