"""Tells the user's own code from that of libraries."""

import importlib
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import Any

_core = importlib.util.find_spec("langchain_core")
_LIBRARY_FOLDERS = (
    # Libraries may be installed anywhere, as with pip install --target.
    *([os.path.dirname(os.path.dirname(_core.origin)) + os.sep] if _core and _core.origin else []),
    *{sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib", "scripts")},
    # Where Windows has the native part of the standard library.
    os.path.join(sys.base_exec_prefix, "DLLs", ""),
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
)
_installed_agents: list[str] = []


@cache
def is_users_file(path: str) -> bool:
    if _is_under(path, _installed_agents):
        return True
    return not (_is_under(path, ("<", *_LIBRARY_FOLDERS)) or re.search(r"[/\\](site|dist)-packages[/\\]", path))


def _is_under(path: str, starts: Iterable[str]) -> bool:
    return os.path.normcase(path).startswith(tuple(map(os.path.normcase, starts)))


def is_users_module(module: Any) -> bool:
    file = isinstance(module, ModuleType) and vars(module).get("__file__")
    return isinstance(file, str) and is_users_file(file)


def count_as_users(*paths: str) -> None:
    """For the files and folders of an agent that is installed among the libraries."""
    _installed_agents.extend(paths)
    is_users_file.cache_clear()
