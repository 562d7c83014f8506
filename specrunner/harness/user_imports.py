"""Imports what a spec names, as the agent itself would import it."""

import importlib
import importlib.util
import os
import re
import sys
from types import ModuleType
from typing import Any

from specrunner.harness.user_code import count_as_users
from specrunner.load.find import folders_above
from specrunner.load.references import split_reference
from specrunner.phrasing import suggestion
from specrunner.source import shown_path


class CannotLoad(Exception):
    """Something that a spec names cannot be found, imported or built."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint = cause, hint


def package_root(file: str) -> str:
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
    where, name = split_reference(reference)
    found: Any = import_file(where) if os.path.isabs(where) else _import_named(where, is_agent)
    return attribute_of(found, name, os.path.basename(where))


def attribute_of(found: Any, name: str, owner: str) -> Any:
    """`name` may have dots."""
    for part in name.strip().split("."):
        if not hasattr(found, part):
            names = [each for each in dir(found) if not each.startswith("_")]
            raise CannotLoad(f"{owner} has nothing named {name}", suggestion(part, names, "It has"))
        found = getattr(found, part)
    return found


def _import_named(name: str, is_agent: bool) -> ModuleType:
    top = name.partition(".")[0]
    if not top.isidentifier() or (spec := importlib.util.find_spec(top)) is None:
        cause = f"there is no module {name}"
        raise CannotLoad(cause, "Name a file as path/to/file.py:name, or add its folder to pythonpath.")
    if is_agent:
        folders = [each + os.sep for each in spec.submodule_search_locations or ()]
        count_as_users(*folders, *filter(None, [spec.origin]))
    return importlib.import_module(name)


def import_file(file: str) -> ModuleType:
    """The module that the agent itself would get, imported once however it is named."""
    if not os.path.isfile(file):
        raise CannotLoad(f"there is no file {shown_path(file)}", "Paths start from the file that they are written in.")
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == file:
            return module
    if (root := package_root(file)) not in sys.path:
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
