"""Finds the project that an agent belongs to, and its langgraph.json."""

import importlib
import os
import sys
from dataclasses import dataclass, field
from typing import Any

from specrunner.harness.definitions import definition_of, module_file
from specrunner.harness.manifest import MANIFEST, graphs_of, import_folders, read_manifest
from specrunner.harness.user_code import count_as_users, is_users_file
from specrunner.harness.user_imports import CannotLoad, package_root
from specrunner.load.find import folders_above
from specrunner.load.references import split_reference
from specrunner.load.test import Setup
from specrunner.phrasing import suggestion


@dataclass(frozen=True)
class Project:
    """The folder that an agent runs in and imports from."""

    target: str
    """The agent, as file.py:name or module:name."""
    root: str
    manifest: dict[str, Any] = field(default_factory=dict)
    """Its langgraph.json, if it has one."""
    graph_id: str = ""
    """The name under which LangGraph's server runs the agent, if it does."""

    def enter(self, pythonpath: tuple[str, ...]) -> None:
        file = split_reference(self.target).where
        first = [*pythonpath, *import_folders(self.manifest, self.root)]
        if os.path.isabs(file) and not split_reference(self.target).is_for_node:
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
            os.path.basename(file), (each for each in beside if split_reference(f"{each}:").names_a_file), "There are"
        )
        hint = f"Paths start from the file that they are written in. {close if beside else ''}"
        raise CannotLoad(f"there is no file {file}", hint)
    if file.lower().endswith(".json"):
        manifest, root = read_manifest(file), os.path.dirname(file)
        graphs = graphs_of(manifest, root)
        if name not in graphs:
            raise CannotLoad(f"{os.path.basename(file)} has no graph {name}", suggestion(name, graphs, "Its graphs"))
        if not all(split_reference(graphs[name])):
            raise CannotLoad(f"the graph {name} in {os.path.basename(file)} must be file.py:name or module:name")
        return Project(graphs[name], root, manifest, "" if setup.has_own_memory else name)
    if file and not os.path.isabs(file):
        file = _module_file(file, setup) or file
    folder = os.path.dirname(file) if os.path.isabs(file) else setup.folder
    nearest, marker = None, "package.json" if split_reference(setup.target).is_for_node else "pyproject.toml"
    for each in folders_above(folder):
        has_manifest = os.path.isfile(path := os.path.join(each, MANIFEST))
        manifest = read_manifest(path) if has_manifest else {}
        graph_id = _listed_as(f"{file}:{name}", manifest, each)
        if graph_id or any(graph.startswith(f"{file}:") for graph in graphs_of(manifest, each).values()):
            return Project(setup.target, each, manifest, "" if setup.has_own_memory else graph_id)
        if nearest is None and (has_manifest or os.path.isfile(os.path.join(each, marker))):
            nearest = Project(setup.target, each, manifest)
    if nearest is None and file != where:
        # A module that was found by its name must still be importable by it.
        sys.path.insert(0, _import_root(file, where))
    return nearest or Project(setup.target, folder)


def _listed_as(reference: str, manifest: dict[str, Any], root: str) -> str:
    graphs = graphs_of(manifest, root)
    if exact := [name for name, each in graphs.items() if each == reference]:
        return exact[0]
    folders = import_folders(manifest, root)
    wanted = graphs and definition_of(reference, folders)
    return next((name for name, each in graphs.items() if definition_of(each, folders) == wanted), "")


def _module_file(module: str, setup: Setup) -> str | None:
    above = (os.path.join(each, src) for each in folders_above(setup.folder) for src in ("", "src"))
    return module_file(module, [*setup.pythonpath, *above])


def _import_root(file: str, module: str) -> str:
    return file[: file.rindex(module.replace(".", os.sep) + (os.sep if file.endswith("__init__.py") else ".py"))]
