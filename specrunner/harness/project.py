"""Where the user's code lives, and how to import from it."""

import importlib
import importlib.util
import json
import os
import re
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import cache
from types import ModuleType
from typing import Any

from specrunner.load.find import folders_above
from specrunner.load.test import Setup, absolute_reference
from specrunner.phrasing import suggestion
from specrunner.source import Problem, read_text, shown_path

_core = importlib.util.find_spec("langchain_core")
_LIBRARY_FOLDERS = (
    # Libraries may be installed anywhere, as with pip install --target.
    *([os.path.dirname(os.path.dirname(_core.origin)) + os.sep] if _core and _core.origin else []),
    *{sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib", "scripts")},
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
)
_installed_agents: list[str] = []


class CannotLoad(Exception):
    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint = cause, hint


@cache
def is_users_file(path: str) -> bool:
    if path.startswith(tuple(_installed_agents)):
        return True
    return not (path.startswith(("<", *_LIBRARY_FOLDERS)) or re.search(r"[/\\](site|dist)-packages[/\\]", path))


def is_users_module(module: Any) -> bool:
    file = isinstance(module, ModuleType) and vars(module).get("__file__")
    return isinstance(file, str) and is_users_file(file)


@dataclass(frozen=True)
class Project:
    """`target` is the agent as file.py:name or module:name. `manifest` is its langgraph.json, if it has one."""

    target: str
    root: str
    manifest: dict[str, Any] = field(default_factory=dict)

    def enter(self, pythonpath: tuple[str, ...]) -> None:
        file = self.target.rpartition(":")[0]
        listed = [each for each in self.manifest.get("dependencies", ()) if str(each).startswith(".")]
        roots = [self.root, *(os.path.normpath(os.path.join(self.root, each)) for each in listed)]
        first = [*pythonpath, *(each for root in roots for each in (os.path.join(root, "src"), root))]
        if os.path.isabs(file):
            if not is_users_file(file):
                root = _package_root(file)
                _installed_agents.append(file if root == os.path.dirname(file) else _top_folder(file, root))
                is_users_file.cache_clear()
            first.insert(len(pythonpath), _package_root(file))
            # Last, as a package's own modules may have the names of libraries.
            sys.path.append(os.path.dirname(file))
        sys.path[:0] = filter(os.path.isdir, dict.fromkeys(first))
        os.chdir(self.root)
        importlib.invalidate_caches()


def find_project(setup: Setup) -> Project:
    file, _, name = setup.target.rpartition(":")
    if os.path.isabs(file) and not os.path.isfile(file):
        beside = os.listdir(os.path.dirname(file)) if os.path.isdir(os.path.dirname(file)) else []
        hint = suggestion(
            os.path.basename(file), (each for each in beside if each.endswith((".py", ".json"))), "There are"
        )
        raise CannotLoad(
            f"there is no file {file}", f"Paths start from the file that they are written in. {hint * bool(beside)}"
        )
    if file.lower().endswith(".json"):
        manifest, root = _read_manifest(file), os.path.dirname(file)
        graphs = _graphs(manifest, root)
        if name not in graphs:
            raise CannotLoad(f"{os.path.basename(file)} has no graph {name}", suggestion(name, graphs, "Its graphs"))
        return Project(graphs[name], root, manifest)
    if file and not os.path.isabs(file):
        file = _module_file(file, setup) or file
    folder = os.path.dirname(file) if os.path.isabs(file) else setup.folder
    nearest = None
    for each in folders_above(folder):
        has_manifest = os.path.isfile(path := os.path.join(each, "langgraph.json"))
        manifest = _read_manifest(path) if has_manifest else {}
        if any(graph.startswith(f"{file}:") for graph in _graphs(manifest, each).values()):
            return Project(setup.target, each, manifest)
        if nearest is None and (has_manifest or os.path.isfile(os.path.join(each, "pyproject.toml"))):
            nearest = Project(setup.target, each, manifest)
    if nearest is None and file != setup.target.rpartition(":")[0]:
        # A module that was found by its name must still be importable by it.
        sys.path.insert(0, _import_root(file, setup.target.rpartition(":")[0]))
    return nearest or Project(setup.target, folder)


def _module_file(module: str, setup: Setup) -> str | None:
    relative = module.replace(".", os.sep)
    roots = [
        *setup.pythonpath,
        *(os.path.join(each, src) for each in folders_above(setup.folder) for src in ("", "src")),
    ]
    paths = (os.path.join(root, relative + ending) for root in roots for ending in (".py", os.sep + "__init__.py"))
    return next(filter(os.path.isfile, paths), None)


def _top_folder(file: str, root: str) -> str:
    return os.path.join(root, os.path.relpath(file, root).partition(os.sep)[0], "")


def _import_root(file: str, module: str) -> str:
    return file[: file.rindex(module.replace(".", os.sep) + (os.sep if file.endswith("__init__.py") else ".py"))]


def _read_manifest(path: str) -> dict[str, Any]:
    try:
        manifest = json.loads(read_text(path, 1))
    except (ValueError, Problem) as error:
        raise CannotLoad(f"{path} cannot be read as JSON: {error}") from None
    return manifest if isinstance(manifest, dict) else {}


def _graphs(manifest: dict[str, Any], root: str) -> dict[str, str]:
    graphs = manifest.get("graphs")
    paths = (
        {name: each.get("path") if isinstance(each, dict) else each for name, each in graphs.items()}
        if isinstance(graphs, dict)
        else {}
    )
    return {name: absolute_reference(str(path), root) for name, path in paths.items()}


def _package_root(file: str) -> str:
    """The folder that the file's dotted name starts from."""
    folder = os.path.dirname(file)
    above = (each for each in folders_above(folder) if not os.path.isfile(os.path.join(each, "__init__.py")))
    root = next(above, folder)
    if root != folder or not os.path.isfile(file):
        return root
    # A folder needs no __init__.py to be a package. Then the file's imports show where the package starts.
    with open(file, "rb") as source:
        imported = [os.fsdecode(each) for each in re.findall(rb"(?m)^\s*(?:from|import) ([\w.]+)", source.read())]
    for _ in range(max((len(name) - len(name.lstrip(".")) for name in imported), default=0)):
        root = os.path.dirname(root)
    for package in folders_above(folder) if root == folder else ():
        parent, name = os.path.split(package)
        paths = [os.path.join(parent, *each.split(".")) for each in imported if each.startswith(f"{name}.")]
        if any(os.path.isfile(f"{path}.py") or os.path.isdir(path) for path in paths):
            return parent
    return root


def resolve(reference: str, is_agent: bool = False) -> Any:
    """Import what file.py:name or package.module:name stands for. An installed agent is still the user's code."""
    where, _, name = reference.rpartition(":")
    found: Any = import_file(where) if os.path.isabs(where) else _import_named(where, is_agent)
    for part in name.strip().split("."):
        if not hasattr(found, part):
            names = [each for each in dir(found) if not each.startswith("_")]
            raise CannotLoad(f"{os.path.basename(where)} has nothing named {name}", suggestion(part, names, "It has"))
        found = getattr(found, part)
    return found


def _import_named(name: str, is_agent: bool) -> ModuleType:
    top = name.partition(".")[0]
    if not top.isidentifier() or (spec := importlib.util.find_spec(top)) is None:
        raise CannotLoad(
            f"there is no module {name}", "Name a file as path/to/file.py:name, or add its folder to pythonpath."
        )
    if is_agent:
        _installed_agents.extend(each + os.sep for each in spec.submodule_search_locations or ())
        _installed_agents.extend([spec.origin] if spec.origin else [])
        is_users_file.cache_clear()
    return importlib.import_module(name)


def import_file(file: str) -> ModuleType:
    """The module that the agent itself would get, imported once however it is named."""
    if not os.path.isfile(file):
        raise CannotLoad(f"there is no file {shown_path(file)}", "Paths start from the file that they are written in.")
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == file:
            return module
    if (root := _package_root(file)) not in sys.path:
        sys.path.append(root)
    name = dotted_name(file, root)
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError) as error:
        if getattr(error, "name", name) not in (name, name.partition(".")[0]):
            raise
        spec = None
    if spec and spec.origin == file:
        return importlib.import_module(name)
    # Its name is taken, as by a library, or is no valid name.
    spec = importlib.util.spec_from_file_location(re.sub(r"\W", "_", file), file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def dotted_name(file: str, root: str) -> str:
    return os.path.splitext(os.path.relpath(file, root))[0].replace(os.sep, ".").removesuffix(".__init__")
