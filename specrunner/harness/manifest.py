"""Reads a langgraph.json."""

import glob
import json
import os
import re
import tomllib
from typing import Any

from specrunner.harness.user_imports import CannotLoad
from specrunner.load.references import NODE_SUFFIXES, absolute_reference
from specrunner.source import Problem, read_text, shown_path

MANIFEST = "langgraph.json"
# The keys that specrunner reads.
_SHAPES: dict[str, tuple[Any, str]] = {
    "graphs": (dict, "a mapping from names to graphs"),
    "dependencies": (list, "a list of folders and packages"),
    "env": (str | dict, "the path of a file, or a mapping of variables"),
    "source.root": (str, "the path of a folder"),
    "store": (dict, "a mapping"),
    "store.index": (dict, "a mapping"),
    "store.index.dims": (int, "a whole number"),
    "store.index.embed": (str, "the name of a model, or file.py:name"),
    "store.index.fields": (list, "a list of field names"),
    "checkpointer.serde.pickle_fallback": (bool, "true or false"),
}


def read_manifest(path: str) -> dict[str, Any]:
    try:
        manifest = json.loads(text := read_text(path, 1))
    except (ValueError, Problem) as error:
        raise CannotLoad(f"{path} cannot be read as JSON: {error}") from None
    for keys, (kind, words) in _SHAPES.items():
        if not isinstance(value_at(manifest, keys), kind | None):
            place = re.search(".*?".join(f'"{key}"' for key in keys.split(".")), text, re.DOTALL)
            line = text.count("\n", 0, place.end() if place else 0) + 1
            raise CannotLoad(f"{keys} in {shown_path(path)}:{line} must be {words}")
    return manifest if isinstance(manifest, dict) else {}


def value_at(data: Any, keys: str) -> Any:
    """None if the dotted path leads nowhere."""
    for key in keys.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def graphs_of(manifest: dict[str, Any], root: str) -> dict[str, str]:
    """The reference of each graph, by its name."""
    graphs = (manifest.get("graphs") or {}).items()
    paths = {name: each.get("path") if isinstance(each, dict) else each for name, each in graphs}
    # A file of Node with no name after it stands for its default export.
    whole = {
        name: f"{path}:default" if str(path).endswith(NODE_SUFFIXES) else str(path) for name, path in paths.items()
    }
    return {name: absolute_reference(path, root) for name, path in whole.items()}


def import_folders(manifest: dict[str, Any], root: str) -> list[str]:
    """Where a project's own packages are imported from. A dependency that is no folder must be installed."""
    projects = [root, *(os.path.join(root, str(each)) for each in manifest.get("dependencies") or ())]
    if manifest.get("source"):
        projects.append(workspace := os.path.join(root, value_at(manifest, "source.root") or "."))
        for members in value_at(_pyproject(workspace), "tool.uv.workspace.members") or ():
            projects += sorted(glob.glob(os.path.join(glob.escape(workspace), members)))
    projects = list(map(os.path.normpath, projects))
    folders = [os.path.join(at, each) for at in projects for each in (*(_code_in(at) if manifest else ()), "src", "")]
    # A dependency that is itself a package is deployed under its folder's name.
    folders += [os.path.dirname(at) for at in projects if manifest and os.path.isfile(os.path.join(at, "__init__.py"))]
    return list(filter(os.path.isdir, dict.fromkeys(map(os.path.normpath, folders))))


def _code_in(project: str) -> list[str]:
    """The folders in which a pyproject.toml tells its build tool to look for packages."""
    tools = _pyproject(project).get("tool")
    by_name = value_at(tools, "setuptools.package-dir") or {}
    return [
        *(os.path.dirname(folder) if name else folder for name, folder in by_name.items() if "." not in name),
        *(value_at(tools, "setuptools.packages.find.where") or ()),
        *map(os.path.dirname, value_at(tools, "hatch.build.targets.wheel.packages") or ()),
        *(value_at(each, "from") or "" for each in value_at(tools, "poetry.packages") or ()),
        *filter(None, [value_at(tools, "uv.build-backend.module-root")]),
    ]


def _pyproject(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, "pyproject.toml")
    try:
        return tomllib.loads(read_text(path, 1)) if os.path.isfile(path) else {}
    except (ValueError, Problem) as error:
        raise CannotLoad(f"{shown_path(path)} cannot be read as TOML: {error}") from None
