"""Finds the project that an agent belongs to, and its langgraph.json."""

import importlib
import importlib.util
import json
import os
import sys
from dataclasses import dataclass, field
from typing import Any

from specrunner.harness.user_code import count_as_users, is_users_file
from specrunner.harness.user_imports import CannotLoad, package_root
from specrunner.load.find import folders_above
from specrunner.load.references import absolute_reference, split_reference
from specrunner.load.test import Setup
from specrunner.phrasing import suggestion
from specrunner.source import Problem, read_text

MANIFEST = "langgraph.json"


@dataclass(frozen=True)
class Project:
    """The folder that an agent runs in and imports from."""

    target: str
    """The agent, as file.py:name or module:name."""
    root: str
    manifest: dict[str, Any] = field(default_factory=dict)
    """Its langgraph.json, if it has one."""

    def enter(self, pythonpath: tuple[str, ...]) -> None:
        file = split_reference(self.target).where
        listed = [each for each in self.manifest.get("dependencies", ()) if str(each).startswith(".")]
        roots = [self.root, *(os.path.normpath(os.path.join(self.root, each)) for each in listed)]
        first = [*pythonpath, *(each for root in roots for each in (os.path.join(root, "src"), root))]
        if os.path.isabs(file):
            if not is_users_file(file):
                root = package_root(file)
                top_folder = os.path.join(root, os.path.relpath(file, root).partition(os.sep)[0], "")
                count_as_users(file if root == os.path.dirname(file) else top_folder)
            first.insert(len(pythonpath), package_root(file))
            # Last, as a package's own modules may have the names of libraries.
            sys.path.append(os.path.dirname(file))
        sys.path[:0] = filter(os.path.isdir, dict.fromkeys(first))
        os.chdir(self.root)
        importlib.invalidate_caches()


def find_project(setup: Setup) -> Project:
    where, name = split_reference(setup.target)
    file = where
    if os.path.isabs(file) and not os.path.isfile(file):
        beside = os.listdir(os.path.dirname(file)) if os.path.isdir(os.path.dirname(file)) else []
        close = suggestion(
            os.path.basename(file), (each for each in beside if each.endswith((".py", ".json"))), "There are"
        )
        hint = f"Paths start from the file that they are written in. {close if beside else ''}"
        raise CannotLoad(f"there is no file {file}", hint)
    if file.lower().endswith(".json"):
        manifest, root = read_manifest(file), os.path.dirname(file)
        graphs = graphs_of(manifest, root)
        if name not in graphs:
            raise CannotLoad(f"{os.path.basename(file)} has no graph {name}", suggestion(name, graphs, "Its graphs"))
        return Project(graphs[name], root, manifest)
    if file and not os.path.isabs(file):
        file = _module_file(file, setup) or file
    folder = os.path.dirname(file) if os.path.isabs(file) else setup.folder
    nearest = None
    for each in folders_above(folder):
        has_manifest = os.path.isfile(path := os.path.join(each, MANIFEST))
        manifest = read_manifest(path) if has_manifest else {}
        if any(graph.startswith(f"{file}:") for graph in graphs_of(manifest, each).values()):
            return Project(setup.target, each, manifest)
        if nearest is None and (has_manifest or os.path.isfile(os.path.join(each, "pyproject.toml"))):
            nearest = Project(setup.target, each, manifest)
    if nearest is None and file != where:
        # A module that was found by its name must still be importable by it.
        sys.path.insert(0, _import_root(file, where))
    return nearest or Project(setup.target, folder)


def _module_file(module: str, setup: Setup) -> str | None:
    relative = module.replace(".", os.sep)
    roots = [
        *setup.pythonpath,
        *(os.path.join(each, src) for each in folders_above(setup.folder) for src in ("", "src")),
    ]
    paths = (os.path.join(root, relative + ending) for root in roots for ending in (".py", os.sep + "__init__.py"))
    return next(filter(os.path.isfile, paths), None)


def _import_root(file: str, module: str) -> str:
    return file[: file.rindex(module.replace(".", os.sep) + (os.sep if file.endswith("__init__.py") else ".py"))]


def read_manifest(path: str) -> dict[str, Any]:
    try:
        manifest = json.loads(read_text(path, 1))
    except (ValueError, Problem) as error:
        raise CannotLoad(f"{path} cannot be read as JSON: {error}") from None
    return manifest if isinstance(manifest, dict) else {}


def graphs_of(manifest: dict[str, Any], root: str) -> dict[str, str]:
    """The reference of each graph in a langgraph.json, by its name."""
    if not isinstance(graphs := manifest.get("graphs"), dict):
        return {}
    paths = {name: each.get("path") if isinstance(each, dict) else each for name, each in graphs.items()}
    return {name: absolute_reference(str(path), root) for name, path in paths.items()}
