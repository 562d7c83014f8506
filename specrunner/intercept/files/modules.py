"""Finds the Python modules that a test has written, as the import system reads the disk by its own means."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from typing import Any

from specrunner.intercept.files import layer


class _Loader(SourceFileLoader):
    """It reads through the layer, and has no bytecode."""

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def path_stats(self, path: str) -> Any:
        raise OSError


class _Finder(MetaPathFinder):
    """It leaves every other module to Python's own finder."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not layer.current.changed:
            return None
        folders = [each for each in (sys.path if path is None else path) if isinstance(each, str)]
        stems = [os.path.abspath(os.path.join(folder, name.rpartition(".")[2])) for folder in folders]
        for at, stem in enumerate(stems):
            spec = _written(name, stem)
            if spec and not getattr(PathFinder.find_spec(name, folders[:at]), "loader", None):
                return spec
        # A new folder without an __init__.py is a package only if nothing else has its name.
        new = [stem for stem in stems if _is_changed(stem, os.path.isdir)]
        if new and not PathFinder.find_spec(name, folders):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = new
            return spec
        return None


def _written(name: str, stem: str) -> ModuleSpec | None:
    for file in (os.path.join(stem, "__init__.py"), f"{stem}.py"):
        if _is_changed(file, os.path.isfile):
            return spec_from_file_location(name, file, loader=_Loader(name, file))
    return None


def _is_changed(path: str, is_right_kind: Callable[[str], bool]) -> bool:
    """Without the layer's lock, whose holder may be waiting to import."""
    with layer.real_paths():
        return (place := layer.current.find(path)) != path and is_right_kind(place)


def add_finder(finders: list[Any]) -> None:
    finders.insert(finders.index(PathFinder), _Finder())
