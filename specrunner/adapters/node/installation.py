"""Finds Node, and gives the one command that installs what a project lacks."""

import json
import os
import re
import shutil
import sys
from contextlib import suppress

from specrunner.harness.user_imports import CannotLoad
from specrunner.load.find import folders_above
from specrunner.phrasing import shell_word

_INSTALL_NODE = {"darwin": "brew install node", "win32": "winget install OpenJS.NodeJS.LTS"}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_NOT_FOUND = re.compile(r"Cannot find (?:package|module) '((?:@[\w.-]+/)?\w[\w.-]*)(?=[/'])")


def lacks_node(cause: str) -> CannotLoad:
    command = _INSTALL_NODE.get(sys.platform, "nvm install --lts")
    return CannotLoad(cause, f"Install Node.js 20.6 or later from nodejs.org, or run: {command}")


def find_node() -> str:
    if not (node := shutil.which("node")):
        raise lacks_node("it needs Node.js, and there is no node on the PATH")
    return node


def missing_package(message: str, file: str) -> str | None:
    """The package that an import could not find. A path within one that is there is the agent's own mistake."""
    name = (found := _NOT_FOUND.search(message)) and found[1]
    places = (os.path.join(each, "node_modules", name or "") for each in folders_above(os.path.dirname(file)))
    return None if any(map(os.path.exists, places)) else name


def lacks_package(name: str, file: str) -> CannotLoad:
    above = list(folders_above(os.path.dirname(file)))
    folder = next((each for each in above if os.path.isfile(os.path.join(each, "package.json"))), above[0])
    tools = (tool for each in above for lock, tool in _LOCK_FILES.items() if os.path.isfile(os.path.join(each, lock)))
    tool, is_loader = next(tools, "npm"), name == "jiti"
    add = f"{'install' if tool == 'npm' else 'add'} {'-D ' * is_loader}{name}"
    # jiti 1, which other tools bring along, will not do.
    version = _listed(folder).get(name)
    command = (
        f"{tool} {add}{'@2' * is_loader}"
        if not version or (is_loader and re.match(r"\D*1\b", version))
        else f"{tool} install"
    )
    cause = "TypeScript is loaded by the package jiti 2" if is_loader else f"it needs the package {name}"
    return CannotLoad(f"{cause}, which is not installed", f"Run this in {shell_word(folder)}: {command}")


def _listed(folder: str) -> dict[str, str]:
    with (
        suppress(OSError, ValueError, TypeError, AttributeError),
        open(os.path.join(folder, "package.json"), "rb") as file,
    ):
        manifest = json.load(file)
        return dict(manifest.get("dependencies", {}) | manifest.get("devDependencies", {}))
    return {}
